package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
)

func deploymentSnapshotsCommand(a *app) *cobra.Command {
	table := listing[client.DeploymentSnapshot]{
		noun: "snapshots", columns: "id name revision status created_at",
		row: func(s client.DeploymentSnapshot) []string {
			return []string{s.ID, s.Name, strconv.Itoa(s.Revision), s.Status, s.CreatedAt.String()}
		},
	}
	runList := func(ctx context.Context, args []string) error {
		snapshots, err := a.api.DeploymentSnapshots(ctx, args[0])
		if err != nil {
			return err
		}
		return table.print(a, snapshots.Items, len(snapshots.Items))
	}
	runGet := func(ctx context.Context, args []string) error {
		snapshot, err := findSnapshot(ctx, a, args[0], args[1])
		return show(a, snapshot, err)
	}
	return group("snapshots", "Save a template's deployment with its servers' and volumes' data, and return to that",
		createSnapshotCommand(a),
		a.online("list ID", "List a deployment's snapshots", oneArgument, runList),
		a.online("get ID SNAPSHOT", "Show a snapshot, by its id or its name", cobra.ExactArgs(2), runGet),
		restoreDeploymentCommand(a), deleteSnapshotCommand(a))
}

func findSnapshot(ctx context.Context, a *app, deployment, nameOrID string) (*client.DeploymentSnapshot, error) {
	snapshots, err := a.api.DeploymentSnapshots(ctx, deployment)
	if err != nil {
		return nil, err
	}
	matches := slices.DeleteFunc(snapshots.Items, func(s client.DeploymentSnapshot) bool {
		return s.ID != nameOrID && (s.Name != nameOrID || s.Name == "")
	})
	if len(matches) == 0 {
		return nil, fmt.Errorf("deployment %q has no snapshot %q", deployment, nameOrID)
	} else if len(matches) > 1 {
		return nil, fmt.Errorf("%d snapshots are named %q: give the id of one", len(matches), nameOrID)
	}
	return &matches[0], nil
}

// runToEnd continues the same workflow if it was interrupted.
func runToEnd(ctx context.Context, a *app, flags *runFlags, request client.NewExecution) (*client.Execution, error) {
	request.Patience = flags.patience()
	execution, err := continueRepeated(ctx, a, request)
	if execution == nil && err == nil {
		execution, err = a.api.StartExecution(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	return follow(ctx, a, execution, 0, flags.followFlags)
}

func createSnapshotCommand(a *app) *cobra.Command {
	var flags runFlags
	run := func(ctx context.Context, args []string) error {
		execution, err := runToEnd(ctx, a, &flags, client.NewExecution{
			Deployment: args[0], Workflow: "snapshot", Parameters: value.Map{"name": cmp.Or(args[1:]...)},
		})
		if err != nil {
			return withAdvice(execution, err, `"cfy-go deployments snapshots delete" removes what it has made`)
		}
		snapshot, err := findSnapshot(ctx, a, args[0], execution.ID)
		if err != nil {
			return err
		}
		return conclude(a, snapshot, "Made snapshot %s", snapshot.ID)
	}
	command := a.online("create ID [NAME]", "Make a snapshot", cobra.RangeArgs(1, 2), run)
	flags.registerPatience(a, command)
	return command
}

func deleteSnapshotCommand(a *app) *cobra.Command {
	var flags runFlags
	run := func(ctx context.Context, args []string) error {
		snapshot, err := findSnapshot(ctx, a, args[0], args[1])
		if err != nil {
			return err
		}
		_, err = runToEnd(ctx, a, &flags, client.NewExecution{
			Deployment: args[0], Workflow: "delete_snapshot", Parameters: value.Map{"snapshot_id": snapshot.ID},
		})
		if err != nil {
			return err
		}
		return conclude(a, snapshot, "Deleted snapshot %s", snapshot.ID)
	}
	command := a.online("delete ID SNAPSHOT", "Delete a snapshot, with its images and backups", cobra.ExactArgs(2), run)
	flags.registerPatience(a, command)
	return command
}

func restoreDeploymentCommand(a *app) *cobra.Command {
	u := &updating{app: a}
	run := func(ctx context.Context, args []string) error {
		snapshot, err := findSnapshot(ctx, a, args[0], args[1])
		if err != nil {
			return err
		}
		update, err := a.api.RestoreDeployment(ctx, args[0], client.NewRestore{
			Snapshot: snapshot.ID, Preview: u.request.Preview, Digest: u.request.Digest, Patience: u.run.patience(),
		})
		if err != nil {
			return err
		}
		return u.see(ctx, update, "Repeat the command to try again")
	}
	command := a.online("restore ID SNAPSHOT", "Return a deployment to a snapshot's revision and data",
		cobra.ExactArgs(2), run)
	command.Flags().BoolVar((*bool)(&u.request.Preview), "preview", false, "print what would change, and change nothing")
	registerDigest(command, &u.request.Digest)
	u.run.registerPatience(a, command)
	return command
}
