package cli

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/internal/store"
)

const module = "github.com/cfy-go/cfy-go"

// version is cfy-go's, also in a program that others have built on it.
func version() string {
	var found string
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module {
				found = m.Version
			}
		}
	}
	return cmp.Or(found, "(devel)")
}

type release struct {
	Version     string   `json:"version"`
	Go          string   `json:"go"`
	Platform    string   `json:"platform"`
	StoreFormat int      `json:"store_format"`
	Plugins     []string `json:"plugins"`
}

func versionCommand(a *app) *cobra.Command {
	return a.offline("version", "Print the version", cobra.NoArgs, func(context.Context, []string) error {
		r := release{
			Version:     version(),
			Go:          runtime.Version(),
			Platform:    runtime.GOOS + "/" + runtime.GOARCH,
			StoreFormat: store.FormatVersion,
		}
		for _, plugin := range a.Plugins {
			r.Plugins = append(r.Plugins, plugin.Name)
		}
		return conclude(a, r, "cfy-go %s (%s, %s, store format %d)", r.Version, r.Platform, r.Go, r.StoreFormat)
	})
}

// registerVersion gives the root the flag that cfy has in place of the command.
func registerVersion(a *app, root *cobra.Command) {
	asked, otherwise := root.Flags().Bool("version", false, "print the version"), root.RunE
	root.RunE = func(command *cobra.Command, args []string) error {
		if *asked && len(args) == 0 {
			return versionCommand(a).RunE(command, args)
		}
		return otherwise(command, args)
	}
}
