package runfolder

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/cfy-go/cfy-go/plugins/internal/self"
)

const guardName = "cfy-guard"

// guard is a second process, which reads a pipe that only this one holds. So it learns of
// this one's death, whatever the cause, and then clears away its runs.
type guard struct {
	mu      sync.Mutex // guards the fields below
	process *exec.Cmd
	pipe    *os.File
}

var (
	ownGuard guard
	// ownPrefix begins the names of this process's folders.
	ownPrefix = prefix + rand.Text()[:12] + "-"
)

// watch tells the guard where to look, and starts one if there is none.
func (g *guard) watch(base string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.process != nil {
		if _, err := g.pipe.WriteString(base + "\x00"); err == nil {
			return nil
		}
		g.pipe.Close()
		_ = g.process.Wait() // it has been killed
		g.process = nil
	}
	outlet, inlet, err := os.Pipe()
	if err != nil {
		return err
	}
	defer outlet.Close()
	process := self.Command(guardName, ownPrefix)
	// It holds none of our streams open, and a host's /dev/null may be closed to the agent's user.
	process.Stdin, process.Stdout, process.Stderr = outlet, outlet, outlet
	process.Env, process.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setsid: true}
	if err := process.Start(); err != nil {
		inlet.Close()
		return fmt.Errorf("starting the process that guards scripts: %w", err)
	}
	g.process, g.pipe = process, inlet
	_, err = inlet.WriteString(base + "\x00")
	return err
}

// init serves in any program that can run scripts, and spares the guard the rest of its start.
func init() {
	if len(os.Args) != 2 || os.Args[0] != guardName {
		return
	}
	// Whoever stops all of a service's processes must not leave its scripts unguarded.
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	var folders []string
	for _, base := range readBases(os.Stdin) {
		folders = append(folders, listFolders(base, os.Args[1])...)
	}
	clearAway(slices.DeleteFunc(folders, isForeign), true)
	os.Exit(0)
}

func readBases(pipe io.Reader) (bases []string) {
	for reader := bufio.NewReader(pipe); ; {
		base, err := reader.ReadString(0)
		if err != nil {
			return bases
		}
		if base = strings.TrimSuffix(base, "\x00"); !slices.Contains(bases, base) {
			bases = append(bases, base)
		}
	}
}

// isForeign tells of what another user has put under one of our names.
func isForeign(path string) bool {
	var status syscall.Stat_t
	return syscall.Lstat(path, &status) != nil || int(status.Uid) != os.Geteuid()
}
