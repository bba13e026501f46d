package workflow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

const (
	// maxEvaluated bounds an operation's inputs, and the properties of a node.
	maxEvaluated = 256 << 20
	// Operations that are each handed a copy of more than heavyCall share maxCarried in their execution.
	heavyCall  = 1 << 20
	maxCarried = 32 << 20
	// roomPatience ends a wait for room, as those that have it may be waiting for this operation.
	roomPatience = time.Minute
	// A deployment's stock may weigh maxStored, and storedPerInstance for each instance.
	maxStored         = 256 << 20
	storedPerInstance = 4 << 10
)

// carrier holds an operation back until the run has room for the large values that it copies.
type carrier struct{ *invocation }

func (inv *invocation) carrier() carrier { return carrier{inv} }

// cargo is what the operation is about to be handed copies of, before any function has added to it.
func (inv carrier) cargo() []any {
	cargo := []any{inv.mapping.Inputs, inv.Spec.Inputs}
	ids := []plan.InstanceID{inv.Spec.Instance}
	if link := inv.Spec.Link; link != nil {
		ids = append(ids, link.Target)
	}
	for _, id := range ids {
		cargo = append(cargo, inv.view.Record(id).Runtime, inv.view.NodeOf(id).Properties)
	}
	return cargo
}

// handed is what that has come to.
func (inv carrier) handed() []any {
	cargo := []any{inv.call.Inputs}
	for _, d := range inv.drafts {
		cargo = append(cargo, d.Runtime, d.Properties)
	}
	return cargo
}

// errHeavier ends a call, before it has done anything, that has come to more than it has room for.
var errHeavier = errors.New("the operation needs more room")

// needsRoom tells whether cargo is more than the operation has waited for, and notes how much.
func (inv carrier) needsRoom(cargo []any) bool {
	amount := int64(min(weigh(cargo), maxCarried))
	if amount <= max(heavyCall, inv.wanted) {
		return false
	}
	inv.wanted = amount
	return true
}

// awaitRoom takes what is wanted in place of what the operation has carried so far.
func (inv carrier) awaitRoom(ctx context.Context) {
	if inv.wanted == inv.carrying {
		return
	}
	inv.run.room.Release(inv.carrying) // or two that each hold some could wait for each other
	inv.carrying = 0
	ctx, cancel := context.WithTimeout(ctx, roomPatience)
	defer cancel()
	if inv.run.room.Acquire(ctx, inv.wanted) == nil {
		inv.carrying = inv.wanted
	}
}

// putDown waits for the commit of what the operation has reported, which holds copies too.
func (inv carrier) putDown() {
	if inv.carrying == 0 {
		return
	}
	r, committed := inv.run, make(chan error, 1)
	r.post(func() { r.batch.waiters = append(r.batch.waiters, committed) })
	select {
	case <-committed:
	case <-r.gone:
	}
	r.room.Release(inv.carrying)
}

// weigh is for what is stored already, and so has no limit to fail.
func weigh(v any) int {
	scale := weight.Scale{Limit: math.MaxInt}
	_ = scale.Add(v)
	return scale.Total
}

// stock is the weight of a deployment's runtime properties, and of what its references came to.
// The zero value is ready.
type stock struct {
	counted sync.Once
	total   atomic.Int64
}

// growth returns what a delta adds to the properties that it was made from.
func (d delta) growth(saved value.Map) (growth int) {
	for key, v := range d.set {
		growth += weigh(v) - weigh(saved[key])
	}
	for _, key := range d.unset {
		growth -= weigh(saved[key])
	}
	return growth
}

func (inv carrier) growthByNote() int {
	if inv.note == nil {
		return 0
	}
	record := inv.view.Record(inv.Spec.Instance)
	noted := *record
	inv.note(&noted)
	return weigh(noted.Values) - weigh(record.Values)
}

func (s *stock) check(t *topology.Topology, growth int) error {
	s.counted.Do(func() {
		for _, record := range t.Records() {
			s.total.Add(int64(weigh(record.Runtime) + weigh(record.Values)))
		}
	})
	limit := maxStored + storedPerInstance*int64(t.Len())
	if growth > 0 && s.total.Load()+int64(growth) > limit {
		return fmt.Errorf("the values that the deployment stores are larger than the limit of %d MiB", limit>>20)
	}
	return nil
}

// evaluateWithin evaluates one of the outputs, which share scale. Each alone has only the limits of an expression.
func (d *Deployment) evaluateWithin(scale *weight.Scale, expression any, s plan.Scope) (tainted any, err error) {
	if scale.Total <= scale.Limit {
		if tainted, err = d.evaluateTainted(expression, plan.Subject{}, s); err != nil {
			return nil, err
		}
	}
	if err := scale.Add(tainted); err != nil {
		return nil, fmt.Errorf("the outputs up to this one: %w", err)
	}
	return tainted, nil
}
