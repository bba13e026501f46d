package tosca

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"syscall"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runfolder"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// manager is this machine.
type manager struct {
	call *plugins.Call
	run  *runfolder.Folder
}

const runHere = "run scripts on the manager's machine"

func openManager(call *plugins.Call) (host, error) {
	if err := call.Confinement.Refuse(runHere); err != nil {
		return nil, err
	}
	run, err := runfolder.New(runner.Base())
	return manager{call, run}, err
}

func (m manager) folder() string { return m.run.Path }

func (m manager) close() { m.run.Remove() }

func (m manager) lasting(_ context.Context, known string) (string, error) {
	if info, err := os.Lstat(known); err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() {
		return known, nil
	}
	return runner.MakeDownloadFolder(m.call.DeploymentUID)
}

func (m manager) write(_ context.Context, name string, content io.Reader) error {
	name = within(m.folder(), name)
	if err := os.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (m manager) read(_ context.Context, name string) ([]byte, error) {
	file, err := os.Open(path.Join(m.folder(), name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxOutputs+1))
}

func (m manager) execute(ctx context.Context, name, text string) error {
	_, err := runner.NewSession(m.call).RunHere(ctx, &runner.Script{Name: name, File: "launch", Content: []byte(text)})
	return final(err)
}
