// Package cli is the command line. Each command calls the REST API, of a daemon
// or of a manager that it starts in its own process.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/api/signals"
	"github.com/cfy-go/cfy-go/plugins"
)

// The exit codes.
const (
	exitDone = iota
	exitFailed
	exitUsage
)

// Environment is what commands run in.
type Environment struct {
	Plugins  plugins.Set
	In       io.Reader
	Out, Err io.Writer
}

// app is one run of the command line.
type app struct {
	Environment
	dataDir, keyFile, importMap, tenant, profile string
	storeURL                                     string
	json, quiet                                  bool
	verbosity, workers                           int
	network                                      hub.Network
	signals                                      signals.Config

	// api is set by connect, and closeManager too if the manager is in process.
	api          *client.Client
	closeManager func() error
	// founds tells that the command may be the first in a data folder.
	founds bool
	// began tells that the arguments were accepted, so an error is not of usage.
	began bool
	// printedJSON tells that the one value of --json is out.
	printedJSON bool
}

type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs the command that args name, and returns its exit code.
func Run(ctx context.Context, args []string, env Environment) int {
	a := &app{Environment: env}
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if a.closeManager != nil {
		err = errors.Join(err, a.closeManager())
	}
	if err == nil {
		return exitDone
	}
	a.report(err)
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage || !a.began {
		fmt.Fprintf(a.Err, "See \"%s --help\".\n", command.CommandPath())
		return exitUsage
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	cobra.EnablePrefixMatching = true
	root := group("cfy-go", "Run Cloudify blueprints, with or without a daemon",
		a.founding(a.install()), a.founding(a.apply()), a.uninstall(), a.serve(), a.blueprints(), a.deployments(), a.executions(), a.events(),
		a.nodes(), a.nodeInstances(), a.workflows(), a.secrets(), a.agents(), a.orphans(),
		a.users(), a.tenants(), a.tokens(), a.audit(), a.profiles(), a.keys(), a.busConfig(), a.snapshots(), a.store(), a.version())
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	flags := root.PersistentFlags()
	flags.StringVar(&a.dataDir, "data-dir", "", "use this `folder`: through its daemon if one runs, else in process")
	flags.StringVar(&a.keyFile, "key-file", "", "the `file` with the key of the store (default: in the data folder)")
	flags.StringVar(&a.importMap, "import-map", "", "a `file` of IMPORT<tab>REPLACEMENT lines (default: $CFY_IMPORT_MAP)")
	flags.StringVarP(&a.tenant, "tenant-name", "t", "", "the `tenant` to act in")
	flags.StringVar(&a.profile, "manager", "", "the `profile` to use in place of the active one")
	flags.BoolVar(&a.json, "json", false, "print one JSON value, and progress on standard error")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no progress")
	flags.CountVarP(&a.verbosity, "verbose", "v", "print debug lines too")
	registerConfig(root)
	keepListsToOneLine(root)
	a.offerCompletions(root)
	return root
}

func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: summary, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2}
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return command.Help()
		}
		if near := command.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("there is no command %q: did you mean %q?", args[0], near[0])
		}
		return fmt.Errorf("there is no command %q", args[0])
	}
	command.AddCommand(commands...)
	return command
}

type action func(ctx context.Context, args []string) error

// offline returns a command that needs no manager.
func (a *app) offline(use, summary string, args cobra.PositionalArgs, run action) *cobra.Command {
	return &cobra.Command{Use: use, Short: summary, Args: args, RunE: func(command *cobra.Command, args []string) error {
		a.began = true
		return run(command.Context(), args)
	}}
}

// online returns a command that runs with a.api set.
func (a *app) online(use, summary string, args cobra.PositionalArgs, run action) *cobra.Command {
	return a.offline(use, summary, args, func(ctx context.Context, args []string) error {
		if err := a.connect(ctx); err != nil {
			return err
		}
		return run(ctx, args)
	})
}

// founding lets a command make the store of --data-dir. Any other takes a folder with none for a mistake.
func (a *app) founding(command *cobra.Command) *cobra.Command {
	command.PreRun = func(command *cobra.Command, _ []string) {
		preview, _ := command.Flags().GetBool("preview") // most have no such flag
		a.founds = !preview
	}
	return command
}

var oneArgument = cobra.ExactArgs(1)

func require(command *cobra.Command, flag string) {
	cobra.CheckErr(command.MarkFlagRequired(flag))
}
