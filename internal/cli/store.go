package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/internal/daemon"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

func storeCommand(a *app) *cobra.Command {
	check := upkeepCommand(a, "check", "Read each page and record of the store",
		func(ctx context.Context, config daemon.Config) error {
			contents, err := daemon.CheckStore(ctx, config)
			if err != nil {
				return err
			}
			return conclude(a, contents, "The store is sound (%s)", contents)
		})
	a.registerStore(check)
	compact := upkeepCommand(a, "compact", "Give the free space in the store's file back to the disk",
		func(ctx context.Context, config daemon.Config) error {
			before, err := config.Dir.StoreSize()
			if err != nil {
				return err
			}
			failure := config.Dir.Compact(ctx, config.KeyFile)
			after, err := config.Dir.StoreSize()
			if err := cmp.Or(failure, err); err != nil {
				return err
			}
			return conclude(a, map[string]int64{"bytes_before": before, "bytes": after}, "The store went from %d to %d bytes",
				before, after)
		})
	return group("store", "Check or compact the store of a manager that is stopped", check, compact)
}

func upkeepCommand(a *app, verb, summary string, run func(context.Context, daemon.Config) error) *cobra.Command {
	return a.offline(verb, summary, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		config, err := a.managerConfig(slog.LevelWarn)
		if err != nil {
			return err
		}
		if err := a.checkLocal(verb); err != nil {
			return err
		}
		if err = run(ctx, config); errors.Is(err, bolt.ErrLocked) {
			return fmt.Errorf("%w: stop the daemon first", err)
		}
		return err
	})
}
