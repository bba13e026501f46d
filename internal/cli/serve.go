package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/internal/daemon"
	"github.com/cfy-go/cfy-go/internal/manager/policy"
)

func serveCommand(a *app) *cobra.Command {
	var endpoint daemon.Endpoint
	var hostFailureAfter, stopGrace time.Duration
	var capacity int
	var team teamFlags
	var operations operationFlags
	command := a.offline("serve", "Run the daemon", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		config, err := a.managerConfig(slog.LevelInfo)
		if err != nil {
			return err
		}
		config.HostFailureAfter = hostFailureAfter
		if hostFailureAfter < time.Second {
			return usagef("--host-failure-after must be 1s or more")
		}
		config.Capacity, config.StopGrace = max(capacity, 0), stopGrace
		operations.apply(a, &config)
		if err := team.apply(&config); err != nil {
			return err
		}
		return daemon.Serve(ctx, config, endpoint)
	})
	command.Flags().StringVar(&endpoint.Listen, "listen", "127.0.0.1:8470",
		"the API's `HOST:PORT`; off loopback it is served with TLS")
	command.Flags().StringArrayVar(&endpoint.Names, "tls-name", nil,
		"a further `name` or address for the API's certificate")
	command.Flags().IntVar(&a.workers, "workers", daemon.DefaultWorkers, "how many operations one execution runs at once")
	command.Flags().DurationVar(&hostFailureAfter, "host-failure-after", policy.DefaultSilence,
		"the silence on which a host_failure policy fires")
	command.Flags().IntVar(&capacity, "capacity", daemon.DefaultCapacity, "how many operations all executions run at once")
	command.Flags().DurationVar(&stopGrace, "stop-grace", 20*time.Second,
		"how long running operations may take to end when the daemon stops")
	operations.register(command, &endpoint)
	a.registerStore(command)
	a.registerNetwork(command)
	team.register(command)
	return command
}
