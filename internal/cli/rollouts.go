package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
)

func rolloutsCommand(a *app) *cobra.Command {
	return group("rollouts", "Update a group of deployments: canary first, and some at a time", append(steeringCommands(a),
		startRolloutCommand(a), rollBackRolloutCommand(a), executionGroupListing("rollouts", "update").command(a),
		getter(a, "rollout", (*client.Client).ExecutionGroup))...)
}

// rolloutFlags are those of a rollout and of its rollback.
type rolloutFlags struct {
	run      runFlags
	pace     paceFlags
	watch    groupWatch
	given    client.RolloutTerms
	canaries int
}

func (f *rolloutFlags) register(a *app, command *cobra.Command, usualCanaries string) {
	f.run.registerPatience(a, command)
	f.watch.registerDetach(command)
	registerDigest(command, &f.given.Digest)
	flags := command.Flags()
	flags.BoolVar((*bool)(&f.given.Preview), "preview", false, "print what would change, and change nothing")
	flags.IntVar(&f.canaries, "canaries", 0,
		"the `number` of deployments that must succeed before any other begins (default: "+usualCanaries+")")
	flags.StringArrayVar(&f.given.CanaryIDs, "canary", nil, "take the deployment with this `id` for a canary")
	flags.BoolVar((*bool)(&f.given.SkipUnfit), "skip-unfit", false,
		"leave out the deployments that cannot take the update")
}

func (f *rolloutFlags) terms() client.RolloutTerms {
	terms := f.given
	terms.Canaries = ifGiven(f.run.flags, "canaries", f.canaries)
	terms.Pace, terms.Patience = f.pace.pace(), f.run.patience()
	return terms
}

// see shows a rollout that has been previewed, or follows one that has begun.
func (f *rolloutFlags) see(ctx context.Context, a *app, r *client.Rollout, err error) error {
	if err != nil {
		return err
	}
	if f.given.Preview && f.given.SkipUnfit {
		return concludeGroupPreview(a, r, "")
	} else if f.given.Preview {
		return concludeGroupPreview(a, r, "mend those that cannot take the update, or leave them out with --skip-unfit")
	}
	warnOfRollout(a, r)
	a.tell("%s", describeRollout(r, a.verbosity > 0))
	f.watch.followFlags = f.run.followFlags
	return f.watch.see(ctx, a, &r.ExecutionGroup, 0)
}

func startRolloutCommand(a *app) *cobra.Command {
	var f rolloutFlags
	var r client.NewRollout
	var arguments []string
	var environments environmentFlag
	run := func(ctx context.Context, args []string) error {
		inputs, err := dsl.ParseArguments(arguments)
		if err == nil {
			r.Environments, err = environments.pack(ctx)
		}
		if err != nil {
			return err
		}
		r.Group, r.Inputs, r.TextInputs, r.RolloutTerms = args[0], inputs.Values, inputs.Text, f.terms()
		rollout, err := a.api.StartRollout(ctx, r)
		return f.see(ctx, a, rollout, err)
	}
	command := a.online("start GROUP", "Update each deployment of a group", oneArgument, run)
	f.register(a, command, "1")
	f.pace.register(command, "5", "0")
	environments.register(command)
	registerUpdateOptions(command, updateOptions{
		&r.ForceReinstall, &r.IgnoreFailure, &r.SkipInstall, &r.SkipUninstall, &r.SkipReinstall, &r.SkipDrift,
	})
	command.Flags().StringVarP(&r.Blueprint, "blueprint-id", "b", "", "the new blueprint's `id` (default: each one's own)")
	command.Flags().StringArrayVarP(&arguments, "inputs", "i", nil, "inputs to change, as `K=V`, JSON or a YAML file")
	command.Flags().StringArrayVar(&r.ResetInputs, "reset-input", nil, "return this `input` to its default")
	return command
}

func rollBackRolloutCommand(a *app) *cobra.Command {
	var f rolloutFlags
	run := func(ctx context.Context, args []string) error {
		rollout, err := a.api.RollBack(ctx, args[0], f.terms())
		return f.see(ctx, a, rollout, err)
	}
	command := a.online("rollback ID", "Return each deployment that a rollout touched to the revision it had",
		oneArgument, run)
	f.register(a, command, "0")
	f.pace.register(command, "the rollout's", "the rollout's, beside those that failed in it")
	return command
}
