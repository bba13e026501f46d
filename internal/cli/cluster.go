package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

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

func clusterCommand(a *app) *cobra.Command {
	run := func(ctx context.Context, _ []string) error {
		status, err := a.api.ClusterStatus(ctx)
		if err != nil {
			return err
		}
		if a.json {
			err = printJSON(a, status)
		} else {
			rows := [][]string{{"service", "status", "within"}}
			for _, name := range slices.Sorted(maps.Keys(status.Services)) {
				service := status.Services[name]
				within := strings.Join(slices.Sorted(maps.Keys(service.Nodes)), ", ")
				rows = append(rows, []string{name, service.Status, cmp.Or(within, "no manager")})
			}
			printTable(a.Out, rows)
		}
		if status.Status != "OK" {
			return errors.New("a service has failed: the manager's log has the reason")
		}
		return err
	}
	return group("cluster", "See how the managers stand",
		a.online("status", "Show the managers, their database and their bus", cobra.NoArgs, run))
}
