// Package service installs the agent on the machine that it runs on, keeps it
// running, and removes it.
package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
)

// Folder holds all that belongs to one agent.
type Folder string

const (
	setupFile = "agent.json"
	lockFile  = "agent.pid"
	logFile   = "agent.log"
	stopLimit = 15 * time.Second
)

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Binary has the name under which cfy-go, too, acts as the agent.
func (f Folder) Binary() string { return f.path("cfy-agent") }

// Setup reads the agent's settings.
func (f Folder) Setup() (setup wire.Setup, err error) {
	data, err := os.ReadFile(f.path(setupFile))
	if err != nil {
		return setup, err
	}
	return setup, json.Unmarshal(data, &setup)
}

func (f Folder) save(setup wire.Setup) error {
	setup.Token = ""
	data, err := json.MarshalIndent(setup, "", "  ")
	if err != nil {
		return err
	}
	return replace(f.path(setupFile), 0o600, bytes.NewReader(data), nil)
}

// replace swaps in a whole, durable file that check, if given, accepts.
func replace(path string, mode fs.FileMode, content io.Reader, check func(draft string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, content)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err == nil && check != nil {
		err = check(draft.Name())
	}
	if err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// Lock makes this process the folder's one agent, until the file is closed.
func (f Folder) Lock() (*os.File, error) {
	file, err := os.OpenFile(f.path(lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		return nil, fmt.Errorf("an agent runs in %s already: %w", f, err)
	}
	// Padding in place needs no new block, which a full disk could not give.
	_, _ = fmt.Fprintf(file, "%-10d\n", os.Getpid())
	return file, nil
}

// ownFile matches what an agent keeps in its folder, and the drafts of that.
var ownFile = regexp.MustCompile(`^\.?(cfy-agent|agent\.(json|pid|log)|collectors\.json.*|journal|work)\d*$`)

// vacant tells whether a new agent may have the folder, which goes with it in the end.
func (f Folder) vacant(earlier wire.Setup) error {
	if earlier.ID != "" {
		lock, err := f.Lock()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return fmt.Errorf("another host's agent runs in %s (`%s remove %[1]s` ends it)", f, f.Binary())
		}
		lock.Close()
		return nil
	}
	entries, _ := os.ReadDir(string(f)) // if it cannot be read, filling it tells why
	for _, entry := range entries {
		if !ownFile.MatchString(entry.Name()) {
			return fmt.Errorf("%s holds %s, which is not an agent's", f, entry.Name())
		}
	}
	return nil
}

// stop ends the agent that holds the lock, if one does.
func (f Folder) stop() error {
	for deadline := time.Now().Add(stopLimit); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		lock, err := f.Lock()
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			lock.Close()
			return nil
		}
		text, _ := os.ReadFile(f.path(lockFile))
		if pid, _ := strconv.Atoi(string(bytes.TrimSpace(text))); pid > 1 {
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
	}
	return fmt.Errorf("the agent in %s does not stop", f)
}

// AwaitRemoval returns when ctx ends, or soon after someone deletes the folder.
func (f Folder) AwaitRemoval(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wire.BeatInterval):
		}
		if _, err := os.Stat(f.path(setupFile)); errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}

// Retire is how an agent that has stopped its work removes itself. Under
// systemd it cannot remove its folder, and its unit does the rest.
func (f Folder) Retire() error {
	err := os.Remove(f.path(setupFile))
	_ = os.RemoveAll(string(f))
	return err
}

// Remove ends and removes an agent from outside. It touches no folder that
// holds none.
func (f Folder) Remove() error {
	setup, err := f.Setup()
	if err != nil {
		return err
	}
	if err := errors.Join(os.Remove(f.path(setupFile)), f.stop()); err != nil {
		return err
	}
	if setup.Service == wire.Systemd {
		removeUnit(setup)
	}
	return os.RemoveAll(string(f))
}
