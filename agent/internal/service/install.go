package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
)

const dialLimit = 10 * time.Second

var errRefused = errors.New("the manager refuses")

// Install copies this program to a folder of its own, enrols it and starts it.
// It can be repeated, and keeps the journal of an agent that is there.
func Install(ctx context.Context, setup wire.Setup) (Folder, error) {
	if setup.Service == "" {
		setup.Service = wire.Detach
		if hasSystemd() && os.Getuid() == 0 {
			setup.Service = wire.Systemd
		}
	}
	owner, err := account(setup.User)
	if err != nil {
		return "", err
	}
	base := filepath.Join(owner.home, ".cfy-agent")
	if setup.Service == wire.Systemd {
		if !hasSystemd() || os.Getuid() != 0 {
			return "", errors.New("a systemd service needs systemd and root: set agent_config.process_management to " +
				"{name: detach}")
		}
		base = "/opt/cfy-agent"
	}
	path, err := filepath.Abs(filepath.Join(cmp.Or(setup.BaseDir, base), setup.Name))
	if err != nil {
		return "", err
	}
	f := Folder(path)
	earlier, _ := f.Setup()
	setup.Secret = earlier.Secret
	if earlier.ID != setup.ID {
		if err := f.vacant(earlier); err != nil {
			return "", fmt.Errorf("%w: choose another agent_config.service_name or extra.basedir", err)
		}
		setup.Secret = wire.Secret(rand.Text() + rand.Text())
	}
	if err := errors.Join(reachBus(setup.Bus), f.fill(setup)); err != nil {
		if earlier.ID == "" {
			_ = f.Remove()
		}
		return "", err
	}
	// The secret is on disk first, so that a repeat enrols with the same one.
	response, err := ask(ctx, setup, setup.Token, wire.EnrolPath, string(setup.Secret))
	if err != nil {
		if earlier.ID == "" && errors.Is(err, errRefused) {
			_ = f.Remove()
		}
		return "", err
	}
	response.Close()
	if err := errors.Join(f.stop(), owner.take(f)); err != nil {
		return "", err
	}
	if setup.Service == wire.Systemd {
		return f, startUnit(f, setup, owner)
	}
	return f, detach(f, owner)
}

func (f Folder) fill(setup wire.Setup) error {
	defer syscall.Umask(syscall.Umask(0o022)) // the agent's user must get through the parents
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o755); err != nil {
		return err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	name, err := os.Executable()
	if err != nil {
		return err
	}
	self, err := os.Open(name)
	if err != nil {
		return err
	}
	defer self.Close()
	if err := f.save(setup); err != nil {
		return err
	}
	return replace(f.Binary(), 0o755, self, nil)
}

func noRoute(address string, err error) error {
	return fmt.Errorf("the host cannot reach the manager at %s (%w): check --advertise, and the firewalls between them",
		address, err)
}

func reachBus(urls string) (err error) {
	for address := range strings.SplitSeq(urls, ",") {
		var bus *url.URL
		var conn net.Conn
		if bus, err = url.Parse(address); err != nil {
			continue
		}
		conn, err = net.DialTimeout("tcp", net.JoinHostPort(bus.Hostname(), cmp.Or(bus.Port(), "4222")), dialLimit)
		if err == nil {
			return conn.Close()
		}
	}
	return noRoute(urls, err)
}

// ask returns the body of a successful response from the first gate that answers.
func ask(ctx context.Context, setup wire.Setup, password, path, body string) (reply io.ReadCloser, err error) {
	err = errors.New("the setup names no manager")
	for _, gate := range setup.Gates {
		if reply, err = askAt(ctx, gate, setup, password, path, body); err == nil || errors.Is(err, errRefused) {
			break
		}
	}
	return reply, err
}

func askAt(ctx context.Context, gate string, setup wire.Setup, password, path, body string) (io.ReadCloser, error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, gate+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(setup.ID, password)
	transport := &http.Transport{
		TLSClientConfig: setup.TLS(), DialContext: (&net.Dialer{Timeout: dialLimit}).DialContext, DisableKeepAlives: true,
	}
	response, err := (&http.Client{Transport: transport, Timeout: 10 * time.Minute}).Do(request)
	if err != nil {
		return nil, noRoute(gate, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 2000))
	if response.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("%s: %s", gate, strings.TrimSpace(string(reason)))
	}
	return nil, fmt.Errorf("%w: %s", errRefused, strings.TrimSpace(string(reason)))
}

// Upgrade replaces the agent's binary with the manager's, if that one runs here.
func (f Folder) Upgrade(ctx context.Context, setup wire.Setup) error {
	binary, err := ask(ctx, setup, setup.Secret.Password(), wire.BinaryPath+"?cpu="+runtime.GOARCH, "")
	if err != nil {
		return err
	}
	defer binary.Close()
	return replace(f.Binary(), 0o755, binary, func(draft string) error {
		trial := exec.CommandContext(ctx, draft, "version")
		trial.Args[0] = f.Binary()
		if output, err := trial.CombinedOutput(); err != nil {
			return fmt.Errorf("the new agent does not run on this host: %w: %s", err, output)
		}
		return nil
	})
}

// owner is the user whom the agent runs as.
type owner struct {
	name, home string
	// other is nil if that is the user who installs.
	other *syscall.Credential
}

func account(name string) (owner, error) {
	if name == "" || os.Getuid() != 0 {
		home, err := os.UserHomeDir()
		if os.Getuid() == 0 {
			return owner{name: "root", home: cmp.Or(home, "/root")}, nil // cloud-init sets no HOME
		}
		return owner{home: home}, err
	}
	found, err := user.Lookup(name)
	if err != nil {
		return owner{}, fmt.Errorf("agent_config.user: %w", err)
	}
	number := func(id string) uint32 { n, _ := strconv.ParseUint(id, 10, 32); return uint32(n) }
	credential := &syscall.Credential{Uid: number(found.Uid), Gid: number(found.Gid)}
	groups, _ := found.GroupIds()
	for _, group := range groups {
		credential.Groups = append(credential.Groups, number(group))
	}
	return owner{name, found.HomeDir, credential}, nil
}

func (o owner) take(f Folder) error {
	return filepath.WalkDir(string(f), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || o.other == nil {
			return cmp.Or(err, fs.SkipAll)
		}
		return os.Lchown(path, int(o.other.Uid), int(o.other.Gid))
	})
}
