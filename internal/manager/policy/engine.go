package policy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins/diamond"
)

const (
	// DefaultSilence is how long an instance is silent before it has failed.
	DefaultSilence = time.Minute
	round          = 500 * time.Millisecond
	// recheck is how often an idle deployment is looked at. What is judged on an
	// outdated snapshot starts nothing, as its claim fails.
	recheck = 5 * time.Second
)

// Config is what an Engine works with.
type Config struct {
	Store *store.Store
	// Start admits an execution if claim succeeds in the same transaction.
	Start func(ctx context.Context, d *store.Deployment, action store.PolicyAction,
		claim func(*store.Tx, *store.Execution) error) error
	// Hearing tells whether agents' reports can arrive.
	Hearing func() bool
	// Silence is zero for DefaultSilence.
	Silence time.Duration
	Logger  *slog.Logger
}

// Engine is safe for concurrent use.
type Engine struct {
	config Config

	mu      sync.Mutex // guards watches and all in them, and is never held across the store
	watches map[store.DeploymentKey]*entry
}

type entry struct {
	watch
	// idle tells that the snapshot was current, and no execution ran, when checked.
	idle    bool
	checked time.Time
	// acting tells that an execution is being admitted.
	acting bool
}

// New returns an engine that does nothing before Run.
func New(config Config) *Engine {
	config.Silence = cmp.Or(config.Silence, DefaultSilence)
	return &Engine{config: config, watches: map[store.DeploymentKey]*entry{}}
}

// Observe takes a sign of life from a host, with any samples that came along.
func (e *Engine) Observe(deployment store.DeploymentKey, host plan.InstanceID, samples []diamond.Sample) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if w := e.watches[deployment]; w != nil {
		w.observe(host, samples, time.Now())
	} else if len(samples) > 0 {
		e.add(deployment)
	}
}

func (e *Engine) add(deployment store.DeploymentKey) {
	if e.watches[deployment] == nil {
		e.watches[deployment] = &entry{watch: watch{limit: e.config.Silence}}
	}
}

// Run evaluates policies until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	var acting sync.WaitGroup
	defer acting.Wait()
	recalled, last := false, time.Now()
	var wasAway bool // an outage is logged once, not in each round
	for ticks := time.Tick(round); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		var err error
		if !recalled {
			err = e.recall(ctx)
			recalled = err == nil
		}
		e.mu.Lock()
		watches := maps.Clone(e.watches)
		e.mu.Unlock()
		for key, w := range watches {
			err = errors.Join(err, e.refresh(ctx, key, w), e.remember(ctx, w))
		}
		away := errors.Is(err, store.ErrUnavailable)
		if err != nil && (!away || !wasAway) && ctx.Err() == nil {
			e.config.Logger.Error("policies are held up by the store", "error", err)
		}
		wasAway = away
		now := time.Now()
		// The wall clock goes on while this machine is suspended.
		e.judge(ctx, &acting, now, now.Round(0).Sub(last.Round(0)) > max(e.config.Silence/2, 4*round))
		last = now
	}
}

// recall takes up the deployments whose hosts may never report again.
func (e *Engine) recall(ctx context.Context) error {
	memories, err := store.Read(ctx, e.config.Store, func(v *store.View) ([]*store.PolicyMemory, error) {
		return v.Policies().Memories()
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, memory := range memories {
		e.add(memory.Deployment)
	}
	return err
}

func readSnapshot(v *store.View, record *store.Deployment) (*snapshot, error) {
	p, err := v.Deployments().Plan(record.DeploymentKey)
	if err != nil {
		return nil, err
	}
	s := &snapshot{record: record, policies: Read(p)}
	if s.memory, err = v.Policies().Memory(record.DeploymentKey); err == nil && len(s.policies) > 0 {
		s.instances, err = v.Instances().List(record.DeploymentKey)
	}
	return s, err
}

// refresh reads a deployment again after each execution. Only Run's goroutine
// sets a snapshot, so it may read it without the lock.
func (e *Engine) refresh(ctx context.Context, key store.DeploymentKey, w *entry) error {
	e.mu.Lock()
	recent := w.idle && time.Since(w.checked) < recheck
	e.mu.Unlock()
	if recent {
		return nil
	}
	var record *store.Deployment
	s, err := store.Read(ctx, e.config.Store, func(v *store.View) (_ *snapshot, err error) {
		if record, err = v.Deployments().Get(key); err != nil || record.Busy() || w.current(record) {
			return nil, err
		}
		return readSnapshot(v, record)
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	w.idle, w.checked = err == nil && !record.Busy(), time.Now()
	if errors.Is(err, store.ErrNotFound) {
		delete(e.watches, key)
		err = nil
	} else if w.idle && s != nil {
		w.load(s, time.Now())
	}
	return err
}

// remember stores which instances have been seen, if that has changed.
func (e *Engine) remember(ctx context.Context, w *entry) error {
	e.mu.Lock()
	seen := w.seen()
	unsaved := w.idle && !maps.EqualFunc(seen, w.memory.Seen, slices.Equal)
	e.mu.Unlock()
	if !unsaved {
		return nil
	}
	return e.amend(ctx, w.snapshot, func(memory *store.PolicyMemory) { memory.Seen = seen })
}

func (e *Engine) judge(ctx context.Context, acting *sync.WaitGroup, now time.Time, paused bool) {
	var deaf string
	if paused || !e.config.Hearing() {
		deaf = "the manager cannot hear the bus"
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	var fleet census
	own := make(map[*entry]census, len(e.watches))
	for _, w := range e.watches {
		own[w] = w.census(now)
		fleet = census{fleet.hosts + own[w].hosts, fleet.quiet + own[w].quiet}
	}
	for key, w := range e.watches {
		outage := cmp.Or(deaf, own[w].outage("deployment's"), fleet.outage("manager's"))
		if outage != "" && w.outage == "" && own[w].quiet > 0 && now.Sub(w.loaded) > w.limit/2 {
			e.config.Logger.Warn("host_failure is held", "deployment", key.ID, "reason", outage)
		}
		w.setOutage(outage, now)
		if !w.idle || w.acting {
			continue
		}
		if pending := w.memory.Pending; len(pending) > 0 {
			e.act(ctx, acting, w, nil, pending)
		} else if f, found := w.judge(now); found {
			e.act(ctx, acting, w, &f, f.actions())
		}
	}
}
