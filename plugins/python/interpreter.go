package python

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

// interpreterKey keeps tenants apart, as each has environments of its own.
type interpreterKey struct {
	environment string
	confined    bool
}

// interpreters holds those that are warm.
type interpreters struct {
	launcher *launcher

	mu   sync.Mutex // guards warm, and each one's used
	warm map[interpreterKey]*interpreter
}

// interpreter has imported the SDK and the plugin, and forks for each order. It ends with its input.
type interpreter struct {
	// turn has room for one order at a time.
	turn    chan struct{}
	used    time.Time
	process *exec.Cmd
	orders  io.WriteCloser
	replies *json.Decoder
	// complaints is what it has printed before it came to serve. It may be read once the process has ended.
	complaints bytes.Buffer
	end        func()
}

// order asks for a process.
type order struct {
	// Folder is the process's own.
	Folder string `json:"folder"`
	// Function is imported before the fork, so that the next process need not.
	Function string `json:"function"`
	// Socket is the path of a link to the runtime's.
	Socket string `json:"socket"`
	// Resources is the folder that holds all working folders, and Temp the deployment's temporary one.
	Resources string `json:"resources"`
	Temp      string `json:"temp"`
	// Workflow tells that Function is one, and Bundle is then its plugin's folder in the blueprint, if any.
	Workflow bool   `json:"workflow"`
	Bundle   string `json:"bundle,omitempty"`
}

// fork returns once the order's process holds its lock.
func (all *interpreters) fork(ctx context.Context, key interpreterKey, o order) error {
	for {
		i, fresh, err := all.get(key)
		if err != nil {
			return err
		}
		if err = i.take(ctx, o); err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		all.forget(key, i)
		if fresh { // else it was only idle for too long, or somebody has killed it
			return plugins.Fatalf("the Python of %s has ended: %s", o.Function, strings.TrimSpace(i.complaints.String()))
		}
	}
}

func (all *interpreters) get(key interpreterKey) (i *interpreter, fresh bool, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if i = all.warm[key]; i == nil {
		if i, err = all.start(key); err != nil {
			return nil, false, err
		}
		all.warm[key], fresh = i, true
	}
	i.used = time.Now()
	return i, fresh, nil
}

func (all *interpreters) start(key interpreterKey) (*interpreter, error) {
	process, err := all.launcher.command(key.environment, "serve")
	if err != nil {
		return nil, err
	}
	i := &interpreter{turn: make(chan struct{}, 1), process: process}
	process.Env, process.Stderr, process.SysProcAttr = key.variables(), &i.complaints, &syscall.SysProcAttr{Setsid: true}
	orders, badInput := process.StdinPipe()
	replies, badOutput := process.StdoutPipe()
	if err := errors.Join(badInput, badOutput); err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, fmt.Errorf("start Python: %w", err)
	}
	i.orders, i.replies = orders, json.NewDecoder(replies)
	i.end = sync.OnceFunc(func() {
		_ = process.Process.Kill() // it may have ended by itself
		_ = process.Wait()
	})
	return i, nil
}

// openVariables are all that a confined tenant's plugin learns of the daemon's, which may hold credentials.
var openVariables = []string{"PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR"}

func (key interpreterKey) variables() []string {
	variables := inherited()
	if key.confined {
		variables = slices.DeleteFunc(variables, func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return !slices.Contains(openVariables, name)
		})
		variables = append(variables, "HOME="+key.environment)
	}
	path := filepath.Join(key.environment, "bin") + string(filepath.ListSeparator) + os.Getenv("PATH")
	// With a fixed seed, a workflow that is run again goes through its sets in the same order.
	return append(variables, "VIRTUAL_ENV="+key.environment, "PATH="+path, "PYTHONHASHSEED=0")
}

// inherited returns this process's variables, but for those that would lead Python out of
// its environment, and those that would give a plugin more rights here than its execution has.
func inherited() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "PYTHON") || strings.HasPrefix(name, "CFY_GO_")
	})
}

func (i *interpreter) take(ctx context.Context, o order) error {
	select {
	case i.turn <- struct{}{}:
		defer func() { <-i.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	defer context.AfterFunc(ctx, i.end)() // as an import may never end
	if err := json.NewEncoder(i.orders).Encode(o); err != nil {
		return err
	}
	return i.replies.Decode(new(struct{}))
}

func (all *interpreters) forget(key interpreterKey, i *interpreter) {
	i.end()
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.warm[key] == i {
		delete(all.warm, key)
	}
}

// endIdle ends those that have had no order for a time. The processes that they have forked go on.
func (all *interpreters) endIdle(idle time.Duration) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for key, i := range all.warm {
		if time.Since(i.used) >= idle && len(i.turn) == 0 {
			i.end()
			delete(all.warm, key)
		}
	}
}
