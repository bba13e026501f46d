package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cfy-go/cfy-go/client"
)

func executionsCommand(a *app) *cobra.Command {
	list := listing[client.Execution]{
		noun: "executions", sortBy: "created_at", filters: []filter{byDeployment}, fetch: (*client.Client).Executions,
		columns: "id workflow_id deployment_id status operations created_at",
		row: func(e client.Execution) []string {
			status := e.StatusDisplay
			if e.DryRun {
				status = "dry run"
			} else if a.inProcess() && !e.Status.Final() {
				status = "interrupted"
			}
			return []string{
				e.ID, e.Workflow, e.Deployment, status, fmt.Sprint(e.FinishedOperations, "/", e.TotalOperations),
				e.CreatedAt.String(),
			}
		},
	}.command(a)
	list.Flags().Bool("include-system-workflows", false, "has no effect, as there are none")
	return group("executions", "Run workflows, and steer them",
		startExecutionCommand(a),
		list,
		getter(a, "execution", (*client.Client).Execution),
		operationsCommand(a),
		graphsCommand(a),
		summaryCommand(a, "executions", "status or workflow_id"),
		executionGroupsCommand(a),
		cancelExecutionCommand(a),
		resumeExecutionCommand(a))
}

// runFlags are those of each command that runs a workflow.
type runFlags struct {
	followFlags
	flags                        *pflag.FlagSet
	parameters                   []string
	allowCustom, force           bool
	retries                      int
	retryInterval, waitAfterFail float64
	deadline                     deadlineFlag
	digest                       string
}

func (f *runFlags) register(a *app, command *cobra.Command) {
	f.registerPatience(a, command)
	f.flags.StringArrayVarP(&f.parameters, "parameters", "p", nil,
		"the workflow's parameters, as `K=V`, JSON or a YAML file")
	f.flags.BoolVar(&f.allowCustom, "allow-custom-parameters", false,
		"accept parameters that the workflow does not declare")
	f.flags.BoolVarP(&f.force, "force", "f", false,
		"ignore the workflow's availability rules, and deployments that depend on this one")
}

func (f *runFlags) registerPatience(a *app, command *cobra.Command) {
	a.registerNetwork(command)
	f.followFlags.register(command)
	f.flags = command.Flags()
	f.deadline.register(f.flags)
	f.flags.IntVar(&f.retries, "task-retries", 0,
		"how often to retry an operation, or -1 for ever (default 60 under a daemon, else 5)")
	f.flags.Float64Var(&f.retryInterval, "task-retry-interval", 0,
		"`seconds` between retries (default: from 0.25 up to 15)")
	f.flags.Float64Var(&f.waitAfterFail, "wait-after-fail", 0,
		"`seconds` for which other branches go on after a failure (default 600)")
	f.flags.IntVar(&a.workers, "task-thread-pool-size", 0, "how many operations run at once, with no daemon (default 128)")
}

func (f *runFlags) request(deployment, workflow string) (client.NewExecution, error) {
	parameters, err := readParameters(f.parameters)
	return client.NewExecution{
		Deployment: deployment, Workflow: workflow, Parameters: parameters,
		AllowCustomParameters: client.Flag(f.allowCustom), Force: client.Flag(f.force), Patience: f.patience(),
		Digest: f.digest,
	}, err
}

func (f *runFlags) patience() client.Patience {
	return client.Patience{
		TaskRetries:       ifGiven(f.flags, "task-retries", f.retries),
		TaskRetryInterval: ifGiven(f.flags, "task-retry-interval", f.retryInterval),
		WaitAfterFail:     ifGiven(f.flags, "wait-after-fail", f.waitAfterFail),
		Deadline:          f.deadline.seconds,
	}
}

func ifGiven[T any](flags *pflag.FlagSet, name string, v T) *T {
	if !flags.Changed(name) {
		return nil
	}
	return &v
}

