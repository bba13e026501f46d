package blueprinttest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	maxRetries = 5
	// maxWait fails a test that is stuck sooner than the plugin's own limit would.
	maxWait = 2 * time.Minute
)

var errCrash = errors.New("the manager has crashed")

// task is one operation for one instance or link.
type task struct {
	workflow, name       string
	mapping              plan.Operation
	inputs               value.Map
	self, source, target *instance
	// standIn, if set, runs in place of the mapped function.
	standIn plugins.Operation
}

type followUp struct {
	task
	due time.Time
}

// run is a task on its way. It replaces the parts of the engine that keep state.
type run struct {
	*Deployment
	task
	preflight bool
	memo      value.Map

	// These belong to one invocation.
	call    *plugins.Call
	drafts  map[*instance]*plugins.Instance
	asked   []followUp
	crashed bool
}

// execute calls an operation until it succeeds, or has failed for good.
func (d *Deployment) execute(t task) (any, error) {
	_, operation := d.plugins.Find(d.plan.Plugins[t.mapping.Plugin], t.mapping.Function)
	if t.standIn != nil {
		operation = t.standIn
	} else if operation == nil {
		return nil, fmt.Errorf("no plugin has %s", t.mapping.Function)
	}
	cmp.Or(t.source, t.self).begun = true
	r, ctx, began := &run{Deployment: d, task: t}, context.WithoutCancel(d.t.Context()), time.Now()
	for retries := 0; ; time.Sleep(time.Since(began) / 10) {
		result, err := operation(ctx, r.prepare())
		_, waits := errors.AsType[*plugins.WaitError](err)
		_, fatal := errors.AsType[*plugins.FatalError](err)
		switch {
		case r.Checkpoint(ctx) != nil:
		case err == nil:
			return result, nil
		case fatal || retries == maxRetries || time.Since(began) > maxWait:
			return nil, fmt.Errorf("%s of %s: %w", t.name, t.self.Node, err)
		case waits:
			d.Log(0, err.Error())
		default:
			retries++
			d.Log(0, "retrying: "+err.Error())
		}
	}
}

func (d *Deployment) followUp() error {
	for len(d.followUps) > 0 {
		next := d.followUps[0]
		d.followUps = d.followUps[1:]
		if d.Settling == nil {
			time.Sleep(time.Until(next.due))
		}
		if _, err := d.execute(next.task); err != nil {
			return err
		}
	}
	return nil
}

// prepare builds a call from what is committed.
func (r *run) prepare() *plugins.Call {
	r.drafts, r.asked, r.crashed = map[*instance]*plugins.Instance{}, nil, false
	subject := plan.Subject{Self: r.self.ID}
	if r.source != nil {
		subject = plan.Subject{Source: r.source.ID, Target: r.target.ID}
		r.drafts[r.source], r.drafts[r.target] = r.copyOf(r.source), r.copyOf(r.target)
	}
	r.drafts[r.self] = r.copyOf(r.self)
	r.call = r.Call(r.mapping.Function, r.drafts[r.self], r.evaluate(r.mapping.Inputs, subject))
	r.call.Source, r.call.Target = r.drafts[r.source], r.drafts[r.target]
	r.call.Deployment, r.call.Workflow, r.call.Operation = r.id, r.task.workflow, r.name
	r.call.Plugin, r.call.Memo, r.call.Engine = r.plan.Plugins[r.mapping.Plugin], value.CloneMap(r.memo), r
	maps.Copy(r.call.Inputs, value.CloneMap(r.inputs))
	return r.call
}

func (r *run) copyOf(i *instance) *plugins.Instance {
	node := r.plan.Node(i.Node)
	return &plugins.Instance{
		ID: i.ID, Node: i.Node, Types: node.Types, Index: i.Index, Host: i.Host, Mark: i.mark,
		Properties: r.evaluate(node.Properties, plan.Subject{Self: i.ID}),
		Runtime:    value.CloneMap(i.runtime), Private: value.CloneMap(i.private),
	}
}

func (r *run) evaluate(expressions value.Map, subject plan.Subject) value.Map {
	if r.preflight {
		return value.CloneMap(expressions)
	}
	values, err := dsl.Evaluate(expressions, subject, scope{r.Deployment})
	Must(r.t, err)
	return values.(map[string]any)
}

// stored returns a mapping as it comes back from a store.
func (r *run) stored(m value.Map) value.Map {
	v, err := value.From(map[string]any(m))
	Must(r.t, err)
	return v.(map[string]any)
}

func (r *run) Checkpoint(context.Context) error {
	r.Commits++
	if r.crashed || r.CrashIf != nil && r.CrashIf() {
		r.crashed = true
		return errCrash
	}
	for i, draft := range r.drafts {
		i.runtime, i.private = r.stored(draft.Runtime), r.stored(draft.Private)
	}
	r.memo, r.followUps, r.asked = r.stored(r.call.Memo), append(r.followUps, r.asked...), nil
	return nil
}

func (r *run) FollowUp(function string, after time.Duration) {
	next := followUp{r.task, time.Now().Add(after)}
	next.mapping.Function = function
	r.asked = append(r.asked, next)
}

func (r *run) Relationships(_ context.Context, of plan.InstanceID) (all []plugins.Relationship, _ error) {
	source := r.find(of)
	for _, link := range source.Links {
		declared := r.plan.Node(source.Node).Relationships[link.Relationship]
		all = append(all, plugins.Relationship{
			Types: declared.Types, Properties: declared.Properties, Target: r.copyOf(r.find(link.Target)),
		})
	}
	return all, nil
}
