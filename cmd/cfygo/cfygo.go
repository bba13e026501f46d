// Package cfygo is the whole cfy-go program, for those who build it with
// plugins of their own:
//
//	func main() { cfygo.Main(myplugin.New()) }
//
// Its Go names are promised to users.
package cfygo

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/cfy-go/cfy-go/agent"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/cli"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/cloudinit"
	"github.com/cfy-go/cfy-go/plugins/diamond"
	"github.com/cfy-go/cfy-go/plugins/fabric"
	"github.com/cfy-go/cfy-go/plugins/heat"
	"github.com/cfy-go/cfy-go/plugins/kubernetes"
	"github.com/cfy-go/cfy-go/plugins/openstack"
	"github.com/cfy-go/cfy-go/plugins/script"
	"github.com/cfy-go/cfy-go/plugins/tosca"
	"github.com/cfy-go/cfy-go/plugins/utilities"
)

// Main runs the command that os.Args names, and exits. The given plugins win
// over the built-in ones.
func Main(own ...plugins.Plugin) {
	os.Exit(run(own))
}

// Types returns the built-in plugins' types, for dsl.Options.
func Types() []dsl.TypeFile { return plugins.Set(builtIn()).Types() }

func builtIn() []plugins.Plugin {
	return []plugins.Plugin{
		script.New(),
		fabric.New(),
		openstack.New(),
		heat.New(),
		tosca.New(),
		cloudinit.New(),
		kubernetes.New(),
		utilities.New(),
		diamond.New(),
		// The manager adds the operations, as they act on it.
		{Name: "component", Types: component.Types()},
		{Name: "agent", Commands: map[string]func([]string) int{"cfy-agent": agent.Main}},
	}
}

// helperIn returns the other program that the process was started as, with its arguments, or nil.
func helperIn(set plugins.Set) (main func([]string) int, args []string) {
	for _, plugin := range set {
		if command := plugin.Commands[filepath.Base(os.Args[0])]; command != nil {
			return command, os.Args[1:]
		}
	}
	if len(os.Args) > 1 && os.Args[1] == "agent" {
		return agent.Main, os.Args[2:]
	}
	return nil, nil
}

func run(own []plugins.Plugin) int {
	// A collection while the plugins are made would be a fifth of a short command's time.
	usual := debug.SetGCPercent(-1)
	set := slices.Concat(own, builtIn())
	if main, args := helperIn(set); main != nil {
		debug.SetGCPercent(usual)
		return main(args)
	}
	if os.Getenv("GOGC") == "" {
		paceCollector()
	} else {
		debug.SetGCPercent(usual)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	return cli.Run(ctx, os.Args[1:], cli.Environment{Plugins: set, In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
}
