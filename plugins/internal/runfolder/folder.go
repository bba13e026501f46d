// Package runfolder keeps the private folder of one run of a script, and sees to it that
// neither the folder nor the script's processes outlive a run that is cut off.
//
// While this process lives, it ends them itself. When it dies, its guard does. If both die
// together, the next process to run a script finds the folder unlocked, and clears up first.
package runfolder

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

const (
	prefix = "cfy-run-"
	// inputFile is empty. Commands in the foreground inherit it, and so can be told by it.
	inputFile = ".input"
	// sessionFile holds the id of the script's session while the script runs.
	sessionFile = ".session"
)

// Folder is locked until it is removed.
type Folder struct {
	Path    string
	lock    *os.File
	session int
}

// sweeps holds, for each base, a function that clears it once.
var sweeps sync.Map

// New makes a folder in base.
func New(base string) (*Folder, error) {
	base, err := filepath.Abs(base)
	if err == nil {
		base, err = filepath.EvalSymlinks(base) // as the kernel names a process's input
	}
	if err != nil {
		return nil, err
	}
	sweep, _ := sweeps.LoadOrStore(base, sync.OnceFunc(func() { clearAbandoned(base) }))
	sweep.(func())()
	if err := ownGuard.watch(base); err != nil {
		return nil, err
	}
	for {
		path, err := os.MkdirTemp(base, ownPrefix)
		if err != nil {
			return nil, err
		}
		// Until it is locked, another process may take it for abandoned and remove it.
		lock, err := lockFolder(path, syscall.LOCK_EX)
		if err == nil {
			return &Folder{Path: path, lock: lock}, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, errors.Join(err, os.Remove(path))
		}
	}
}

// lockFolder fails for a folder that is another user's, or has gone meanwhile.
func lockFolder(path string, how int) (*os.File, error) {
	folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	var status syscall.Stat_t
	if err = syscall.Flock(int(folder.Fd()), how); err == nil {
		err = syscall.Lstat(path, &status)
	}
	if err == nil && int(status.Uid) != os.Geteuid() {
		err = fs.ErrPermission
	}
	if err != nil {
		folder.Close()
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return folder, nil
}

// Start starts the folder's script in a session of its own, with an empty input.
func (f *Folder) Start(script *exec.Cmd) error {
	input, err := os.OpenFile(filepath.Join(f.Path, inputFile), os.O_RDONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer input.Close()
	script.Stdin, script.SysProcAttr = input, ownSession()
	if err := script.Start(); err != nil {
		return err
	}
	f.session = script.Process.Pid
	// Without the note, as on a full disk, the script is still found by its input.
	_ = os.WriteFile(filepath.Join(f.Path, sessionFile), []byte(strconv.Itoa(f.session)), 0o600)
	return nil
}

// End returns when the script and what it has started are gone, but for services that
// have left both its session and its descendants.
func (f *Folder) End() { end([]run{{folder: f.Path, session: f.session, recent: true}}) }

// Remove leaves running whatever the script has left running.
func (f *Folder) Remove() {
	remove(f.Path)
	f.lock.Close()
}

// remove may fail in part, as a script can leave another user's files.
func remove(path string) {
	_ = os.Remove(filepath.Join(path, sessionFile))
	// Once the folder has moved, nobody begins to wait on a named pipe in it.
	if moved := path + "-ended"; os.Rename(path, moved) == nil {
		path = moved
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type() == fs.ModeNamedPipe {
			release(filepath.Join(path, entry.Name()))
		}
	}
	_ = os.RemoveAll(path)
}

// release gives an end of file to whoever waits to read a named pipe.
func release(name string) {
	if pipe, err := os.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		pipe.Close()
	}
}

func listFolders(base, prefix string) []string {
	names, _ := fs.Glob(os.DirFS(base), prefix+"*")
	for i, name := range names {
		names[i] = filepath.Join(base, name)
	}
	return names
}

func clearAbandoned(base string) {
	var abandoned []string
	for _, path := range listFolders(base, prefix+"*-") {
		if lock, err := lockFolder(path, syscall.LOCK_SH|syscall.LOCK_NB); err == nil {
			defer lock.Close()
			abandoned = append(abandoned, path)
		}
	}
	clearAway(abandoned, false)
}

func clearAway(folders []string, recent bool) {
	if len(folders) == 0 {
		return
	}
	runs := make([]run, len(folders))
	for i, folder := range folders {
		note, _ := os.ReadFile(filepath.Join(folder, sessionFile))
		session, _ := strconv.Atoi(string(note))
		runs[i] = run{folder: folder, session: session, recent: recent}
	}
	end(runs)
	for _, folder := range folders {
		remove(folder)
	}
}
