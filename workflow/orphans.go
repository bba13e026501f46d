package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Orphans lists the resources that carry this store's mark and belong to no
// instance of any tenant, and the projects that it could not search. It changes nothing.
func (e *Executor) Orphans(ctx context.Context) ([]plugins.Marked, []Unsearched, error) {
	calls := map[*plugins.Plugin][]*plugins.Call{}
	before := map[string]store.ExecutionID{}
	err := e.eachDeployment(ctx, func(d *Deployment) {
		if d.grant == nil {
			d.addCreateCalls(ctx, calls)
		}
		if !d.record.Busy() {
			before[d.record.UID] = d.record.Latest
		}
	})
	if err != nil {
		return nil, nil, err
	}
	marked, err := e.survey(ctx, calls)
	if err != nil {
		return nil, nil, err
	}
	inProjects, unsearched, err := e.surveyProjects(ctx)
	if err != nil {
		return nil, nil, err
	}
	restored, err := store.Read(ctx, e.config.Store, store.RestoredAt)
	if err != nil {
		return nil, nil, err
	}
	// The owners are read after the listings, as a mark is stored before it is
	// used. An instance that may have changed meanwhile owns all with its mark.
	byMark := map[string][]plugins.Marked{}
	for _, resource := range slices.Concat(marked, inProjects) {
		byMark[resource.Mark] = append(byMark[resource.Mark], resource)
	}
	err = e.eachDeployment(ctx, func(d *Deployment) {
		latest, wasIdle := before[d.record.UID]
		// One that is being adopted lacks claims, and yet its resources may have its marks from an earlier time.
		quiet := wasIdle && latest == d.record.Latest && !d.record.Busy() && !d.record.Adopting()
		for _, record := range append(d.topology.Records(), d.topology.Aside()...) {
			mark, atRest := d.mark(record), quiet && (record.State == lifecycle.Started || record.State.Absent())
			sameMark := slices.Clone(byMark[mark])
			byMark[mark] = slices.DeleteFunc(byMark[mark], func(resource plugins.Marked) bool {
				if resource.IsCopy != nil && resource.IsCopy(record.Private) &&
					!isForgotten(resource, sameMark, record.Private, restored) {
					return true
				}
				held := value.Strings(record.Private)
				return !atRest || slices.Contains(held, resource.ID) ||
					resource.PartOf != "" && slices.Contains(held, resource.PartOf)
			})
		}
	})
	err = cmp.Or(err, e.dropAbandoned(ctx, byMark))
	marked = marked[:0]
	for _, resources := range byMark {
		marked = append(marked, resources...)
	}
	order := func(a, b plugins.Marked) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID)) }
	slices.SortStableFunc(marked, order) // so that those which must be deleted together come from one survey
	return slices.CompactFunc(marked, func(a, b plugins.Marked) bool { return order(a, b) == 0 }), unsearched, err
}

// survey looks where the manager's own credentials lead, and those of calls.
func (e *Executor) survey(
	ctx context.Context, calls map[*plugins.Plugin][]*plugins.Call,
) (marked []plugins.Marked, lacking error) {
	looked := false
	for i := range e.config.Plugins {
		plugin := &e.config.Plugins[i]
		if plugin.Survey == nil {
			continue
		}
		found, err := plugin.Survey(ctx, e.markPrefix(), calls[plugin])
		if _, nowhere := errors.AsType[*plugins.NowhereError](err); nowhere {
			lacking = err
		} else if err != nil {
			return nil, err
		} else {
			marked, looked = append(marked, found...), true
		}
	}
	if !looked {
		return nil, lacking
	}
	return marked, nil
}

func (e *Executor) eachDeployment(ctx context.Context, visit func(*Deployment)) error {
	keys, err := store.Read(ctx, e.config.Store, func(v *store.View) ([]store.DeploymentKey, error) {
		return v.Deployments().Keys()
	})
	for _, key := range keys {
		if d, err := e.Open(ctx, key); err == nil {
			visit(d)
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return err
}

// addCreateCalls adds one for each node whose plugin can survey.
func (d *Deployment) addCreateCalls(ctx context.Context, calls map[*plugins.Plugin][]*plugins.Call) {
	for _, node := range d.topology.Nodes() {
		mapping, instances := node.Operations[lifecycle.Create], d.topology.InstancesOf(node.ID)
		plugin, _ := d.executor.find(d.topology.Plan(), mapping)
		if plugin == nil || plugin.Survey == nil || d.checkConfinable(plugin) != nil || len(instances) == 0 {
			continue
		}
		inv := d.inspection(&graph.Task{Instance: instances[0].ID, Operation: lifecycle.Create}, d.topology)
		if inv.prepare(ctx) == nil {
			calls[plugin] = append(calls[plugin], inv.call)
		}
	}
}
