// Package agent is the program that runs a blueprint's operations on its hosts.
// It only dials out. The manager's end is package hub.
//
// Its Go names are not promised to users.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/cfy-go/cfy-go/agent/internal/service"
	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/agent/internal/worker"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/plugins/script"
)

const usage = `The agent of cfy-go. A manager installs it; "cfy-go agents script" prints a script that does.

Usage:
  cfy-agent install      enrol and start, with the manager's settings on standard input
  cfy-agent run FOLDER   serve in the foreground
  cfy-agent remove FOLDER
  cfy-agent version
`

// Main runs the agent's command line, without the program's name, and returns
// the exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	var err error
	switch is := func(command string, count int) bool { return len(args) == count+1 && args[0] == command }; {
	case is("install", 0):
		err = install(ctx)
	case is("run", 1):
		err = run(ctx, args[1])
	case is("remove", 1):
		err = service.Folder(args[1]).Remove()
	case is("version", 0):
		fmt.Println(version())
	case is("--help", 0) || is("-h", 0):
		fmt.Print(usage)
	default:
		fmt.Fprint(os.Stderr, usage)
		return 2
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cfy-agent:", err)
		return 1
	}
	return 0
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// install prints the agent's folder as its last line.
func install(ctx context.Context) error {
	var setup wire.Setup
	if err := json.NewDecoder(os.Stdin).Decode(&setup); err != nil {
		return fmt.Errorf("the settings on standard input: %w", err)
	}
	folder, err := service.Install(ctx, setup)
	if err == nil {
		fmt.Println(folder)
	}
	return err
}

func run(ctx context.Context, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	folder := service.Folder(dir)
	setup, err := folder.Setup()
	if err != nil {
		return err
	}
	lock, err := folder.Lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := enter(filepath.Join(dir, "work"), setup.Env); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() { folder.AwaitRemoval(ctx); stop() }()
	debug.SetGCPercent(50) // a host's memory is its owner's, and the agent is mostly idle
	packaged := python.New(python.Config{Dir: filepath.Join(dir, "python"), Logger: slog.Default()})
	packaged.Recover()
	defer packaged.Close()
	switch err := worker.Run(ctx, worker.Config{
		Setup: setup, Dir: dir, Version: version(), Logger: slog.Default(),
		Plugins: plugins.Set{script.New(), packaged.Plugin()},
		Upgrade: func(ctx context.Context) error { return folder.Upgrade(ctx, setup) },
	}); {
	case errors.Is(err, worker.ErrRestart):
		return syscall.Exec(folder.Binary(), []string{folder.Binary(), "run", dir}, os.Environ())
	case errors.Is(err, worker.ErrRetired):
		return folder.Retire()
	case ctx.Err() != nil:
		return nil
	default:
		return err
	}
}

// enter sets up what scripts inherit.
func enter(work string, env map[string]string) error {
	syscall.Umask(0o022)
	for name, text := range env {
		if err := os.Setenv(name, text); err != nil {
			return fmt.Errorf("agent_config.env %q: %w", name, err)
		}
	}
	if err := os.Mkdir(work, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chdir(work)
}
