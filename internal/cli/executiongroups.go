package cli

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

func executionGroupsCommand(a *app) *cobra.Command {
	details := getter(a, "execution group", (*client.Client).ExecutionGroup)
	details.Aliases = []string{"details"}
	sortInto := func(use, summary string, change func(group string) client.ExecutionGroupChange) *cobra.Command {
		return a.online(use, summary, cobra.ExactArgs(2), func(ctx context.Context, args []string) error {
			return changeExecutionGroup(ctx, a, args[0], change(args[1]))
		})
	}
	return group("groups", "Run a workflow on each deployment of a group", append(steeringCommands(a),
		startExecutionGroupCommand(a), executionGroupListing("execution groups", "").command(a), details,
		sortInto("set-success-group ID GROUP", "Have the members that succeed join a group",
			func(group string) client.ExecutionGroupChange {
				return client.ExecutionGroupChange{SuccessGroup: group}
			}),
		sortInto("set-failure-group ID GROUP", "Have the members that fail join a group",
			func(group string) client.ExecutionGroupChange {
				return client.ExecutionGroupChange{FailureGroup: group}
			}),
	)...)
}

// executionGroupListing lists those of one workflow, or with "" all.
func executionGroupListing(noun, workflow string) listing[client.ExecutionGroup] {
	return listing[client.ExecutionGroup]{
		noun: noun, sortBy: "created_at", filters: []filter{{"deployment_group_id", "deployment-group", "g"}},
		columns: "id deployment_group_id workflow_id status members created_at",
		fetch: func(c *client.Client, ctx context.Context, query url.Values) (*client.List[client.ExecutionGroup], error) {
			if workflow != "" {
				query.Set("workflow_id", workflow)
			}
			return c.ExecutionGroups(ctx, query)
		},
		row: func(g client.ExecutionGroup) []string {
			return []string{g.ID, g.Group, workOf(&g), standingOf(&g), describeCounts(g.Members), g.CreatedAt.String()}
		},
	}
}

// paceFlags say how fast a group goes and when it stops.
type paceFlags struct {
	command                  *cobra.Command
	concurrency, maxFailures int
}

func (f *paceFlags) register(command *cobra.Command, usualConcurrency, usualBound string) {
	f.command = command
	command.Flags().IntVar(&f.concurrency, "concurrency", 0,
		"the `number` of deployments that run at once (default: "+usualConcurrency+")")
	command.Flags().IntVar(&f.maxFailures, "max-failures", 0,
		"the `number` that may fail before no more are started, or -1 for any (default: "+usualBound+")")
}

func (f *paceFlags) pace() client.Pace {
	return client.Pace{
		Concurrency: ifGiven(f.command.Flags(), "concurrency", f.concurrency),
		MaxFailures: ifGiven(f.command.Flags(), "max-failures", f.maxFailures),
	}
}

func startExecutionGroupCommand(a *app) *cobra.Command {
	var flags runFlags
	var pace paceFlags
	var watch groupWatch
	var name string
	var preview bool
	run := func(ctx context.Context, args []string) error {
		e, err := flags.request("", args[0])
		if err != nil {
			return err
		}
		g, err := a.api.StartExecutionGroup(ctx, client.NewExecutionGroup{
			Group: name, Workflow: e.Workflow, Parameters: e.Parameters, AllowCustomParameters: e.AllowCustomParameters,
			Force: e.Force, Pace: pace.pace(), Patience: e.Patience, Preview: client.Flag(preview), Digest: e.Digest,
		})
		if err != nil {
			return err
		} else if preview {
			return concludeGroupPreview(a, g, "mend those that cannot run it")
		}
		watch.followFlags = flags.followFlags
		return watch.see(ctx, a, &g.ExecutionGroup, 0)
	}
	command := a.online("start WORKFLOW", "Run a workflow on each deployment of a group", oneArgument, run)
	flags.register(a, command)
	pace.register(command, "5", "any")
	watch.registerDetach(command)
	registerDigest(command, &flags.digest)
	command.Flags().BoolVar(&preview, "preview", false, "print what would change, and change nothing")
	command.Flags().StringVarP(&name, "deployment-group", "g", "", "the `group`")
	require(command, "deployment-group")
	return command
}

// steeringCommands are the same for a rollout and for any other execution group.
func steeringCommands(a *app) []*cobra.Command {
	setNumber := func(use, summary string, pace func(*int) client.Pace) *cobra.Command {
		return a.online(use, summary, cobra.ExactArgs(2), func(ctx context.Context, args []string) error {
			n, err := strconv.Atoi(args[1])
			if err != nil {
				return usagef("%q is no whole number", args[1])
			}
			return changeExecutionGroup(ctx, a, args[0], client.ExecutionGroupChange{Pace: pace(&n)})
		})
	}
	return []*cobra.Command{
		followGroupCommand(a), groupMembersCommand(a), resumeGroupCommand(a), cancelGroupCommand(a),
		a.online("stop ID", "Start no more deployments, and let the running ones finish", oneArgument,
			func(ctx context.Context, args []string) error { return stopGroup(ctx, a, args[0], client.Stop) }),
		setNumber("set-concurrency ID N", "Change how many deployments run at once. 0 pauses",
			func(n *int) client.Pace { return client.Pace{Concurrency: n} }),
	}
}

