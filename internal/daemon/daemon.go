// Package daemon puts a manager together on a data folder, and serves it to the
// network or to its own process.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/api/cloudify"
	"github.com/cfy-go/cfy-go/internal/api/sdk"
	"github.com/cfy-go/cfy-go/internal/api/signals"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/manager/retention"
	"github.com/cfy-go/cfy-go/internal/metrics"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/keystone"
)

// DefaultWorkers is how many operations one execution runs at once.
const DefaultWorkers = 128

// DefaultCapacity is how many operations a daemon runs at once.
const DefaultCapacity = 2048

// Config is what a manager is made of.
type Config struct {
	Dir datadir.Dir
	// StoreURL is a cluster's database, or "" for the store in Dir.
	StoreURL string
	// KeyFile is "" for the key in Dir.
	KeyFile  string
	Plugins  plugins.Set
	Compiler dsl.Options
	Agents   hub.Network
	Signals  signals.Config
	Workers  int
	// Capacity is as in workflow.Config.
	Capacity int
	// StopGrace is how long a daemon that stops waits for running operations.
	StopGrace time.Duration
	Retention retention.Policy
	// StackLimits is as in manager.Config.
	StackLimits manager.StackLimits
	// OIDC is nil if there is no identity provider.
	OIDC *auth.OIDC
	// OpenAddresses and HostFailureAfter are as in manager.Config.
	OpenAddresses    string
	HostFailureAfter time.Duration
	Version          string
	Logger           *slog.Logger

	servesHeat bool
	// failedRestore tells why the restore failed that the daemon last stopped for, or is nil.
	failedRestore error
}

// parts is a running manager with all that it owns.
type parts struct {
	store *store.Store
	// name is the manager's in its cluster, or "".
	name     string
	auth     *auth.Service
	manager  *manager.Manager
	metrics  *metrics.Metrics
	keystone *keystone.Client
	stored   *snapshotFolder
	server   *http.Server
}

// assemble makes a manager for one command if local, and else for a daemon.
func assemble(ctx context.Context, config Config, local bool) (*parts, error) {
	s, name, err := config.openStore(ctx, false)
	if err != nil {
		return nil, err
	}
	agents, measures := newHub(context.WithoutCancel(ctx), config, s, name), metrics.New(config.Version)
	if err := errors.Join(agents.KeepAdvertised(ctx), clearUploads(ctx, s, time.Now())); err != nil {
		config.Logger.Warn("the store takes no writes", "error", err)
	}
	s.Observe(measures.Committed)
	config.Signals.Always = s.Cluster() != nil
	identity := new(keystone.Client)
	var forPlugins *sdk.API // it stands in front of the API, which needs the manager
	m := manager.New(manager.Config{
		Revoke: identity.Revoke, StackLimits: config.StackLimits,
		PythonDir: config.Dir.Path("python"),
		PluginAPI: func(r *http.Request) plugins.Response { return forPlugins.Serve(r) },
		Store:     s,
		Plugins:   config.Plugins,
		Compiler:  config.Compiler,
		Local:     local,
		Workers:   config.Workers,
		Logger:    config.Logger,
		Hub:       agents,
		Observer:  measures,
		Capacity:  config.Capacity,
		ListenForSignals: func(service *manager.Signals) manager.SignalListener {
			return signals.New(config.Signals, service, agents, config.Logger)
		},
		OpenAddresses: config.OpenAddresses, HostFailureAfter: config.HostFailureAfter, Scratch: string(config.Dir),
	})
	p := &parts{store: s, name: name, auth: auth.New(s), manager: m, metrics: measures, keystone: identity}
	p.stored = &snapshotFolder{config: config, store: s}
	p.addGauges(config, agents)
	var forStacks *keystone.Client
	if config.servesHeat {
		forStacks = identity
	}
	p.server = &http.Server{
		Handler: cloudify.Handler(cloudify.Config{
			Manager: m, Auth: p.auth, OIDC: config.OIDC, Trusted: local, Version: config.Version, Logger: config.Logger,
			Keystone:   forStacks,
			Operations: &cloudify.Operations{Metrics: measures, Snapshot: p.snapshots(config), SnapshotFolder: p.stored},
		}),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(config.Logger.Handler(), slog.LevelWarn),
	}
	forPlugins = sdk.New(p.server.Handler, p.auth.SignIn)
	return p, nil
}

// close needs no grace for requests: each change is one transaction.
func (p *parts) close() error {
	err := p.server.Close()
	p.manager.Close()
	return errors.Join(err, p.store.Close())
}
