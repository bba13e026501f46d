package python

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/wagon"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runfolder"
)

const (
	// readyFile is in each environment that is whole. It is touched whenever the environment is used.
	readyFile = "ready"
	// unusedLife is how long an environment is kept that nothing uses.
	unusedLife = 30 * 24 * time.Hour
	// wagonPage fits in a message to an agent.
	wagonPage = 1 << 20
	// failureLines is how much of what pip has printed goes into an error.
	failureLines = 12
)

// environments holds a virtual environment for each tenant and Code.
type environments struct {
	dir      string
	launcher *launcher
	// turns holds, for each folder, a channel with room for the one operation that builds it.
	turns sync.Map
}

// ensure returns the folder of an operation's environment, which it builds on first use.
func (e *environments) ensure(ctx context.Context, op *operation, code Code) (string, error) {
	key := fmt.Sprintf("%q %q %q %q %q", op.call.Tenant, code.SHA256, code.URL, code.Arguments, code.Version)
	folder := filepath.Join(e.dir, fmt.Sprintf("%.10x", sha256.Sum256([]byte(key))))
	turn, _ := e.turns.LoadOrStore(folder, make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	// The interpreter is a link, which an upgrade of the system may have broken.
	ready, now := filepath.Join(folder, readyFile), time.Now()
	if exists(filepath.Join(folder, "bin", "python")) && os.Chtimes(ready, now, now) == nil {
		return folder, nil
	}
	name := strings.TrimSpace(code.Package + " " + code.Version)
	op.call.Engine.Log(slog.LevelInfo, "Building the Python environment of "+name)
	if err := e.build(ctx, op, code, folder); err != nil {
		return "", errors.Join(fmt.Errorf("the Python environment of %s cannot be built: %w", name, err),
			os.RemoveAll(folder))
	}
	syscall.Sync() // so that no power cut leaves an environment that is ready and not whole
	return folder, os.WriteFile(ready, nil, 0o600)
}

func (e *environments) build(ctx context.Context, op *operation, code Code, folder string) error {
	if err := code.CheckPlatform(); code.SHA256 != "" && err != nil {
		return plugins.Fatal(err)
	}
	python, err := code.Interpreter(ctx)
	if err != nil {
		return plugins.Fatal(err)
	}
	if err := os.MkdirAll(e.dir, 0o700); err != nil {
		return err
	}
	scratch, err := runfolder.New(e.dir)
	if err != nil {
		return err
	}
	defer scratch.Remove()
	if code.SHA256 != "" {
		if err := unpackWagon(ctx, op, code, scratch.Path); err != nil {
			return err
		}
	}
	if err := runTool(ctx, scratch, exec.Command(python.Path, "-I", "-m", "venv", "--clear", folder)); err != nil {
		return err
	}
	install, err := e.launcher.command(folder, "install", filepath.Join(scratch.Path, wagon.WheelFolder))
	if err != nil {
		return err
	}
	// A URL may hold a password, which a command line would show to all of the machine's users.
	install.Env = append(inherited(), "TMPDIR="+scratch.Path,
		"CFY_GO_PLUGIN_SOURCE="+code.URL, "CFY_GO_PLUGIN_ARGUMENTS="+code.Arguments)
	return runTool(ctx, scratch, install)
}

func unpackWagon(ctx context.Context, op *operation, code Code, folder string) error {
	sum := sha256.New()
	raw, err := archive.Spooled(folder, func(to io.Writer) error {
		for offset := int64(0); offset < code.Size; offset += wagonPage {
			wanted := http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+wagonPage-1)}}
			page, err := fetch(op.asker(ctx), WagonRoute, wanted)
			if err != nil {
				return err
			}
			if _, err := io.MultiWriter(to, sum).Write(page); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	defer raw.Close()
	if fmt.Sprintf("%x", sum.Sum(nil)) != code.SHA256 {
		return errors.New("the wagon has not arrived whole")
	}
	w, err := wagon.Read(raw.Content(), folder)
	if err != nil {
		return plugins.Fatal(err)
	}
	defer w.Close()
	return w.Unpack(folder)
}

// runTool runs a step of a build, which dies with this process.
func runTool(ctx context.Context, scratch *runfolder.Folder, tool *exec.Cmd) error {
	var output bytes.Buffer
	tool.Stdout, tool.Stderr = &output, &output
	if err := scratch.Start(tool); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, scratch.End)()
	err := tool.Wait()
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	lines := strings.Split(strings.TrimSpace(output.String()), "\n")
	return plugins.Fatalf("%w: %s", err, strings.Join(lines[max(0, len(lines)-failureLines):], "\n"))
}

// removeUnused removes the environments that nothing has used for long, such as those of deleted plugins.
func (e *environments) removeUnused() error {
	var problems []error
	entries, _ := os.ReadDir(e.dir)
	for _, entry := range entries {
		ready := filepath.Join(e.dir, entry.Name(), readyFile)
		if info, err := os.Stat(ready); err == nil && time.Since(info.ModTime()) > unusedLife {
			problems = append(problems, os.Remove(ready), os.RemoveAll(filepath.Dir(ready)))
		}
	}
	return errors.Join(problems...)
}
