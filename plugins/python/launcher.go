package python

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed launcher/*.py
var launcherFiles embed.FS

// launcherPackage is the name under which Python imports those files.
const launcherPackage = "cfy_go"

// launcher is our own Python code. Each release has a folder of its own, as a process may outlive an upgrade.
type launcher struct{ parent string }

// command runs one of the launcher's modules with an environment's Python.
func (l *launcher) command(environment, module string, arguments ...string) (*exec.Cmd, error) {
	folder, err := l.unpack()
	if err != nil {
		return nil, err
	}
	flags := []string{"-s", "-m", launcherPackage + "." + module}
	cmd := exec.Command(filepath.Join(environment, "bin", "python"), append(flags, arguments...)...)
	cmd.Dir = folder
	return cmd, nil
}

func (l *launcher) unpack() (folder string, err error) {
	files, _ := fs.Sub(launcherFiles, "launcher")
	names, _ := fs.Glob(files, "*")
	sum := sha256.New()
	for _, name := range names {
		text, _ := fs.ReadFile(files, name)
		sum.Write(text)
	}
	folder = filepath.Join(l.parent, fmt.Sprintf("%.8x", sum.Sum(nil)))
	if exists(folder) {
		return folder, nil
	}
	if err := os.MkdirAll(l.parent, 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(l.parent, "draft")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(filepath.Join(draft, launcherPackage), files); err != nil {
		return "", err
	}
	if err := os.Rename(draft, folder); !errors.Is(err, fs.ErrExist) {
		return folder, err
	}
	return folder, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
