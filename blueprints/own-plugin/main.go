// Command own-plugin is all of cfy-go, and one more plugin: a node type that
// keeps a folder on the manager's machine.
package main

import (
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/cfy-go/cfy-go/cmd/cfygo"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/plugins"
)

//go:embed plugin.yaml
var types string

func main() {
	cfygo.Main(plugins.Plugin{
		Name:       "folders",
		Types:      []dsl.TypeFile{{Package: "folders-plugin", Source: types}},
		Operations: map[string]plugins.Operation{"folder.create": create, "folder.delete": remove},
	})
}

// pathOf puts the instance's mark in the name, so that what a crash left is found again.
func pathOf(call *plugins.Call) (string, error) {
	parent, _ := call.Self.Properties["parent"].(string)
	if !filepath.IsAbs(parent) {
		return "", plugins.Fatalf("parent must be an absolute path, not %q", parent)
	}
	return filepath.Join(parent, call.Self.Mark), nil
}

func create(_ context.Context, call *plugins.Call) (any, error) {
	path, err := pathOf(call)
	if err != nil {
		return nil, err
	}
	switch err := os.Mkdir(path, 0o700); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, plugins.Wait(time.Minute, "%s to be there", filepath.Dir(path))
	case err != nil && !errors.Is(err, fs.ErrExist):
		return nil, err
	}
	call.Self.Runtime["path"] = path
	call.Engine.Log(slog.LevelInfo, "Made "+path)
	return nil, nil
}

// remove does not rely on the runtime property, which a create that was cut off has not stored.
func remove(_ context.Context, call *plugins.Call) (any, error) {
	path, refusal := pathOf(call)
	if refusal != nil {
		return nil, nil //nolint:nilerr // create was refused too, so there is nothing
	}
	delete(call.Self.Runtime, "path")
	return nil, os.RemoveAll(path)
}
