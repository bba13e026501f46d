package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// clockSkew is how far a cloud's clock may be off.
const clockSkew = time.Hour

// checkNotAbandoned keeps a deployment that a restore has brought back from acting on resources that it has since left
// to others. The store may not know of that, but the cloud shows it: the resources are there, and none has its mark.
func (r *run) checkNotAbandoned(ctx context.Context, g graph.Graph) error {
	changes := func(task graph.Task) bool {
		return slices.Contains([]string{lifecycle.Delete, lifecycle.Update, lifecycle.Stop, plugins.Resize}, task.Operation)
	}
	if !isCustom(g) && !slices.ContainsFunc(g.Tasks, changes) {
		return nil
	}
	restored, err := store.Read(ctx, r.executor.config.Store, store.RestoredAt)
	if err != nil || !r.record.CreatedAt.Before(restored) {
		return err
	}
	unmarked := false
	for _, record := range r.topology.Records() {
		reader, reads := r.reviser(r.topology.NodeOf(record.ID)).(plugins.MarkReader)
		if !reads || record.State.Absent() {
			continue
		}
		marking, err := r.readMarks(ctx, reader, &graph.Task{Instance: record.ID, Operation: lifecycle.Abandon})
		if _, fatal := errors.AsType[*plugins.FatalError](err); err != nil && !fatal { // a fatal one stops a delete too
			return fmt.Errorf("cannot tell whether its resources were abandoned before the store was restored: %w", err)
		} else if marking == plugins.MarkKept {
			return nil
		}
		unmarked = unmarked || marking == plugins.MarkLost
	}
	if unmarked {
		return fmt.Errorf("none of its resources has its mark, so it was abandoned after the snapshot from which the "+
			"store was restored: abandon it again, with \"cfy-go deployments abandon %s\"", r.record.ID)
	}
	return nil
}

func (r *run) readMarks(
	ctx context.Context, reader plugins.MarkReader, task *graph.Task,
) (_ plugins.Marking, err error) {
	if task.Function = reader.MarksFunction(r.topology.NodeOf(task.Instance)); task.Function == "" {
		return plugins.NoMark, nil
	}
	mapping, _ := r.topology.Mapping(task)
	plugin, operation := r.executor.find(r.topology.Plan(), mapping)
	if operation == nil || r.checkConfinable(plugin) != nil {
		return plugins.NoMark, nil
	}
	inv := &invocation{
		run: r, Dispatch: machine.Dispatch{Spec: task}, mapping: mapping, plugin: plugin, view: r.topology, preflight: true,
	}
	defer inv.survive(&err)
	ctx, cancel := context.WithTimeout(ctx, preflightLimit)
	defer cancel()
	if err := inv.prepare(ctx); err != nil {
		return plugins.NoMark, plugins.Fatal(err)
	}
	result, err := operation(ctx, inv.call)
	marking, _ := result.(plugins.Marking)
	return marking, err
}

// isForgotten tells a resource that a restore has made the store forget from a user's copy, among those with one mark.
// When the work is repeated after the restore, its successor gets the same mark. But a copy is younger than what it
// was copied from. Where the cloud tells no ages, it counts as a copy.
func isForgotten(resource plugins.Marked, sameMark []plugins.Marked, private value.Map, restored time.Time) bool {
	if restored.IsZero() || resource.CreatedAt.After(restored.Add(clockSkew)) {
		return false
	}
	return slices.ContainsFunc(sameMark, func(successor plugins.Marked) bool {
		return successor.Kind == resource.Kind && successor.Part == resource.Part && successor.ID != resource.ID &&
			successor.CreatedAt.After(restored.Add(-clockSkew)) && !successor.CreatedAt.Before(resource.CreatedAt) &&
			slices.Contains(value.Strings(private), successor.ID)
	})
}
