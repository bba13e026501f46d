package workflow

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// refreshReadings reads the attributes that a create or an update is about to
// use, and records them with its instance. Every later evaluation for that
// instance recalls them. So a poll asks no cloud, and neither an update nor a
// parent's children see a change where only an attribute has moved.
func (inv *invocation) refreshReadings(ctx context.Context) error {
	if !lifecycle.Makes(inv.Spec.Operation) && inv.Spec.Operation != lifecycle.Update || inv.Spec.FollowUp != nil {
		return nil
	}
	record, task := inv.view.Record(inv.Spec.Instance), fmt.Sprint(inv.run.execution.ID, "-", inv.Task)
	for _, reading := range record.Readings {
		if reading.Task == task {
			return nil
		}
	}
	s := inv.run.scope(ctx)
	due, readings := inv.dueReadings(s, record)
	q := s.inquire(nil)
	maps.DeleteFunc(due, func(_ string, call *value.Call) bool { return !q.add(call) })
	if len(due) == 0 && maps.EqualFunc(readings, record.Readings, sameReading) && record.Live == nil {
		return nil
	}
	answers, err := inv.ask(ctx, q, record)
	if err != nil {
		return err
	}
	s.putSuccessorsInPlace(answers)
	live := q.answered(answers)
	for key, call := range due {
		if readings[key], err = live.reading(call, task); err != nil {
			return plugins.Fatal(err)
		}
		readings[key] = live.following(readings[key], call, record)
	}
	// The operation publishes the instance's own attributes anew.
	return inv.amend(func(record *model.Instance) { record.Readings, record.Live = readings, nil })
}

// dueReadings returns the calls to read now, and the earlier readings that
// stand. Those are in the properties that the operation is not meant to change.
func (inv *invocation) dueReadings(s scope, record *model.Instance) (map[string]*value.Call, map[string]model.Reading) {
	properties, subject := inv.view.Node(record.Node).Properties, plan.Subject{Self: record.ID}
	due, standing := s.attributeCalls([]any{properties, inv.mapping.Inputs}, subject), map[string]model.Reading{}
	if len(due) == 0 {
		return due, standing
	}
	begun := lifecycle.Makes(inv.Spec.Operation) && inv.view.Nested(record.ID) != nil
	planner.Dependent(properties, func(path []string, expression any) {
		v, err := dsl.Evaluate(expression, subject, s)
		same := inv.Spec.Operation == lifecycle.Update && err == nil && planner.IsApplied(record, path, v)
		for key, call := range s.attributeCalls(expression, subject) {
			earlier, read := record.Readings[key]
			if moved, stands := s.movedWithParts(earlier, call); stands && inv.Spec.Operation == lifecycle.Update {
				delete(due, key)
				standing[key] = moved
				continue
			}
			if same || begun && read {
				delete(due, key)
			}
			if read && (same || begun) {
				standing[key] = earlier
			}
		}
	})
	return due, standing
}

// attributeCalls returns each call in v that reads a live attribute, with its path evaluated, by its key in
// model.Instance.Readings.
func (s scope) attributeCalls(v any, subject plan.Subject) map[string]*value.Call {
	calls := map[string]*value.Call{}
	for _, reference := range dsl.References(v) {
		if reference.Referent != plan.LiveAttribute {
			continue
		}
		call := *reference.Call
		if path, err := dsl.Evaluate(call.Args, subject, s); err == nil {
			call.Args = path
			calls[value.SpacedJSON(path)] = &call
		}
	}
	return calls
}

func (s liveScope) reading(call *value.Call, task string) (model.Reading, error) {
	published, err := dsl.Evaluate(call, plan.Subject{}, s.scope)
	if err != nil {
		return model.Reading{}, err
	}
	now, err := dsl.Evaluate(call, plan.Subject{}, s)
	if err != nil || value.Equal(now, published) {
		return model.Reading{Task: task}, err
	}
	return model.Reading{Task: task, Basis: s.basis(call.Args.([]any), published), Value: value.Box{V: now}}, nil
}

// basis changes when a resource that a path leads to is replaced, or publishes another value.
func (s scope) basis(path []any, published any) string {
	basis := []any{published}
	q := s.inquire(nil)
	q.addPath(path)
	for _, id := range q.sourceIDs() {
		basis = append(basis, s.RuntimeProperties(id)[plan.ResourceID])
	}
	return planner.Digest(basis)
}

// Recall implements plan.Recaller.
func (s scope) Recall(reader plan.InstanceID, path []any, published any) any {
	record := s.Record(reader)
	if record == nil || len(record.Readings) == 0 {
		return published
	}
	reading := record.Readings[value.SpacedJSON(path)]
	if reading.Basis == "" || reading.Basis != s.basis(path, published) {
		return s.withPresentParts(reading, published)
	}
	return s.withPresentParts(reading, reading.Value.V)
}

// ask reads the sources as they are since all that the reader depends on was done.
func (inv *invocation) ask(ctx context.Context, q *inquiry, reader *model.Instance) (findings, error) {
	var dependencies []*model.Instance
	for _, link := range reader.Links {
		if target := inv.view.Record(link.Target); target != nil {
			dependencies = append(dependencies, target)
		}
	}
	since, ids := inv.run.answers.notice(dependencies), q.sourceIDs()
	results := make([]value.Map, len(ids))
	var readers errgroup.Group
	readers.SetLimit(attributeReaders)
	for i, id := range ids {
		readers.Go(func() (err error) {
			names := slices.Sorted(slices.Values(q.sources[id]))
			results[i], err = inv.run.answers.get(fmt.Sprint(id, names), since, func() (value.Map, error) {
				return q.scope.readAttributes(ctx, id, names)
			})
			return err
		})
	}
	err := readers.Wait()
	answers := make(findings, len(ids))
	for i, id := range ids {
		answers[id] = results[i]
	}
	return answers, err
}

// amend returns once the task's instance is changed in memory. The next commit stores it.
func (inv *invocation) amend(change func(*model.Instance)) error {
	r, done := inv.run, make(chan struct{})
	r.post(func() {
		r.topology.Update(inv.Spec.Instance, change)
		r.touch(inv.Spec.Instance)
		close(done)
	})
	select {
	case <-done:
		return nil
	case <-r.gone:
		return errRunGone
	}
}
