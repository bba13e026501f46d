package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// cloudPatience is for how long outputs wait while a cloud answers nothing.
const cloudPatience = 10 * time.Second

// Outputs holds the values of expressions that belong to no instance.
type Outputs struct {
	Values value.Map
	// Stale names those that rest on the last known attributes of a resource
	// that could not be read, and Cause gives the first reason.
	Stale []string
	Cause string
	// Errors says why each is null that cannot be worked out. That must not cost the others.
	Errors map[string]string
}

// Outputs is Evaluate with the attributes that the cloud has now.
func (d *Deployment) Outputs(ctx context.Context, expressions value.Map) Outputs {
	q := d.scope(ctx).inquire(expressions)
	answers, failures := q.askPatiently(ctx)
	d.remember(ctx, answers)
	outputs := Outputs{Values: make(value.Map, len(expressions)), Errors: map[string]string{}}
	for _, id := range slices.Sorted(maps.Keys(failures)) {
		answers[id] = d.topology.Record(id).Live
		outputs.Cause = cmp.Or(outputs.Cause, d.redactor.Text(failures[id].Error()))
	}
	live, failed := q.answered(answers), func(id plan.InstanceID) bool { return failures[id] != nil }
	scale := weight.Scale{Limit: weight.MaxProperties}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		sources := q.scope.inquire(expressions[name]).sourceIDs()
		if slices.ContainsFunc(sources, failed) {
			outputs.Stale = append(outputs.Stale, name)
		}
		tainted, err := d.evaluateWithin(&scale, expressions[name], live)
		if err != nil {
			tainted, outputs.Errors[name] = nil, d.redactor.Text(err.Error())
		}
		outputs.Values[name] = tainted
	}
	return outputs
}

// askPatiently reads all the sources that it can, for as long as answers keep coming.
func (q *inquiry) askPatiently(ctx context.Context) (findings, map[plan.InstanceID]error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(cloudPatience, func() { cancel(fmt.Errorf("it has not answered for %s", cloudPatience)) })
	defer silence.Stop()
	// One resource may take several requests, and each reply shows that the cloud is there.
	heard := func() { silence.Reset(cloudPatience) }
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: heard})
	answers, failures := findings{}, map[plan.InstanceID]error{}
	var mu sync.Mutex // guards answers and failures
	var readers errgroup.Group
	readers.SetLimit(attributeReaders)
	for id, names := range q.sources {
		readers.Go(func() error {
			attributes, err := value.Map(nil), ctx.Err()
			if err == nil {
				attributes, err = q.scope.readAttributes(ctx, id, names)
			}
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures[id] = cmp.Or(context.Cause(ctx), err)
			} else {
				answers[id] = attributes
				heard()
			}
			return nil
		})
	}
	_ = readers.Wait() // none fails
	return answers, failures
}

// remember stores the attributes that differ from the published ones, for when
// the cloud is away. While an execution runs, the instances are its alone.
func (d *Deployment) remember(ctx context.Context, answers findings) {
	var changed []*model.Instance
	for id, attributes := range answers {
		record, published, live := *d.topology.Record(id), d.topology.RuntimeProperties(id), value.Map{}
		maps.Copy(live, record.Live)
		maps.Copy(live, attributes)
		maps.DeleteFunc(live, func(name string, v any) bool { return value.Equal(v, published[name]) })
		if !maps.EqualFunc(live, record.Live, value.Equal) {
			record.Live = live
			changed = append(changed, &record)
		}
	}
	if len(changed) == 0 || d.record.Busy() {
		return
	}
	key := d.record.DeploymentKey
	err := d.executor.config.Store.Update(ctx, func(tx *store.Tx) error {
		now, err := tx.Deployments().Get(key)
		if err != nil || now.UID != d.record.UID || now.Latest != d.record.Latest || now.Busy() {
			return err
		}
		for _, record := range changed {
			stored, err := tx.Instances().Get(key, record.ID)
			if err != nil {
				return err
			}
			stored.Live = record.Live
			tx.Instances().Replace(key, stored)
		}
		return nil
	})
	if err != nil {
		d.executor.config.Logger.Warn("attributes could not be remembered", "deployment", key.ID, "error", err)
	}
}
