package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// updating is one run of a command that changes a deployment.
type updating struct {
	*app
	run        runFlags
	request    client.NewUpdate
	checkDrift bool
}

func (u *updating) register(command *cobra.Command) {
	flags, r := command.Flags(), &u.request
	flags.BoolVar((*bool)(&r.Preview), "preview", false, "print what would change, and change nothing")
	registerDigest(command, &r.Digest)
	flags.BoolVar(&u.checkDrift, "check-drift", false, "first look for drift, so that it is repaired too")
	flags.StringArrayVarP(&r.Reinstall, "reinstall-list", "r", nil, "replace this `instance`, changed or not")
	registerUpdateOptions(command, updateOptions{
		&r.ForceReinstall, &r.IgnoreFailure, &r.SkipInstall, &r.SkipUninstall, &r.SkipReinstall, &r.SkipDrift,
	})
}

// updateOptions points to the fields that the request for an update and that for a rollout both have.
type updateOptions struct {
	ForceReinstall, IgnoreFailure, SkipInstall, SkipUninstall, SkipReinstall, SkipDrift *client.Flag
}

func registerUpdateOptions(command *cobra.Command, r updateOptions) {
	flags := command.Flags()
	flags.BoolVar((*bool)(r.ForceReinstall), "force-reinstall", false, "replace what would be updated in place")
	flags.BoolVar((*bool)(r.IgnoreFailure), "ignore-failure", false, "go on if an operation of an uninstall fails")
	flags.BoolVar((*bool)(r.SkipInstall), "skip-install", false, "store new instances, and do not install them")
	flags.BoolVar((*bool)(r.SkipUninstall), "skip-uninstall", false,
		"forget removed instances, and leave their resources")
	flags.BoolVar((*bool)(r.SkipReinstall), "skip-reinstall", false, "replace no instance because it has changed")
	flags.BoolVar((*bool)(r.SkipDrift), "skip-drift-check", false, "leave the drift that has been found")
	flags.Bool("skip-heal", true, "an update never heals")
}

func updateDeploymentCommand(a *app) *cobra.Command {
	u := &updating{app: a}
	var inputs []string
	var environments environmentFlag
	run := func(ctx context.Context, args []string) (err error) {
		if u.request.Environments, err = environments.pack(ctx); err != nil {
			return err
		}
		return u.update(ctx, args[0], inputs)
	}
	command := a.online("update ID", "Change a deployment's blueprint, inputs or environment with the least work",
		oneArgument, run)
	u.register(command)
	u.run.registerPatience(a, command)
	environments.register(command)
	flags := command.Flags()
	flags.StringVarP(&u.request.Blueprint, "blueprint-id", "b", "", "the new blueprint's `id` (default: the present one)")
	flags.StringArrayVarP(&inputs, "inputs", "i", nil, "inputs to change, as `K=V`, JSON or a YAML file")
	flags.StringArrayVar(&u.request.ResetInputs, "reset-input", nil, "return this `input` to its default")
	flags.StringVarP(&u.request.Workflow, "workflow-id", "w", "update", "no other `workflow` is supported")
	flags.BoolP("force", "f", false, "has no effect: an update that failed never blocks the next")
	return command
}

func rollbackCommand(a *app) *cobra.Command {
	u := &updating{app: a, request: client.NewUpdate{Rollback: true}}
	run := func(ctx context.Context, args []string) error {
		return u.update(ctx, args[0], nil)
	}
	command := a.online("rollback ID", "Return a deployment to an earlier revision", oneArgument, run)
	u.register(command)
	u.run.registerPatience(a, command)
	command.Flags().IntVar(&u.request.Revision, "revision", 0, "its `number` (default: the one before the last update)")
	return command
}

