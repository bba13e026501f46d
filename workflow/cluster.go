package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// DefaultPatrol is how often a manager of a cluster looks for work.
const DefaultPatrol = 200 * time.Millisecond

// alone is the membership of a manager that shares its store with none.
type alone struct{}

func (alone) Member() string         { return "" }
func (alone) Holds() bool            { return true }
func (alone) Ended() <-chan struct{} { return nil }

func (e *Executor) membership() store.Membership {
	if cluster := e.config.Store.Cluster(); cluster != nil {
		return cluster.Membership()
	}
	return alone{}
}

// owned tells whether an assignment is membership's. With no cluster, all are.
func owned(a store.Assignment, membership store.Membership) bool {
	return membership == alone{} || a.Owner == membership.Member()
}

var errMembershipEnded = fmt.Errorf("%w: %w", plugins.ErrShutdown, store.ErrLeaseLost)

// guarded is a context that looks at the clock whenever it is asked. So a
// process that wakes past its lease sends nothing, though no timer has fired yet.
type guarded struct {
	context.Context
	run *run
}

func (g guarded) Done() <-chan struct{} {
	g.run.stopping()
	return g.Context.Done()
}

func (g guarded) Err() error {
	g.run.stopping()
	return g.Context.Err()
}

// stopping tells that the run is to be left unfinished, for whoever comes next.
func (r *run) stopping() bool {
	if !r.membership.Holds() {
		r.stop(errMembershipEnded)
	}
	return r.ctx.Err() != nil
}

// load counts the executions of each member that takes work.
type load map[string]int

// lightest prefers one member to others that have as much to do.
func (l load) lightest(preferred string) string {
	var best string
	if _, takesWork := l[preferred]; takesWork {
		best = preferred
	}
	for _, member := range slices.Sorted(maps.Keys(l)) {
		if best == "" || l[member] < l[best] {
			best = member
		}
	}
	return best
}

// placement spreads new executions by the load that was last seen.
type placement struct {
	mu   sync.Mutex // guards load
	load load
}

func (p *placement) choose(membership store.Membership) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	member := p.load.lightest(membership.Member())
	if member == "" {
		return membership.Member()
	}
	p.load[member]++
	return member
}

// patroller takes over the executions that have lost their manager.
type patroller struct{ *Executor }

func (e *Executor) patroller() patroller { return patroller{e} }

// patrol takes up, until the executor closes, what others have assigned to this
// manager, and its share of what has lost its owner.
func (e patroller) patrol(cluster store.Cluster) {
	var troubled bool
	for ticks := time.Tick(e.config.Patrol); ; {
		err := e.survey(cluster)
		if err != nil && !troubled && e.ctx.Err() == nil {
			e.config.Logger.Error("executions are held up by the store", "error", err)
		} else if err == nil && troubled {
			e.config.Logger.Info("the store answers again")
		}
		troubled = err != nil
		select {
		case <-ticks:
		case <-e.ctx.Done():
			return
		}
	}
}

func (e patroller) survey(cluster store.Cluster) error {
	membership := cluster.Membership()
	assignments, err := store.Read(e.ctx, e.config.Store, func(v *store.View) ([]store.Assignment, error) {
		return v.Executions().Assignments()
	})
	if err != nil {
		return err
	}
	// An owner that is not among the members read after that has gone for good.
	members, err := cluster.Members(e.ctx)
	if err != nil {
		return err
	}
	present, busy := map[string]bool{}, load{}
	for _, member := range members {
		present[member.ID] = true
		if !member.Retiring {
			busy[member.ID] = 0
		}
	}
	var abandoned []store.Assignment
	for _, a := range assignments {
		if _, takesWork := busy[a.Owner]; takesWork {
			busy[a.Owner]++
		}
		switch {
		case !present[a.Owner]:
			abandoned = append(abandoned, a)
		case a.Owner != membership.Member():
		case a.Status != store.Started:
			e.driver().own(a.Execution, nil)
		case !e.driver().owns(a.Execution):
			e.Continue(a.Execution)
		}
	}
	// All managers reckon the same shares, and each takes its own.
	abandoned = slices.DeleteFunc(abandoned, func(store.Assignment) bool {
		heir := busy.lightest("")
		if heir != "" {
			busy[heir]++
		}
		return heir != membership.Member()
	})
	e.placement.mu.Lock()
	e.placement.load = busy
	e.placement.mu.Unlock()
	return e.inherit(membership, abandoned)
}

// inherit raises each deployment's fence, which voids the former owner's writes.
func (e patroller) inherit(membership store.Membership, abandoned []store.Assignment) error {
	if len(abandoned) == 0 {
		return nil
	}
	err := e.config.Store.Update(e.ctx, func(tx *store.Tx) error {
		for _, seen := range abandoned {
			if a, err := tx.Executions().
				Assignment(seen.Execution); errors.Is(err, store.ErrNotFound) ||
				err == nil && a.Owner != seen.Owner {
				continue
			} else if err != nil {
				return err
			}
			execution, _, err := takeLease(tx, seen.Execution)
			if err != nil {
				return err
			}
			tx.Executions().Assign(execution, membership.Member())
		}
		return nil
	})
	for i := 0; i < len(abandoned) && err == nil; i++ {
		e.config.Logger.Info("taking over an execution whose manager has gone", "execution", abandoned[i].Execution)
		e.Continue(abandoned[i].Execution)
	}
	return err
}

func takeLease(tx *store.Tx, id store.ExecutionID) (*store.Execution, store.Lease, error) {
	execution, err := tx.Executions().Get(id)
	if err != nil {
		return nil, store.Lease{}, err
	}
	d, err := tx.Deployments().Get(execution.Deployment)
	if err != nil {
		return nil, store.Lease{}, err
	}
	lease := d.TakeLease()
	tx.Deployments().Put(d)
	return execution, lease, nil
}
