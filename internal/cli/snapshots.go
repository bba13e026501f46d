package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/internal/daemon"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/snapshot"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

func snapshotsCommand(a *app) *cobra.Command {
	create := a.offline("create FILE", "Write all that a manager knows, still encrypted, to a new file or to -",
		oneArgument, a.bind(createSnapshot))
	runCheck := func(ctx context.Context, args []string) error {
		return readSnapshot(a, args[0], "Sound", func(config daemon.Config, from io.Reader) (daemon.Checked, error) {
			return daemon.CheckSnapshot(ctx, config, from)
		})
	}
	check := a.offline("check FILE", "Check that a snapshot can be restored with the key", oneArgument, runCheck)
	var force bool
	runRestore := func(ctx context.Context, args []string) error {
		if err := a.checkLocal("restore"); err != nil {
			return err
		}
		return readSnapshot(a, args[0], "Restored", func(config daemon.Config, from io.Reader) (daemon.Checked, error) {
			checked, err := daemon.Restore(ctx, config, from, force)
			if errors.Is(err, store.ErrOccupied) {
				err = fmt.Errorf("%w: --force replaces it", err)
			} else if err == nil {
				a.tellOfReplacement(config, checked.Replacement)
			}
			return checked, err
		})
	}
	restore := a.offline("restore FILE", "Check a snapshot, and make it the store of a manager that is stopped",
		oneArgument, runRestore)
	restore.Flags().BoolVarP(&force, "force", "f", false,
		"replace the store that is there, and keep that in the data folder")
	a.registerStore(create)
	a.registerStore(restore)
	return group("snapshots", "Back up and restore a manager", create, check, restore, storedSnapshotsCommand(a))
}

func (c *console) tellOfReplacement(config daemon.Config, r *datadir.Replacement) {
	if r.Kept != "" {
		c.tell("The store that was there is kept as %s", r.Kept)
	}
	if r.Unread != "" {
		c.warn("the replaced store cannot be read (%s): revoke again what was revoked after the snapshot, "+
			"and abandon again what was abandoned", r.Unread)
	}
	if u := r.Upheld; u.Users+u.Tokens+u.Agents+u.SignalURLs > 0 {
		c.tell("What it had revoked stays so (users: %d, tokens: %d, agents: %d, signal URLs: %d)",
			u.Users, u.Tokens, u.Agents, u.SignalURLs)
	}
	if r.Upheld.UserGroups > 0 {
		c.tell("What it had taken from user groups stays so (groups: %d)", r.Upheld.UserGroups)
	}
	if r.Upheld.Abandoned > 0 {
		c.tell("What it had abandoned stays so (deployments: %d)", r.Upheld.Abandoned)
	}
	if r.Upheld.Key {
		c.tell("The snapshot's key has been rotated since, so the store is sealed under the key in %s", r.KeyFile)
	}
	own := config.Dir.Path(datadir.KeyFile)
	usual, _ := os.ReadFile(own) // one that is missing differs too
	if given, err := os.ReadFile(r.KeyFile); err == nil && !bytes.Equal(given, usual) {
		c.warn("the restored store needs the same key: give \"--key-file %s\" to serve and to each command "+
			"without a daemon, "+
			"or copy that file to %s", r.KeyFile, own)
	}
}

// checkLocal keeps a command that acts on files from being taken for one that acts on a remote manager.
func (c *connection) checkLocal(verb string) error {
	remote, err := c.remote()
	if remote != nil {
		return usagef("%s works on a manager's own machine, and not through %s: name its folder with --data-dir",
			verb, remote.URL)
	}
	return err
}

func readSnapshot(a *app, name, verdict string, use func(daemon.Config, io.Reader) (daemon.Checked, error)) error {
	config, err := a.managerConfig(slog.LevelWarn)
	if err != nil {
		return err
	}
	from := a.In
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		from = file
	}
	checked, err := use(config, from)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return conclude(a, checked, "%s: the snapshot of %s (%s)",
		verdict, checked.CreatedAt.Format(time.RFC3339), checked.Contents)
}

func createSnapshot(ctx context.Context, a *app, args []string) error {
	name := args[0]
	if name == "-" {
		if a.json || isTerminal(a.Out) {
			return usagef("a snapshot is binary: name a file, or redirect standard output and leave out --json")
		}
		return a.takeSnapshot(ctx, a.Out)
	}
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s exists, and a snapshot replaces no file", name)
	}
	if err := datadir.CreateFile(name, func(to io.Writer) error { return a.takeSnapshot(ctx, to) }); err != nil {
		return err
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	return conclude(a, written{name, info.Size()}, "Wrote %s (%d bytes). A restore also needs the manager's key file.",
		name, info.Size())
}

type written struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
}

func (c *connection) takeSnapshot(ctx context.Context, to io.Writer) error {
	config, err := c.managerConfig(slog.LevelWarn)
	if err != nil {
		return err
	} else if c.storeURL != "" {
		return daemon.Snapshot(ctx, config, to)
	}
	remote, err := c.remote()
	if _, running := config.Dir.Daemon(); err == nil && remote == nil && !running {
		if err = daemon.Snapshot(ctx, config, to); !errors.Is(err, bolt.ErrLocked) {
			return err
		}
		err = nil // whoever has it may be a daemon that is starting, or a command that will soon end
	}
	if err == nil {
		err = c.connect(ctx)
	}
	if err != nil {
		return err
	}
	from, err := c.api.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	_, err = snapshot.Copy(to, from)
	return err
}
