package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// gather lists what the named deployments hold.
func gather[T any](ctx context.Context, a *Access, ids []string, list func(*workflow.Deployment) []T) (items []T, err error) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		d, err := a.open(ctx, id)
		if err != nil {
			return nil, err
		}
		items = append(items, list(d)...)
	}
	return items, nil
}

func locate[T any](ctx context.Context, a *Access, q store.ContentQuery, search func(*store.View, store.ContentQuery) ([]T, int, error)) (found []T, total int, err error) {
	q.Scope = a.scope()
	err = a.store.View(ctx, func(v *store.View) (err error) {
		found, total, err = search(v, q)
		return err
	})
	return found, total, err
}

// gatherPage reads only the deployments that have a share in a page.
func gatherPage[T any](ctx context.Context, a *Access, q store.ContentQuery,
	divide func(*store.View, store.ContentQuery) ([]store.Share, int, error), list func(*workflow.Deployment) []T,
) (page []T, total int, err error) {
	shares, total, err := locate(ctx, a, q, divide)
	for i := 0; i < len(shares) && err == nil; i++ {
		var d *workflow.Deployment
		if d, err = optional(a.open(ctx, shares[i].Deployment)); d != nil && err == nil { // it may have been deleted or scaled meanwhile
			items := list(d)
			items = items[min(shares[i].Offset, len(items)):]
			page = append(page, items[:min(shares[i].Size, len(items))]...)
		}
	}
	return page, total, err
}

// Nodes lists the nodes of the named deployments.
func (a *Access) Nodes(ctx context.Context, deployments []string) ([]client.Node, error) {
	return gather(ctx, a, deployments, describeNodes)
}

// FindNodes returns a page of all deployments' nodes, and how many all pages hold.
func (a *Access) FindNodes(ctx context.Context, q store.ContentQuery) ([]client.Node, int, error) {
	return gatherPage(ctx, a, q, func(v *store.View, q store.ContentQuery) ([]store.Share, int, error) {
		return v.Instances().ShareNodes(q)
	}, describeNodes)
}

func describeNodes(d *workflow.Deployment) []client.Node {
	t := d.Topology()
	return mapSlice(t.Nodes(), func(node *plan.Node) client.Node {
		count, actual := t.Count(string(node.ID), node.Counts), len(t.InstancesOf(node.ID))
		return client.Node{
			NodeDocument: showNode(d.Redactor(), node), Deployment: d.Record().ID, Blueprint: d.Record().Blueprint,
			Count: count, Planned: count, Default: node.Counts.Default, Min: node.Counts.Min, Max: node.Counts.Max, Actual: actual, ActualPlanned: actual,
			Origin: deploymentOrigin(d.Record()),
		}
	})
}

// NodeInstances lists the instances of the named deployments.
func (a *Access) NodeInstances(ctx context.Context, deployments []string) ([]client.NodeInstance, error) {
	return gather(ctx, a, deployments, describeInstances)
}

// FindNodeInstances returns a page of all deployments' instances, and how many all pages hold.
func (a *Access) FindNodeInstances(ctx context.Context, q store.ContentQuery) (page []client.NodeInstance, total int, err error) {
	if !q.ByNode && len(q.Nodes)+len(q.IDs) == 0 {
		return gatherPage(ctx, a, q, func(v *store.View, q store.ContentQuery) ([]store.Share, int, error) {
			return v.Instances().Share(q)
		}, describeInstances)
	}
	homes, total, err := locate(ctx, a, q, func(v *store.View, q store.ContentQuery) ([]store.Home, int, error) {
		return v.Instances().Find(q)
	})
	if err != nil {
		return nil, 0, err
	}
	// Each deployment is read once, and let go before the next.
	positions := map[string][]int{}
	for i, home := range homes {
		positions[home.Deployment] = append(positions[home.Deployment], i)
	}
	page = make([]client.NodeInstance, len(homes))
	for id, all := range positions {
		d, err := optional(a.open(ctx, id))
		if err != nil {
			return nil, 0, err
		}
		for i := 0; i < len(all) && d != nil; i++ {
			if record := d.Topology().Record(homes[all[i]].Instance); record != nil {
				page[all[i]] = describeInstance(d, record)
			}
		}
	}
	goneMeanwhile := func(instance client.NodeInstance) bool { return instance.ID == "" }
	return slices.DeleteFunc(page, goneMeanwhile), total, nil
}