func applyCommand(a *app) *cobra.Command {
	in := &installation{app: a, workflow: "install"}
	u := &updating{app: a}
	var location string
	run := func(ctx context.Context, args []string) error {
		location = cmp.Or(cmp.Or(args...), location, defaultMainFile)
		s, err := in.source.locate(ctx, location)
		if err != nil {
			return err
		}
		id := cmp.Or(in.create.deployment, s.defaultID())
		switch existing, err := found(a.api.Deployment(ctx, id)); {
		case err != nil:
			return err
		case existing == nil && bool(u.request.Preview):
			return fmt.Errorf("deployment %q does not exist, so all of it would be installed: "+
				"\"cfy-go blueprints graph\" draws that", id)
		case existing == nil && u.request.Digest != "":
			return fmt.Errorf("deployment %q does not exist, so no preview of it has that digest", id)
		case existing == nil:
			in.create.deployment = id
			return in.install(ctx, []string{location})
		case in.create.visibility == "private" && existing.Visibility != "private":
			return fmt.Errorf("deployment %q exists already, and cannot be made private", id)
		}
		upload, err := a.pack(ctx, s)
		if err != nil {
			return err
		}
		u.run, u.request.Blueprint, u.request.Files = in.run, in.create.blueprint, &client.Files{Upload: upload}
		u.request.Install = true
		return u.update(ctx, id, in.create.inputs)
	}
	command := a.online("apply [PATH]", "Install a blueprint, or update its deployment if that exists",
		cobra.MaximumNArgs(1), run)
	u.register(command)
	in.source.register(command)
	in.create.register(command)
	in.run.registerPatience(a, command)
	command.Flags().StringVarP(&location, "blueprint-path", "p", "", "the same as `PATH` (default "+defaultMainFile+")")
	return command
}

func (u *updating) update(ctx context.Context, id string, arguments []string) error {
	inputs, err := dsl.ParseArguments(arguments)
	if err == nil && u.checkDrift {
		err = u.lookForDrift(ctx, id)
	}
	if err != nil {
		return err
	}
	u.request.Inputs, u.request.TextInputs, u.request.Patience = inputs.Values, inputs.Text, u.run.patience()
	update, err := u.api.StartUpdate(ctx, id, u.request)
	if err != nil {
		return err
	}
	return u.see(ctx, update, `Repeat the command to try again, or go back with "cfy-go deployments rollback `+id+`"`)
}

// see shows an update that has been previewed, or follows one that has begun.
func (u *updating) see(ctx context.Context, update *client.Update, advice string) error {
	for _, warning := range update.Warnings {
		u.warn("%s", warning)
	}
	if u.request.Preview {
		return conclude(u.app, update, "%s", describeUpdate(update)+describeDigest(update.Digest))
	}
	u.tell("%s", describeUpdate(update))
	ended, err := follow(ctx, u.app, &client.Execution{ID: update.Execution}, 0, u.run.followFlags)
	if err != nil {
		return withAdvice(ended, err, "%s", advice)
	}
	update.State = "successful"
	if update.Returns != 0 {
		return conclude(u.app, update, "Rolled deployment %s back to revision %d", update.Deployment, update.Returns)
	}
	return conclude(u.app, update, "Deployment %s is now up to date", update.Deployment)
}

func (u *updating) lookForDrift(ctx context.Context, id string) error {
	deployment, err := u.api.Deployment(ctx, id)
	if err != nil {
		return err
	}
	execution, err := u.api.StartExecution(ctx, client.NewExecution{
		Deployment:            id,
		Workflow:              planner.StandardName(declaredBy(deployment), "check_drift"),
		Parameters:            map[string]any{"report": false},
		AllowCustomParameters: true,
		Patience:              u.run.patience(),
	})
	if err == nil {
		_, err = follow(ctx, u.app, execution, 0, u.run.followFlags)
	}
	return err
}

func historyCommand(a *app) *cobra.Command {
	table := listing[client.Revision]{
		noun: "revisions", columns: "revision blueprint_id status execution_id created_at created_by",
		row: func(r client.Revision) []string {
			status := cmp.Or(string(r.Status), "created")
			if r.Status == client.Terminated {
				status = "completed"
			}
			return []string{fmt.Sprint(r.Number), r.Blueprint, status, r.Execution, r.CreatedAt.String(), r.CreatedBy}
		},
	}
	var id string
	run := func(ctx context.Context, args []string) error {
		if id = cmp.Or(cmp.Or(args...), id); id == "" {
			return usagef("name a deployment")
		}
		page, err := a.api.Revisions(ctx, id)
		if err != nil {
			return err
		}
		return table.print(a, page.Items, len(page.Items))
	}
	command := a.online("history ID", "List a deployment's revisions", cobra.MaximumNArgs(1), run)
	command.Flags().StringVarP(&id, "deployment-id", "d", "", "the same as `ID`")
	return command
}

func getUpdateCommand(a *app) *cobra.Command {
	run := func(ctx context.Context, args []string) error {
		update, err := a.api.Update(ctx, args[0])
		return show(a, update, err)
	}
	return a.online("get-update ID", "Show an update, by the id of its execution", oneArgument, run)
}
