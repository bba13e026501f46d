// Package workflow runs workflows durably.
//
// An operation's start is on disk before it begins. Its result, its runtime
// properties, its events and the start of what follows are one transaction. So
// a process that is killed at any moment loses nothing, and Recover continues
// each execution where it stood. An operation that was cut off runs again.
//
// Its Go names are not promised to users.
package workflow

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
)

// Config is what an Executor works with.
type Config struct {
	Store   *store.Store
	Plugins plugins.Set
	// Python runs the functions of uploaded plugins that Plugins lack, and API answers their
	// requests, whose contexts hold a Caller. Both are nil if there is no place for such plugins.
	Python *python.Runtime
	API    func(*http.Request) plugins.Response
	// Agents runs the operations of hosts. If it is nil, no host has an agent.
	Agents Agents
	// Signals is nil if nothing takes signals.
	Signals SignalListener
	// Local tells that the executor serves a single command and no daemon. It
	// then runs a host's operations itself if the host has no agent, and lets a
	// new execution displace one that an earlier command left unfinished.
	Local bool
	// OnRevision, if set, is part of the transaction in which an update gives a
	// deployment a new plan. It may change d, which is stored afterwards.
	OnRevision func(tx *store.Tx, d *store.Deployment, p *plan.Plan) error
	// OpenAddresses is the Open of each plugins.Confinement.
	OpenAddresses string
	// Workers is how many operations one execution runs at once.
	Workers int
	// Capacity is how many all executions run at once, or 0 for no limit. Like
	// Workers, it counts neither those that wait nor those on agents.
	Capacity int
	// MaxStackResources is how many instances a parent may bring a stack of Heat's API to, or 0 for any number.
	MaxStackResources int
	// Patrol is zero for DefaultPatrol.
	Patrol time.Duration
	// Observer may be nil.
	Observer Observer
	Logger   *slog.Logger
}

// Agents reaches the agents on hosts.
type Agents interface {
	// Has tells whether the host of call.Self has an agent.
	Has(ctx context.Context, call *plugins.Call) (bool, error)
	// Run runs call on that agent.
	Run(ctx context.Context, call *plugins.Call) (any, error)
	// InitScript is plugins.Engine's, for a host in call's deployment.
	InitScript(ctx context.Context, call *plugins.Call, host *plugins.Instance) (string, error)
}

// Executor runs the executions of one store.
type Executor struct {
	config Config
	// python is the plugin of Config.Python, or nil.
	python *plugins.Plugin
	// rehearses is set by ForRehearsal.
	rehearses bool
	// ctx ends when the executor closes.
	ctx    context.Context
	stop   context.CancelCauseFunc
	owners sync.WaitGroup
	// draining is closed when no more operations are to begin.
	draining chan struct{}
	// slots holds a token for each operation that counts against Capacity.
	slots     chan struct{}
	placement placement
	// opening has a burst of requests queue here, not for the CPUs ahead of all others.
	opening chan struct{}

	// admission makes storing an execution and owning it one step, so that an
	// execution with no owner is known to be interrupted.
	admission sync.RWMutex

	mu sync.Mutex // guards the fields below
	// owned holds, for each running execution, the way to make it look at its status.
	owned    map[store.ExecutionID]chan struct{}
	watchers map[store.ExecutionID]chan struct{}
}

// New returns an executor that runs nothing yet.
func New(config Config) *Executor {
	ctx, stop := context.WithCancelCause(context.Background())
	config.Patrol = cmp.Or(config.Patrol, DefaultPatrol)
	var packaged *plugins.Plugin
	if config.Python != nil {
		config.Plugins = slices.Concat(config.Plugins, plugins.Set{config.Python.Plugin()})
		packaged = &config.Plugins[len(config.Plugins)-1]
	}
	return &Executor{
		config:   config,
		python:   packaged,
		ctx:      ctx,
		stop:     stop,
		draining: make(chan struct{}),
		slots:    make(chan struct{}, cmp.Or(config.Capacity, math.MaxInt32)),
		opening:  make(chan struct{}, runtime.GOMAXPROCS(0)),
		owned:    map[store.ExecutionID]chan struct{}{},
		watchers: map[store.ExecutionID]chan struct{}{},
	}
}

// Recover continues every execution that an earlier process left unfinished.
// In a cluster it takes its share of them, from now on.
func (e *Executor) Recover(ctx context.Context) error {
	if cluster := e.config.Store.Cluster(); cluster != nil {
		e.owners.Go(func() { e.patroller().patrol(cluster) })
		return nil
	}
	assignments, err := store.Read(ctx, e.config.Store, func(v *store.View) ([]store.Assignment, error) {
		return v.Executions().Assignments()
	})
	for _, a := range assignments {
		e.Continue(a.Execution)
	}
	return err
}