func describeInstances(d *workflow.Deployment) []client.NodeInstance {
	records := append(d.Topology().Records(), d.Topology().Retired()...)
	return mapSlice(records, func(record *model.Instance) client.NodeInstance { return describeInstance(d, record) })
}

func describeInstance(d *workflow.Deployment, record *model.Instance) client.NodeInstance {
	return client.NodeInstance{
		InstanceDocument: plan.DescribeInstance(d.Topology().NodeOf(record.ID), &record.Instance), Deployment: d.Record().ID,
		State: string(record.State), Version: record.Version, Runtime: showRuntime(d, record), Broken: record.Broken,
		Retired: record.Retired != nil,
		Origin:  deploymentOrigin(d.Record()),
		Drift: mapSlice(record.Drift, func(d model.Drift) client.Drift {
			return client.Drift{Field: d.Field, Wanted: d.Wanted, Actual: d.Actual}
		}),
	}
}

// NodeInstance finds an instance by its id alone.
func (a *Access) NodeInstance(ctx context.Context, id string) (client.NodeInstance, error) {
	d, record, err := a.findInstance(ctx, plan.InstanceID(id))
	if err != nil {
		return client.NodeInstance{}, err
	}
	return describeInstance(d, record), nil
}

func (a *Access) findInstance(ctx context.Context, id plan.InstanceID) (*workflow.Deployment, *model.Instance, error) {
	notFound := fmt.Errorf("node instance %q %w", id, store.ErrNotFound)
	homes, _, err := locate(ctx, a, store.ContentQuery{IDs: []string{string(id)}, Size: 1}, func(v *store.View, q store.ContentQuery) ([]store.Home, int, error) {
		return v.Instances().Find(q)
	})
	if len(homes) == 0 || err != nil {
		return nil, nil, cmp.Or(err, notFound)
	}
	d, err := a.open(ctx, homes[0].Deployment)
	if err != nil {
		return nil, nil, err
	}
	if record := d.Topology().Record(id); record != nil {
		return d, record, nil
	}
	return nil, nil, notFound
}

// UpdateNodeInstance changes an instance while no workflow owns its deployment.
func (a *Access) UpdateNodeInstance(ctx context.Context, id string, update client.InstanceUpdate) (client.NodeInstance, error) {
	if state := lifecycle.State(update.State); state != "" && !slices.Contains(lifecycle.States(), state) {
		return client.NodeInstance{}, fault.New(fault.Invalid, "there is no state %q: use one of %v", state, lifecycle.States())
	}
	d, record, err := a.findInstance(ctx, plan.InstanceID(id))
	if err != nil {
		return client.NodeInstance{}, err
	}
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		owner, err := tx.Deployments().Get(d.Record().DeploymentKey)
		if err != nil {
			return err
		}
		if record, err = tx.Instances().Get(owner.DeploymentKey, plan.InstanceID(id)); err != nil {
			return err
		}
		switch {
		case owner.Busy():
			return fault.New(fault.Busy, "deployment %q is running execution %s: change its instances when that has ended", owner.ID, owner.Latest)
		case update.Version != record.Version && update.Version != record.Version+1: // as Cloudify's command line sends
			return fault.New(fault.Conflict, "node instance %q is at version %d, not %d", id, record.Version, update.Version)
		}
		applyUpdate(d, record, update)
		owner.TakeLease() // so that a workflow planned from the old record is planned again
		tx.Deployments().Put(owner)
		tx.Instances().Put(owner.DeploymentKey, record)
		return nil
	})
	if err != nil {
		return client.NodeInstance{}, err
	}
	return describeInstance(d, record), nil
}

func applyUpdate(d *workflow.Deployment, record *model.Instance, update client.InstanceUpdate) {
	record.Version += workflow.RuntimeVersionStep
	if update.State != "" {
		record.State = lifecycle.State(update.State)
	}
	if update.Runtime != nil {
		d.Rewrite(record, unredact(d, update.Runtime, record))
	}
}
