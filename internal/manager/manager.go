// Package manager has a service for each subject: blueprints, deployments, executions and so on.
// Each protocol's adapter calls the same services, which hold to these rules:
//
//   - A method acts for an auth.Principal. It keeps to that tenant, to what that user may see, and to
//     what that role may do. What is kept from the user reads as if it were not there.
//   - What it returns may be shown to that user: secrets have been withheld.
//   - A refusal is an error to which fault.Of gives a kind, and has changed nothing.
package manager

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow"
)

// Config is what a Manager works with.
type Config struct {
	Store   *store.Store
	Plugins plugins.Set
	// Compiler holds the type library, the import map and the way to fetch.
	Compiler dsl.Options
	Hub      *hub.Hub
	// ListenForSignals makes the adapter of the service for signals. It is nil if none arrive.
	ListenForSignals func(*Signals) SignalListener
	// Local tells that the manager serves a single command. See workflow.Config.
	Local bool
	// Scratch is the folder that large uploads pass through, or "" for the temporary one.
	Scratch string
	// PythonDir is the folder of Python plugins, and PluginAPI answers their requests. With "" none can run.
	PythonDir string
	PluginAPI func(*http.Request) plugins.Response
	// Revoke ends a stack's grant.
	Revoke      func(context.Context, plugins.Grant) error
	StackLimits StackLimits
	// OpenAddresses is the Open of each plugins.Confinement.
	OpenAddresses string
	// Workers is how many operations one execution runs at once.
	Workers int
	// Capacity, Patrol and Observer are as in workflow.Config.
	Observer workflow.Observer
	Capacity int
	Patrol   time.Duration
	// HostFailureAfter is the silence on which host_failure fires, or 0 for a minute.
	HostFailureAfter time.Duration
	Logger           *slog.Logger
}

// Manager holds the services, and runs the work that they start. It is safe for concurrent use.
type Manager struct {
	Blueprints    *Blueprints
	Deployments   *Deployments
	Updates       *Updates
	Executions    *Executions
	Events        *Events
	Nodes         *Nodes
	Instances     *Instances
	Secrets       *Secrets
	Schedules     *Schedules
	Policies      *Policies
	Agents        *Agents
	Plugins       *Plugins
	PluginUpdates *PluginUpdates
	Orphans       *Orphans
	Stacks        *Stacks
	Takeovers     *Takeovers
	Software      *Software
	Hooks         *Hooks
	Snapshots     *Snapshots
	Exports       *Exports
	Estates       *Estates

	Sites                               *Sites
	BlueprintFilters, DeploymentFilters *Filters
	Dependencies                        *Dependencies
	Groups                              *Groups
	ExecutionGroups                     *ExecutionGroups
	Rollouts                            *Rollouts

	config    Config
	store     *store.Store
	python    *python.Runtime
	executor  *workflow.Executor
	listener  SignalListener
	scheduler *scheduler
	conductor *conductor

	automation     sync.WaitGroup
	stopAutomation context.CancelFunc
}

