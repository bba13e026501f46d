// Package fabric runs commands, scripts and Python tasks on a host over SSH.
//
// Its Go names are not promised to users.
package fabric

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// New returns the plugin.
func New() plugins.Plugin {
	return plugins.Plugin{
		Name: "fabric", Confinable: true,
		Types: typeFiles(), Forget: runner.RemoveDownloads,
		Operations: map[string]plugins.Operation{
			"fabric_plugin.tasks.run_commands":    operation(runCommands),
			"fabric_plugin.tasks.run_script":      operation(runScript),
			"fabric_plugin.tasks.run_task":        operation(runTask),
			"fabric_plugin.tasks.run_module_task": operation(runModuleTask),
		},
	}
}

// job is one invocation of any of the operations.
type job struct {
	*settings
	call    *plugins.Call
	session *runner.Session
	client  *remote.Client
}

func operation(do func(context.Context, *job) (any, error)) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		settings, err := readSettings(call)
		if err != nil {
			return nil, err
		}
		j := &job{settings: settings, call: call, session: runner.NewSession(call)}
		defer func() {
			if j.client != nil {
				j.client.Close()
			}
		}()
		result, err := do(ctx, j)
		codes, _ := call.Inputs["non_recoverable_error_exit_codes"].([]any)
		if exit, ok := errors.AsType[*runner.ExitError](err); ok && slices.Contains(codes, any(int64(exit.Code))) {
			err = plugins.Fatal(err)
		}
		return result, err
	}
}

func (j *job) connect(ctx context.Context) (err error) {
	j.client, err = remote.Connect(ctx, j.call, j.target)
	return err
}

// hides tells whether hide_output names a kind of output, or a group with it.
func (j *job) hides(kind string, groups ...string) bool {
	hidden, isList := j.call.Inputs["hide_output"].([]any)
	if !isList {
		hidden = []any{j.call.Inputs["hide_output"]}
	}
	return slices.ContainsFunc(hidden, func(name any) bool {
		return name == true || name == kind || name == "everything" || slices.Contains(groups, value.Text(name))
	})
}

// run runs text in the host's login shell, and logs what it prints.
func (j *job) run(ctx context.Context, text string) (int, error) {
	output := j.session.Output
	output.Stdout.Quiet = output.Stdout.Quiet || j.hides("stdout", "out", "output", "both", "commands")
	output.Stderr.Quiet = output.Stderr.Quiet || j.hides("stderr", "err", "output", "both")
	defer output.Flush()
	return j.execute(ctx, j.client, remote.Command{
		Text: text, Sudo: runner.Flag(j.call.Inputs["use_sudo"], false), Terminal: j.terminal,
		Stdout: output.Stdout, Stderr: output.Stderr,
	})
}

func (j *job) execute(ctx context.Context, client *remote.Client, command remote.Command) (int, error) {
	if j.commandTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, j.commandTimeout,
			fmt.Errorf("the command_timeout of %v has passed", j.commandTimeout))
		defer cancel()
	}
	exports, _ := shell.Exports(j.variables)
	quoted := shell.Quote(exports + command.Text)
	if j.shell != "" {
		command.Text = "exec " + j.shell + " " + quoted
	} else {
		command.Text = "set -- " + quoted + `; command -v bash >/dev/null && exec bash -l -c "$1"; exec sh -c "$1"`
	}
	return client.Run(ctx, command)
}

func runCommands(ctx context.Context, j *job) (any, error) {
	commands, ok := j.call.Inputs["commands"].([]any)
	if !ok {
		return nil, plugins.Fatalf("the input commands must be a list")
	}
	if err := j.connect(ctx); err != nil {
		return nil, err
	}
	for i, command := range commands {
		name := fmt.Sprintf("command %d", i+1)
		if !j.hides("running", "commands") {
			name = fmt.Sprintf("`%s`", value.Text(command))
			j.call.Engine.Log(slog.LevelInfo, "Running command: "+value.Text(command))
		}
		j.session.Output.Forget()
		code, err := j.run(ctx, value.Text(command))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if code != 0 && !j.excuse(name, code) {
			return nil, j.session.Output.Failure(name, code)
		}
	}
	return nil, nil
}

// excuse logs a failure and forgives it, if warn_only is set.
func (j *job) excuse(name string, code int) bool {
	if j.warnOnly {
		j.call.Engine.Log(slog.LevelWarn, j.session.Output.Failure(name, code).Error())
	}
	return j.warnOnly
}