func changeExecutionGroup(ctx context.Context, a *app, id string, change client.ExecutionGroupChange) error {
	g, err := a.api.ChangeExecutionGroup(ctx, id, change)
	if err != nil {
		return err
	}
	return conclude(a, g, "Changed %s", nameOf(g))
}

func cancelGroupCommand(a *app) *cobra.Command {
	var force bool
	command := a.online("cancel ID", "Start no more deployments, and cancel the running ones", oneArgument,
		func(ctx context.Context, args []string) error {
			if force {
				return stopGroup(ctx, a, args[0], client.ForceCancel)
			}
			return stopGroup(ctx, a, args[0], client.Cancel)
		})
	command.Flags().BoolVarP(&force, "force", "f", false, "stop their running operations too")
	command.Flags().BoolVarP(&force, "kill", "k", false, "the same as --force")
	return command
}

func stopGroup(ctx context.Context, a *app, id string, action client.Action) error {
	g, err := a.api.SteerExecutionGroup(ctx, id, client.GroupSteering{Action: action})
	if err == nil && g.Members.Running > 0 {
		a.tell("Waiting for the %s still running: \"%s members %s --state running\" lists them",
			plural(g.Members.Running, "deployment"), commandsFor(g), id)
	}
	if err == nil {
		g, err = new(groupWatch).await(ctx, a, g, pastAllEvents)
	}
	if err != nil {
		return err
	}
	return conclude(a, g, "The %s has %s: %s", nameOf(g), standingOf(g), describeCounts(g.Members))
}

func resumeGroupCommand(a *app) *cobra.Command {
	var pace paceFlags
	var watch groupWatch
	steering := client.GroupSteering{Action: client.Resume}
	run := func(ctx context.Context, args []string) error {
		past, err := a.api.Events(ctx, url.Values{"execution_group_id": args, "_size": {"0"}})
		if err != nil {
			return err
		}
		steering.Pace = pace.pace()
		g, err := a.api.SteerExecutionGroup(ctx, args[0], steering)
		if err != nil {
			return err
		}
		return watch.see(ctx, a, g, past.Metadata.Pagination.Total)
	}
	command := a.online("resume ID", "Try the deployments that failed again, and go on with the rest", oneArgument, run)
	a.registerNetwork(command)
	pace.register(command, "as before", "as before")
	watch.register(command)
	watch.registerDetach(command)
	command.Flags().BoolVar((*bool)(&steering.SkipFailed), "skip-failed", false,
		"leave those that failed as they are, and count them no longer")
	return command
}

func groupMembersCommand(a *app) *cobra.Command {
	var state string
	table := listing[client.ExecutionGroupMember]{
		noun: "deployments", columns: "deployment_id state execution_id reason",
		row: func(m client.ExecutionGroupMember) []string {
			if m.Canary {
				m.Deployment += " (canary)"
			}
			return []string{m.Deployment, m.State, m.Execution, clip(m.Reason, 100)}
		},
	}
	run := func(ctx context.Context, args []string) error {
		page, err := a.api.ExecutionGroupMembers(ctx, args[0], url.Values{"state": {state}, "_get_all_results": {"true"}})
		if err != nil {
			return err
		}
		return table.print(a, page.Items, page.Metadata.Pagination.Total)
	}
	command := a.online("members ID", "List how each deployment has fared", oneArgument, run)
	command.Flags().StringVar(&state, "state", "",
		"keep those in this `state`: waiting, running, succeeded, failed, cancelled or skipped")
	return command
}

func isRollout(g *client.ExecutionGroup) bool { return g.Workflow == "update" }

func workOf(g *client.ExecutionGroup) string {
	if g.Reverts != "" {
		return "rollback"
	}
	return g.Workflow
}

func nameOf(g *client.ExecutionGroup) string {
	if isRollout(g) {
		return "rollout " + g.ID
	}
	return "execution group " + g.ID
}

func standingOf(g *client.ExecutionGroup) string {
	switch {
	case g.RevertedBy != "":
		return "see rollback " + g.RevertedBy
	case g.Status == client.Terminated:
		return "completed"
	case g.Status.Final() && g.Members.Waiting+g.Members.Cancelled > 0:
		return "stopped"
	case g.Status == client.Started && g.Concurrency == 0:
		return "paused"
	}
	return string(g.Status)
}

func describeCounts(c client.MemberCounts) string {
	text := fmt.Sprintf("%d of %d succeeded", c.Succeeded, c.Total)
	for i, count := range []int{c.Failed, c.Cancelled, c.Skipped, c.Running, c.Waiting} {
		if count > 0 {
			text += fmt.Sprintf(", %d %s", count, []string{"failed", "cancelled", "skipped", "running", "waiting"}[i])
		}
	}
	return text
}
