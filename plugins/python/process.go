package python

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/cfy-go/cfy-go/plugins/internal/runfolder"
)

// The files of a process's folder. None holds anything of the operation's inputs or results.
const (
	recordFile = "process.json"
	// lockFile is locked for as long as the process lives, and holds its id.
	lockFile = "lock"
	// deathFile is a link, whose target tells the signal or the exit code of a process that has died.
	deathFile = "death"
)

// deathPatience bounds the wait for a deathFile, which never comes if the interpreter has ended first.
const deathPatience = 2 * time.Second

// process is the one that runs a call. Its folder lets a later runtime find it, and without that it ends.
type process struct {
	folder string
	// Token tells its requests from others'.
	Token     string `json:"token"`
	Execution string `json:"execution"`
	deployment
}

type deployment struct {
	Tenant string `json:"tenant"`
	ID     string `json:"deployment"`
}

func (r *Runtime) processes() string { return filepath.Join(r.config.Dir, "processes") }

func (r *Runtime) processFolder(call string) string {
	return filepath.Join(r.processes(), fmt.Sprintf("%.12x", sha256.Sum256([]byte(call))))
}

func readProcess(folder string) (*process, error) {
	p := &process{folder: folder}
	record, err := os.ReadFile(filepath.Join(folder, recordFile))
	if err != nil {
		return p, err
	}
	return p, json.Unmarshal(record, p)
}

// prepareProcess makes a folder. One that is there is kept, as an order that is still on its way may name it.
func prepareProcess(folder, execution string, of deployment) (*process, error) {
	if p, err := readProcess(folder); err == nil {
		return p, nil
	}
	p := &process{folder: folder, Token: rand.Text(), Execution: execution, deployment: of}
	record, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	return p, os.WriteFile(filepath.Join(folder, recordFile), record, 0o600)
}

// pid returns 0 unless the process lives.
func (p *process) pid() int {
	lock, err := os.Open(filepath.Join(p.folder, lockFile))
	if err != nil {
		return 0
	}
	defer lock.Close()
	if !errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return 0
	}
	return p.lastPID()
}

func (p *process) lastPID() int {
	text, _ := os.ReadFile(filepath.Join(p.folder, lockFile))
	pid, _ := strconv.Atoi(string(text)) // it is written just after the fork
	return pid
}

// session holds the process and what it has started, which may have outlived it by long.
func (p *process) session() runfolder.Session {
	if pid := p.pid(); pid != 0 {
		return runfolder.Session{ID: pid}
	}
	return runfolder.Session{ID: p.lastPID(), Mention: p.folder}
}

// death tells that the process has died, and of what if that is known.
func (p *process) death() string {
	for deadline := time.Now().Add(deathPatience); time.Now().Before(deadline); time.Sleep(deathPatience / 100) {
		if cause, err := os.Readlink(filepath.Join(p.folder, deathFile)); err == nil {
			return "has died with " + cause
		}
	}
	return "has died"
}

func (p *process) remove() error { return os.RemoveAll(p.folder) }