// New returns a manager that runs nothing yet.
func New(config Config) *Manager {
	m := &Manager{config: config, store: config.Store, stopAutomation: func() {}}
	signals := &Signals{store: config.Store, plugins: config.Plugins}
	if config.ListenForSignals != nil {
		m.listener = config.ListenForSignals(signals)
	}
	m.python = newPython(config)
	engine := workflow.Config{
		Python: m.python, API: config.PluginAPI, MaxStackResources: config.StackLimits.Resources,
		Store: config.Store, Agents: config.Hub, Signals: m.listener, OnRevision: linkProviders,
		Local: config.Local, Workers: config.Workers, Capacity: config.Capacity, Patrol: config.Patrol,
		OpenAddresses: config.OpenAddresses, Observer: config.Observer, Logger: config.Logger,
		Plugins: slices.Concat(config.Plugins, component.New(m.forComponent), plugins.Set{config.Hub.Plugin()}),
	}
	m.executor = workflow.New(engine)

	visible := records{config.Store, m.executor}
	sources := &compiler{records: visible, options: config.Compiler, scratch: config.Scratch, logger: config.Logger}
	m.Blueprints = &Blueprints{records: visible, compiler: sources}
	m.Deployments = &Deployments{
		records: visible, compiler: sources, hub: config.Hub, plugins: config.Plugins, logger: config.Logger,
		python: m.python, grants: grants{config.Revoke, config.Logger}, local: config.Local,
	}
	m.Executions = &Executions{records: visible, local: config.Local}
	m.Updates = &Updates{records: visible, compiler: sources, executions: m.Executions}
	m.Plugins = &Plugins{records: visible, builtIn: config.Plugins, scratch: config.Scratch, logger: config.Logger}
	m.PluginUpdates = &PluginUpdates{records: visible, updates: m.Updates}
	m.Estates = &Estates{
		records: visible, executions: m.Executions, config: config, engine: engine, turn: make(chan struct{}, 1),
	}
	m.Events = &Events{visible}
	m.Hooks = &Hooks{visible}
	m.Snapshots = &Snapshots{visible, m.Updates}
	m.Exports = &Exports{visible, sources}
	m.Nodes = &Nodes{visible}
	m.Instances = &Instances{visible}
	m.Secrets = &Secrets{visible}
	m.Schedules = &Schedules{visible}
	m.Policies = newPolicies(config, visible, m.Executions)
	m.Agents = &Agents{records: visible, hub: config.Hub}
	m.Stacks = &Stacks{
		records: visible, compiler: sources, deployments: m.Deployments, updates: m.Updates, executions: m.Executions,
		signals: signals, limits: config.StackLimits, grants: m.Deployments.grants,
	}
	m.Stacks.tender = &tender{stacks: m.Stacks, woken: make(chan struct{}, 1)}
	m.Takeovers = &Takeovers{visible, m.Stacks, config.Scratch}
	m.Software = &Software{visible}
	m.Orphans = &Orphans{executor: m.executor}
	m.scheduler = &scheduler{store: config.Store, executions: m.Executions, logger: config.Logger}
	signals.executions = m.Executions
	m.addFleets(visible)
	return m
}

func (m *Manager) addFleets(visible records) {
	m.Sites = &Sites{visible}
	m.BlueprintFilters, m.DeploymentFilters = newBlueprintFilters(visible), newDeploymentFilters(visible)
	m.Dependencies = &Dependencies{visible}
	m.Groups = &Groups{visible, m.Deployments}
	m.conductor = newConductor(visible, m.Executions, m.Updates, m.config.Logger)
	m.ExecutionGroups = &ExecutionGroups{visible, m.Executions, m.conductor}
	m.Rollouts = &Rollouts{visible, m.Updates, m.ExecutionGroups}
}

// Recover continues every execution that an earlier process left unfinished,
// and from then on runs policies, schedules and execution groups.
func (m *Manager) Recover(ctx context.Context) error {
	err := m.config.Hub.Resume(ctx)
	if m.listener != nil {
		err = errors.Join(err, m.listener.Resume(ctx))
	}
	if err != nil {
		return err
	}
	ctx, m.stopAutomation = context.WithCancel(ctx)
	m.automation.Go(func() { m.Policies.engine.Run(ctx) })
	m.automation.Go(func() { m.scheduler.run(ctx) })
	m.automation.Go(func() { m.Stacks.tender.run(ctx) })
	m.automation.Go(func() { m.conductor.patrol(ctx) })
	if m.python != nil {
		m.python.Recover()
	}
	return m.executor.Recover(ctx)
}

// Drain lets the running operations end, until ctx does, and begins no more.
func (m *Manager) Drain(ctx context.Context) {
	m.stopAutomation()
	m.conductor.close()
	m.executor.Drain(ctx)
}

// Spooled is archive.Spooled in the manager's own folder.
func (m *Manager) Spooled(fill func(io.Writer) error) (*archive.Spool, error) {
	return archive.Spooled(m.config.Scratch, fill)
}

// Running counts the executions that this manager runs.
func (m *Manager) Running() int { return m.executor.Running() }

// Trouble tells why the manager can start nothing, or is nil.
func (m *Manager) Trouble() error { return m.store.Trouble() }

// Close stops all operations. Their executions stay unfinished, for Recover.
func (m *Manager) Close() {
	m.stopAutomation()
	m.automation.Wait()
	m.conductor.close()
	m.executor.Close()
	if m.python != nil {
		m.python.Close()
	}
	if m.listener != nil {
		m.listener.Close()
	}
	m.config.Hub.Close()
}

// Validate is workflow.Validate with the plugins that a manager adds to set.
func Validate(p *plan.Plan, set plugins.Set) diag.List {
	return workflow.Validate(p, slices.Concat(set, component.New(nil), plugins.Set{new(hub.Hub).Plugin()}))
}
