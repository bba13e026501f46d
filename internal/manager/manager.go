// Package manager is what the API does: it keeps blueprints, deployments and
// secrets, and has the executor run workflows on them. A request that it
// refuses changes nothing.
package manager

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/manager/policy"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
)

// The tenant and the user that each manager has.
const (
	DefaultTenant = store.DefaultTenant
	Admin         = store.Admin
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

// Manager is safe for concurrent use.
type Manager struct {
	config   Config
	store    *store.Store
	executor *workflow.Executor
	listener SignalListener
	policies *policy.Engine
	// unpacking has a channel of turns for each tenant.
	unpacking sync.Map
	parsed    parsedBlueprints

	automation     sync.WaitGroup
	stopAutomation context.CancelFunc
}

// New returns a manager that runs nothing yet.
func New(config Config) *Manager {
	m := &Manager{config: config, store: config.Store, stopAutomation: func() {}}
	m.policies = m.newPolicyEngine()
	if config.ListenForSignals != nil {
		m.listener = config.ListenForSignals(&Signals{config.Store, config.Plugins, m})
	}
	m.executor = workflow.New(workflow.Config{
		Store: config.Store, Agents: config.Hub, Signals: m.listener, OnRevision: m.linkProviders, Local: config.Local, Workers: config.Workers, Logger: config.Logger,
		Capacity: config.Capacity, Patrol: config.Patrol, OpenAddresses: config.OpenAddresses, Observer: config.Observer,
		Plugins: slices.Concat(config.Plugins, component.New(m.forComponent), plugins.Set{config.Hub.Plugin()}),
	})
	return m
}

// Recover continues every execution that an earlier process left unfinished,
// and from then on runs policies and schedules.
func (m *Manager) Recover(ctx context.Context) error {
	err := m.config.Hub.Resume(ctx)
	if m.listener != nil {
		err = errors.Join(err, m.listener.Resume(ctx))
	}
	if err != nil {
		return err
	}
	ctx, m.stopAutomation = context.WithCancel(ctx)
	m.automation.Go(func() { m.policies.Run(ctx) })
	m.automation.Go(func() { m.runSchedules(ctx) })
	return m.executor.Recover(ctx)
}

// Drain lets the running operations end, until ctx does, and begins no more.
func (m *Manager) Drain(ctx context.Context) {
	m.stopAutomation()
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
	m.executor.Close()
	if m.listener != nil {
		m.listener.Close()
	}
	m.config.Hub.Close()
}

var validID = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,255}$`)

func checkID(noun, id string) error {
	if !validID.MatchString(id) {
		return fault.New(fault.Invalid,
			"%q cannot name a %s: use up to 256 letters a to z, digits and \"_\", and after the first also \"-\" and \".\"", id, noun)
	}
	return nil
}

// optional turns a record that is not there into nil.
func optional[T any](record *T, err error) (*T, error) {
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return record, err
}

func mapSlice[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// labelSet holds the values of each key, which is in lower case.
type labelSet map[string][]string

func (s labelSet) add(key string, values ...string) {
	key = strings.ToLower(key)
	s[key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s[key], values))))
}

func newLabelSet(declared map[string][]string) labelSet {
	s := labelSet{}
	for key, values := range declared {
		s.add(key, values...)
	}
	return s
}

func (s labelSet) list() []client.Label {
	labels := []client.Label{}
	for _, key := range slices.Sorted(maps.Keys(s)) {
		for _, text := range s[key] {
			labels = append(labels, client.Label{Key: key, Value: text})
		}
	}
	return labels
}

// Validate is workflow.Validate with the plugins that a manager adds to set.
func Validate(p *plan.Plan, set plugins.Set) diag.List {
	return workflow.Validate(p, slices.Concat(set, component.New(nil), plugins.Set{new(hub.Hub).Plugin()}))
}
