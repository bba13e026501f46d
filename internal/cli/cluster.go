package cli

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/internal/daemon"
)

func (c *connection) registerStore(command *cobra.Command) {
	command.Flags().StringVar(&c.storeURL, "store", "",
		"the postgres:// `URL` of a cluster's database (default: a file in the data folder)")
}

func busConfigCommand(a *app) *cobra.Command {
	run := func(ctx context.Context, _ []string) error {
		config, err := a.managerConfig(slog.LevelWarn)
		if err != nil {
			return err
		}
		text, err := daemon.BrokerConfig(ctx, config)
		if err != nil {
			return err
		} else if a.json {
			return conclude(a, map[string]string{"config": text}, "")
		}
		_, err = fmt.Fprint(a.Out, text)
		return err
	}
	command := a.offline("bus-config", "Print the settings with which an external NATS server confines each agent",
		cobra.NoArgs, run)
	a.registerStore(command)
	return command
}
