package workflow

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/internal/workflow/topology"
)

const (
	// maxEvaluated bounds an operation's inputs, and the properties of a node.
	maxEvaluated = 256 << 20
	// Operations that are each handed a copy of more than heavyCall share maxCarried among them.
	heavyCall  = 1 << 20
	maxCarried = 256 << 20
	// A deployment's runtime properties may weigh maxStored, and storedPerInstance for each instance.
	maxStored         = 256 << 20
	storedPerInstance = 4 << 10
)

// carry waits until the manager has room for the operation's copies of its instances and inputs.
func (inv *invocation) carry(ctx context.Context) (putDown func(), err error) {
	load := []any{inv.mapping.Inputs, inv.Spec.Inputs}
	ids := []plan.InstanceID{inv.Spec.Instance}
	if link := inv.Spec.Link; link != nil {
		ids = append(ids, link.Target)
	}
	for _, id := range ids {
		load = append(load, inv.view.Record(id).Runtime, inv.view.NodeOf(id).Properties)
	}
	amount, carried := int64(min(weigh(load), maxCarried)), inv.run.executor.carried
	if amount <= heavyCall {
		return func() {}, nil
	}
	return func() { carried.Release(amount) }, carried.Acquire(ctx, amount)
}

// weigh is for what is stored already, and so has no limit to fail.
func weigh(v any) int {
	scale := weight.Scale{Limit: math.MaxInt}
	_ = scale.Add(v)
	return scale.Total
}

// stock is what a deployment's runtime properties weigh during a run. The zero value is ready.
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

func (s *stock) check(t *topology.Topology, growth int) error {
	s.counted.Do(func() {
		for _, record := range t.Records() {
			s.total.Add(int64(weigh(record.Runtime)))
		}
	})
	limit := maxStored + storedPerInstance*int64(t.Size().Instances)
	if growth > 0 && s.total.Load()+int64(growth) > limit {
		return fmt.Errorf("the deployment's runtime properties are larger than the limit of %d MiB", limit>>20)
	}
	return nil
}
