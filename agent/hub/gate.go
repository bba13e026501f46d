package hub

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
)

const (
	maxGateBody = 4 << 10
	minSecret   = 32
)

var (
	errBadToken   = errors.New("the token is wrong, has expired or was revoked")
	errSpentToken = errors.New("the token has been used already")
)

// gate serves what a host needs before its agent can log in to the bus.
type gate struct {
	registry registry
	// dir may hold binaries for other CPUs.
	dir string
}

func (g gate) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+wire.BinaryPath, g.serveBinary)
	mux.HandleFunc("POST "+wire.EnrolPath, g.withToken(func(r *record, body string) error {
		switch {
		case r.Spent && !same(body, string(r.Secret)):
			return errSpentToken
		case len(body) < minSecret:
			return errors.New("the secret is too short")
		}
		r.Secret, r.Spent, r.Failure = wire.Secret(body), true, ""
		return nil
	}))
	mux.HandleFunc("POST "+wire.FailurePath, g.withToken(func(r *record, body string) error {
		if !r.Spent || r.Version == "" { // else it is about a copy of a script that has worked
			r.Failure = strings.TrimSpace(body)
		}
		return nil
	}))
	return mux
}

func (g gate) withToken(edit func(r *record, body string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		id, token, _ := request.BasicAuth()
		// A stranger must not cause a transaction.
		if !g.letsIn(w, request, func(r *record) bool { return r.hasToken(token) }) {
			return
		}
		var refusal error
		body, err := io.ReadAll(io.LimitReader(request.Body, maxGateBody))
		if err == nil {
			_, err = g.registry.change(request.Context(), id, false, func(r *record) error {
				refusal = errBadToken
				if r.hasToken(token) {
					refusal = edit(r, string(body))
				}
				return refusal
			})
		}
		if refusal != nil {
			http.Error(w, refusal.Error(), http.StatusForbidden)
		} else if err != nil {
			putOff(w)
		}
	}
}

// putOff has a host ask again, where a refusal would make it give up.
func putOff(w http.ResponseWriter) {
	http.Error(w, "the manager cannot reach its store", http.StatusServiceUnavailable)
}

// letsIn answers the request unless its agent's record is as wanted.
func (g gate) letsIn(w http.ResponseWriter, request *http.Request, wanted func(*record) bool) bool {
	id, _, _ := request.BasicAuth()
	switch r, err := g.registry.load(request.Context(), id); {
	case err != nil:
		putOff(w)
	case r == nil || !wanted(r):
		http.Error(w, errBadToken.Error(), http.StatusForbidden)
	default:
		return true
	}
	return false
}

func (g gate) serveBinary(w http.ResponseWriter, request *http.Request) {
	_, password, _ := request.BasicAuth()
	if !g.letsIn(w, request, func(r *record) bool { return r.hasToken(password) || r.hasPassword(password) }) {
		return
	}
	binary, err := findBinary(g.dir, "linux", request.URL.Query().Get("cpu"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	http.ServeFile(w, request, binary)
}

// cpus maps what uname and Go call a CPU to Go's name.
var cpus = map[string]string{
	"amd64": "amd64", "x86_64": "amd64", "arm64": "arm64", "aarch64": "arm64", "arm": "arm", "armv7l": "arm",
	"386": "386", "i686": "386", "ppc64le": "ppc64le", "s390x": "s390x", "riscv64": "riscv64",
}

// findBinary returns the smallest program at hand that is an agent on such a host.
// This one is, when it is started under the agent's name.
func findBinary(dir, system, cpu string) (string, error) {
	arch, known := cpus[cpu]
	if !known {
		return "", fmt.Errorf("there is no agent for the CPU %.40q", cpu)
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	name := "cfy-agent-" + system + "-" + arch
	candidates := []string{filepath.Join(dir, name), filepath.Join(filepath.Dir(self), name)}
	if system == runtime.GOOS && arch == runtime.GOARCH {
		candidates = append(candidates, filepath.Join(filepath.Dir(self), "cfy-agent"), self)
	}
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err == nil {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("the manager has no agent for %s/%s: build one with `CGO_ENABLED=0 GOOS=%[1]s GOARCH=%[2]s "+
		"go build ./cmd/cfy-agent`, and put it at %s",
		system, arch, candidates[0])
}
