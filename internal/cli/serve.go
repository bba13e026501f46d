package cli

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/internal/daemon"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/manager/policy"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

func serveCommand(a *app) *cobra.Command {
	var endpoint daemon.Endpoint
	var limits manager.StackLimits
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
		config.Capacity, config.StopGrace, config.StackLimits = max(capacity, 0), stopGrace, limits
		operations.apply(a, &config)
		if err := team.apply(&config); err != nil {
			return err
		}
		return serveInTurn(ctx, config, endpoint)
	})
	command.Flags().StringVar(&endpoint.Listen, "listen", "127.0.0.1:8470",
		"the API's `HOST:PORT`; off loopback it is served with TLS")
	command.Flags().StringVar(&endpoint.Heat, "heat-listen", "",
		"a `HOST:PORT` for Heat's API, with TLS unless it is on loopback. OS_* or clouds.yaml name the service user")
	addStackFlags(command, &limits)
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

// servePatience is how long a daemon waits for a command that has taken the store before it.
const servePatience = 30 * time.Second

func serveInTurn(ctx context.Context, config daemon.Config, endpoint daemon.Endpoint) error {
	giveUp := time.Now().Add(servePatience)
	for tries := 0; ; tries++ {
		// Each try itself waits a moment for the lock.
		err := daemon.Serve(ctx, config, endpoint)
		if !errors.Is(err, bolt.ErrLocked) || ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
		if _, running := config.Dir.Daemon(); running {
			return err
		}
		if tries == 0 {
			config.Logger.Info("waiting for another command to let go of the store", "at_most", servePatience)
		}
	}
}

// adminTypes are those that Heat's default policy keeps for administrators.
var adminTypes = []string{
	"OS::Keystone::*", "OS::*::Quota", "OS::Nova::Flavor", "OS::Nova::HostAggregate", "OS::Cinder::*VolumeType",
	"OS::*::QoS*", "OS::Neutron::ProviderNet", "OS::Neutron::Segment", "OS::Octavia::Flavor*",
}

func addStackFlags(command *cobra.Command, limits *manager.StackLimits) {
	flags := command.Flags()
	flags.IntVar(&limits.Stacks, "heat-max-stacks", 512, "how many stacks a project may have, or 0 for any number")
	flags.IntVar(&limits.Resources, "heat-max-resources", 10_000,
		"how many resources a stack may have with all that is nested in it, or 0 for any number")
	flags.StringSliceVar(&limits.AdminTypes, "heat-admin-types", adminTypes,
		"patterns of the resource types that need the role admin, or \"\" to leave that to the cloud")
}