func startExecutionCommand(a *app) *cobra.Command {
	var flags runFlags
	var dryRun, queue bool
	var at string
	run := func(ctx context.Context, deployment string, args []string) error {
		request, err := flags.request(deployment, args[0])
		if err != nil {
			return err
		}
		if err := pinLocalTime(&at); err != nil {
			return err
		}
		request.DryRun, request.Queue, request.ScheduledTime = client.Flag(dryRun), client.Flag(queue), at
		if resumed, err := continueRepeated(ctx, a, request); err != nil {
			return err
		} else if resumed != nil {
			return followToResult(ctx, a, resumed, resumed.Events, flags.followFlags)
		}
		execution, err := a.api.StartExecution(ctx, request)
		switch {
		case err != nil:
			return err
		case execution.Status == client.Scheduled:
			return concludeScheduled(a, execution, execution.ID, execution.ScheduledFor)
		case dryRun:
			for _, warning := range execution.Warnings {
				a.warn("%s", warning)
			}
			return conclude(a, execution, "%s", describeGraph(execution.Graph)+describeDigest(execution.Digest))
		case execution.Status == client.Queued:
			a.tell("Execution %s is queued", execution.ID)
		}
		return followToResult(ctx, a, execution, 0, flags.followFlags)
	}
	command := a.within("start WORKFLOW", "Run a workflow and follow it", oneArgument, run)
	flags.register(a, command)
	registerDigest(command, &flags.digest)
	command.Flags().BoolVar(&dryRun, "dry-run", false, "print the workflow's graph and run nothing")
	command.Flags().BoolVar(&dryRun, "preview", false, "the same as --dry-run")
	command.Flags().StringVar(&at, "schedule", "", "run once at this `time`, such as \"18:30\" or \"+2h\", and not now")
	command.Flags().BoolVar(&queue, "queue", false, "if the deployment is busy, run when its turn comes")
	return command
}

func describeGraph(g *client.Graph) string {
	var text strings.Builder
	for _, step := range g.Steps {
		fmt.Fprintf(&text, "%4d  %s  (%s)", step.ID, step.Name, step.Function)
		if len(step.After) > 0 {
			fmt.Fprint(&text, "  after ", strings.Trim(fmt.Sprint(step.After), "[]"))
		}
		fmt.Fprintln(&text)
	}
	return text.String() + describeChanges(g.Changes) + "Preview: " + plural(len(g.Steps), "operation") +
		" would run. Nothing was changed."
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// followToResult prints the execution as it ended, also if it failed.
func followToResult(ctx context.Context, a *app, execution *client.Execution, offset int, flags followFlags) error {
	execution, err := follow(ctx, a, execution, offset, flags)
	if execution != nil && a.json {
		if err := printJSON(a, execution); err != nil {
			return err
		}
	}
	return err
}

func cancelExecutionCommand(a *app) *cobra.Command {
	var force, kill bool
	run := func(ctx context.Context, args []string) error {
		action := client.Cancel
		if force || kill {
			action = client.ForceCancel
		}
		execution, err := a.api.SteerExecution(ctx, args[0], action)
		if err == nil && a.inProcess() { // the manager lasts only as long as this command
			execution, err = a.api.Follow(ctx, execution.ID, execution.Events, func(*client.Execution, []client.Event) {})
		}
		if err != nil {
			return err
		}
		return conclude(a, execution, "Execution %s is %s", execution.ID, execution.Status)
	}
	command := a.online("cancel ID", "Start no more of an execution's operations", oneArgument, run)
	command.Flags().BoolVarP(&force, "force", "f", false, "stop the running operations too")
	command.Flags().BoolVarP(&kill, "kill", "k", false, "the same as --force")
	return command
}

func resumeExecutionCommand(a *app) *cobra.Command {
	var flags followFlags
	var deadline deadlineFlag
	run := func(ctx context.Context, args []string) error {
		execution, err := a.api.Steer(ctx, args[0], client.Steering{Action: client.Resume, Deadline: deadline.seconds})
		if err != nil {
			return err
		}
		return followToResult(ctx, a, execution, execution.Events, flags)
	}
	command := a.online("resume ID", "Continue a failed, cancelled or interrupted execution", oneArgument, run)
	flags.register(command)
	deadline.register(command.Flags())
	command.Flags().Bool("reset-operations", true, "operations that did not succeed always run again")
	return command
}
