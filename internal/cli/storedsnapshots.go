package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/snapshot"
)

// storedSnapshotsCommand has what Cloudify's "snapshots" has. Ours deals in files.
func storedSnapshotsCommand(a *app) *cobra.Command {
	list := listing[client.StoredSnapshot]{
		noun: "snapshots", sortBy: "created_at", fetch: (*client.Client).StoredSnapshots,
		columns: "id created_at bytes status error",
		row: func(s client.StoredSnapshot) []string {
			return []string{s.ID, s.CreatedAt.String(), strconv.FormatInt(s.Size, 10), s.Status, s.Error}
		},
	}
	return group("stored", "Keep snapshots in the manager's own folder",
		a.online("create ID", "Take a snapshot, and keep it there", oneArgument, a.bind(storeSnapshot)),
		list.command(a),
		downloadSnapshotCommand(a),
		a.online("upload FILE ID", "Put a snapshot there", cobra.ExactArgs(2), a.bind(uploadSnapshot)),
		restoreStoredCommand(a),
		a.online("status", "Tell when the store was last restored", cobra.NoArgs, a.bind(showRestoreStatus)),
		deleter(a, "snapshot", "", unforced((*client.Client).DeleteSnapshot)))
}

func storeSnapshot(ctx context.Context, a *app, args []string) error {
	stored, err := a.api.StoreSnapshot(ctx, args[0])
	if err != nil {
		return err
	}
	return conclude(a, stored, "Stored snapshot %s (%d bytes)", stored.ID, stored.Size)
}

func uploadSnapshot(ctx context.Context, a *app, args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	stored, err := a.api.UploadSnapshot(ctx, args[1], file)
	if err != nil {
		return err
	}
	return conclude(a, stored, "Stored snapshot %s (%d bytes)", stored.ID, stored.Size)
}

func downloadSnapshotCommand(a *app) *cobra.Command {
	var output string
	run := func(ctx context.Context, args []string) error {
		from, err := a.api.OpenSnapshot(ctx, args[0])
		if err != nil {
			return err
		}
		defer from.Close()
		return saveDownload(a, cmp.Or(output, args[0]+".snapshot"), func(to io.Writer) error {
			_, err := snapshot.Copy(to, from)
			return err
		})
	}
	command := a.online("download ID", "Save one to a new file", oneArgument, run)
	command.Flags().StringVarP(&output, "output-path", "o", "", "the `file` to make (default ID.snapshot)")
	return command
}

func restoreStoredCommand(a *app) *cobra.Command {
	var force bool
	run := func(ctx context.Context, args []string) error {
		if err := a.api.RestoreSnapshot(ctx, args[0], client.SnapshotRestore{Force: client.Flag(force)}); err != nil {
			return err
		}
		return conclude(a, map[string]string{"id": args[0]},
			"Snapshot %s is sound. The daemon now restores it, and then serves again: see \"snapshots stored status\"", args[0])
	}
	command := a.online("restore ID", "Have a daemon stop, restore one, and serve again", oneArgument, run)
	command.Flags().BoolVarP(&force, "force", "f", false, "replace a store that is not empty, and keep that in the folder")
	return command
}

func showRestoreStatus(ctx context.Context, a *app, _ []string) error {
	switch status, err := a.api.RestoreStatus(ctx); {
	case err != nil:
		return err
	case status.Error != "":
		return conclude(a, status, "The last restore failed: %s", status.Error)
	case status.RestoredAt.IsZero():
		return conclude(a, status, "The store has never been restored")
	default:
		return conclude(a, status, "The store was restored at %s", status.RestoredAt)
	}
}