// Drain begins no more operations, and waits for those that run, or for ctx.
// Each execution that comes to rest is left for another manager, or for Recover.
// It may be called once.
func (e *Executor) Drain(ctx context.Context) {
	if cluster := e.config.Store.Cluster(); cluster != nil {
		if err := cluster.Retire(ctx); err != nil {
			e.config.Logger.Warn("the other managers were not told of the stop", "error", err)
		}
	}
	close(e.draining)
	for e.Running() > 0 && ctx.Err() == nil {
		sleep(ctx, 10*time.Millisecond)
	}
}

func (e *Executor) drains() bool {
	select {
	case <-e.draining:
		return true
	default:
		return false
	}
}

// Running counts the executions that this executor runs.
func (e *Executor) Running() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.owned)
}

// Close stops all operations and waits for them. Their executions stay
// unfinished in the store, for Recover.
func (e *Executor) Close() {
	e.mu.Lock()
	e.stop(plugins.ErrShutdown)
	e.mu.Unlock()
	e.owners.Wait()
}

// Changed returns a channel that is closed when an unfinished execution next
// stores something, or nil if it is not running. Take it before reading, so
// that no change is missed.
func (e *Executor) Changed(id store.ExecutionID) <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, running := e.owned[id]; !running {
		return nil
	}
	if e.watchers[id] == nil {
		e.watchers[id] = make(chan struct{})
	}
	return e.watchers[id]
}

func (e *Executor) announce(id store.ExecutionID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if watcher := e.watchers[id]; watcher != nil {
		close(watcher)
		delete(e.watchers, id)
	}
}

// Continue takes up an execution that was started and has no owner.
func (e *Executor) Continue(id store.ExecutionID) {
	e.admission.Lock()
	defer e.admission.Unlock()
	if !e.driver().owns(id) {
		e.driver().own(id, nil)
	}
}

// driver keeps one goroutine for each execution that this manager owns.
type driver struct{ *Executor }

func (e *Executor) driver() driver { return driver{e} }

func (e driver) owns(id store.ExecutionID) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.owned[id] != nil
}

// own makes sure that an execution has an owner, and that the owner looks at
// its status. A run that is already prepared saves loading it.
func (e driver) own(id store.ExecutionID, prepared *run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return
	}
	if nudge := e.owned[id]; nudge != nil {
		select {
		case nudge <- struct{}{}:
		default:
		}
		return
	}
	if e.drains() {
		return
	}
	nudge := make(chan struct{}, 1)
	e.owned[id] = nudge
	e.owners.Go(func() {
		for again := true; again; again = !e.release(id, nudge) {
			e.drive(id, prepared, nudge)
			prepared = nil
		}
		e.announce(id)
	})
}

// release gives up an execution, unless it was resumed just as it ended.
func (e driver) release(id store.ExecutionID, nudge chan struct{}) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case <-nudge:
		return false
	default:
		delete(e.owned, id)
		return true
	}
}

// drive runs an execution to its end. When the store fails, all that is in
// memory is dropped and the execution goes on from its last commit.
func (e driver) drive(id store.ExecutionID, r *run, nudge chan struct{}) {
	var wasAway bool // an outage is logged once, not at each attempt
	var err error
	for {
		err = e.attempt(id, r, nudge, err)
		if err == nil || e.ctx.Err() != nil || e.drains() || errors.Is(err, store.ErrLeaseLost) ||
			errors.Is(err, store.ErrNotFound) {
			return
		}
		away := errors.Is(err, store.ErrUnavailable)
		if !away || !wasAway {
			e.config.Logger.Error("execution is held up", "execution", id, "error", err)
		}
		r, wasAway = nil, away
		if !sleep(e.ctx, storeRetry) {
			return
		}
	}
}

// attempt keeps a bug that one execution meets from ending all the others.
func (e driver) attempt(id store.ExecutionID, r *run, nudge chan struct{}, last error) (err error) {
	defer e.survive(&err)
	if r == nil {
		r, err = e.load(id)
	}
	if r != nil && errors.Is(last, errPanic) {
		r.doom(last)
	}
	if r != nil {
		err = r.execute(nudge)
	}
	return err
}

// find returns the plugin and the operation for a mapping, or nils.
func (e *Executor) find(p *plan.Plan, mapping plan.Operation) (*plugins.Plugin, plugins.Operation) {
	return e.config.Plugins.Find(p.Plugins[mapping.Plugin], mapping.Function)
}
