// Package script runs a blueprint's shell scripts, Python scripts and bundled
// Python plugins on the machine that runs the operation.
//
// Its Go names are not promised to users.
package script

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// New returns the plugin.
func New() plugins.Plugin {
	return plugins.Plugin{
		Name:       "script",
		Types:      typeFiles(),
		Operations: map[string]plugins.Operation{"script_runner.tasks.run": run},
		Resolve:    resolve,
		Forget:     runner.RemoveDownloads,
	}
}

func run(ctx context.Context, call *plugins.Call) (any, error) {
	session := runner.NewSession(call)
	script, err := session.Load(ctx, runner.Dialect{True: "true", False: "false"})
	if err != nil {
		return nil, err
	}
	return session.RunHere(ctx, script)
}

// resolve accepts the plugins whose source is a folder of the blueprint.
func resolve(declared plan.Plugin, function string) plugins.Operation {
	if declared.Source == "" || strings.Contains(declared.Source, "://") || !strings.Contains(function, ".") {
		return nil
	}
	return runBundled
}

func runBundled(ctx context.Context, call *plugins.Call) (any, error) {
	folder := path.Join("plugins", call.Plugin.Source)
	if info, err := fs.Stat(call.Engine.Files(), folder); err != nil || !info.IsDir() {
		return nil, plugins.Fatalf("plugin %s: the blueprint has no folder %s", call.Plugin.Name, folder)
	}
	source, err := fs.Sub(call.Engine.Files(), folder)
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	return runner.NewSession(call).RunHere(ctx, &runner.Script{
		Name: call.Function, File: "plugin", Package: source, Python: true, Function: "operation:" + call.Function,
	})
}
