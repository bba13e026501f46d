// Package cli is the command line. Each command calls the REST API, of a daemon
// or of a manager that it starts in its own process.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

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

// app is one run of the command line. It makes commands, and each of them is a
// function that takes it.
type app struct {
	*console
	*connection
	// began tells that the arguments were accepted, so an error is not of usage.
	began bool
}

func newApp(env Environment) *app {
	out := &console{In: env.In, Out: env.Out, Err: env.Err}
	return &app{console: out, connection: &connection{console: out, Plugins: env.Plugins}}
}

type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs the command that args name, and returns its exit code.
func Run(ctx context.Context, args []string, env Environment) int {
	a := newApp(env)
	root := a.root(args)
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

// commands makes each of the top ones, by its name.
func commands() map[string]func(*app) *cobra.Command {
	return map[string]func(*app) *cobra.Command{
		"install":        func(a *app) *cobra.Command { return a.founding(installCommand(a)) },
		"apply":          func(a *app) *cobra.Command { return a.founding(applyCommand(a)) },
		"uninstall":      uninstallCommand,
		"adopt":          adoptCommand,
		"serve":          serveCommand,
		"blueprints":     blueprintsCommand,
		"plugins":        pluginsCommand,
		"deployments":    deploymentsCommand,
		"rollouts":       rolloutsCommand,
		"sites":          sitesCommand,
		"executions":     executionsCommand,
		"events":         eventsCommand,
		"nodes":          nodesCommand,
		"node-instances": nodeInstancesCommand,
		"workflows":      workflowsCommand,
		"secrets":        secretsCommand,
		"agents":         agentsCommand,
		"orphans":        orphansCommand,
		"users":          usersCommand,
		"user-groups":    userGroupsCommand,
		"tenants":        tenantsCommand,
		"tokens":         tokensCommand,
		"auditlog":       auditCommand,
		"profiles":       profilesCommand,
		"key":            keysCommand,
		"cluster":        clusterCommand,
		"bus-config":     busConfigCommand,
		"snapshots":      snapshotsCommand,
		"store":          storeCommand,
		"version":        versionCommand,
	}
}

// root leaves out the other commands if args begin with one's name, as to make them all is a tenth of a short
// command's time. It always has serve, whose flags are the keys of a config file.
func (a *app) root(args []string) *cobra.Command {
	cobra.EnablePrefixMatching = true
	root := group("cfy-go", "Run Cloudify blueprints, Heat templates and TOSCA, with or without a daemon")
	all := commands()
	isNamed := len(args) > 0 && all[args[0]] != nil
	for name, command := range all {
		if !isNamed || name == args[0] || name == "serve" {
			root.AddCommand(command(a))
		}
	}
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(refuseFlag)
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
	registerVersion(a, root)
	registerConfig(root)
	keepListsToOneLine(root)
	offerCompletions(a, root)
	return root
}

func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: summary, Args: cobra.ArbitraryArgs}
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return command.Help()
		}
		return refuseCommand(command, args[0])
	}
	command.AddCommand(commands...)
	return command
}

type action func(ctx context.Context, args []string) error

// bind makes an action of a function that needs the app.
func (a *app) bind(run func(context.Context, *app, []string) error) action {
	return func(ctx context.Context, args []string) error { return run(ctx, a, args) }
}

// offline returns a command that needs no manager.
func (a *app) offline(use, summary string, args cobra.PositionalArgs, run action) *cobra.Command {
	begin := func(command *cobra.Command, args []string) error {
		a.began = true
		return run(command.Context(), args)
	}
	return &cobra.Command{Use: use, Short: summary, Args: counted(args), RunE: begin}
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

// within returns a command about one deployment, which -d must name.
func (a *app) within(
	use, summary string, args cobra.PositionalArgs, run func(ctx context.Context, deployment string, args []string) error,
) *cobra.Command {
	var deployment string
	command := a.online(use, summary, args, func(ctx context.Context, args []string) error {
		return run(ctx, deployment, args)
	})
	command.Flags().StringVarP(&deployment, "deployment-id", "d", "", "the deployment's `id`")
	require(command, "deployment-id")
	return command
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
