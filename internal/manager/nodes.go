package manager

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/workflow"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/internal/workflow/redact"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
)

// gather lists what the named deployments hold, or with no names, all of them.
func gather[T any](ctx context.Context, a *Access, ids []string, list func(*workflow.Deployment) []T) ([]T, error) {
	named := len(ids) > 0
	if !named {
		all, _, err := a.Deployments(ctx, store.Query{ByID: true, Size: store.All})
		if err != nil {
			return nil, err
		}
		ids = mapSlice(all, func(d client.Deployment) string { return d.ID })
	}
	var items []T
	for _, id := range ids {
		d, err := a.open(ctx, id)
		if !named {
			d, err = optional(d, err) // it may have been deleted meanwhile
		}
		if err != nil {
			return nil, err
		}
		if d != nil {
			items = append(items, list(d)...)
		}
	}
	return items, nil
}

// Nodes lists the nodes of the named deployments, or of all.
func (a *Access) Nodes(ctx context.Context, deployments []string) ([]client.Node, error) {
	return gather(ctx, a, deployments, func(d *workflow.Deployment) []client.Node {
		t := d.Topology()
		return mapSlice(t.Nodes(), func(node *plan.Node) client.Node {
			count, actual := t.Count(string(node.ID), node.Counts), len(t.InstancesOf(node.ID))
			return client.Node{
				NodeDocument: redactNode(d.Redactor(), dsl.DescribeNode(node)), Deployment: d.Record().ID, Blueprint: d.Record().Blueprint,
				Count: count, Planned: count, Default: node.Counts.Default, Min: node.Counts.Min, Max: node.Counts.Max, Actual: actual, ActualPlanned: actual,
				Origin: deploymentOrigin(d.Record()),
			}
		})
	})
}

func redactNode(r *redact.Redactor, node dsl.NodeDocument) dsl.NodeDocument {
	redactOperations := func(operations map[string]dsl.OperationDocument) {
		for name, operation := range operations {
			operation.Inputs = r.Map(operation.Inputs)
			operations[name] = operation
		}
	}
	node.Properties = r.Map(node.Properties)
	redactOperations(node.Operations)
	for i, relationship := range node.Relationships {
		node.Relationships[i].Properties = r.Map(relationship.Properties)
		redactOperations(relationship.SourceOperations)
		redactOperations(relationship.TargetOperations)
	}
	return node
}

// NodeInstances lists the instances of the named deployments, or of all.
func (a *Access) NodeInstances(ctx context.Context, deployments []string) ([]client.NodeInstance, error) {
	return gather(ctx, a, deployments, func(d *workflow.Deployment) []client.NodeInstance {
		return mapSlice(d.Topology().Records(), func(record *store.Instance) client.NodeInstance { return describeInstance(d, record) })
	})
}

func describeInstance(d *workflow.Deployment, record *store.Instance) client.NodeInstance {
	return client.NodeInstance{
		InstanceDocument: dsl.DescribeInstance(d.Topology().Node(record.Node), &record.Instance), Deployment: d.Record().ID,
		State: string(record.State), Version: record.Version, Runtime: d.Redactor().Map(record.Runtime), Broken: record.Broken,
		Origin: deploymentOrigin(d.Record()),
		Drift: mapSlice(record.Drift, func(d store.Drift) client.Drift {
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

func (a *Access) findInstance(ctx context.Context, id plan.InstanceID) (*workflow.Deployment, *store.Instance, error) {
	notFound := fmt.Errorf("node instance %q %w", id, store.ErrNotFound)
	key, err := store.Read(ctx, a.store, func(v *store.View) (store.DeploymentKey, error) {
		all, err := v.Homes(a.tenant, id)
		if err != nil {
			return store.DeploymentKey{}, err
		}
		for _, key := range all {
			if hidden, err := a.hides(v, key.ID); !hidden || err != nil {
				return key, err
			}
		}
		return store.DeploymentKey{}, notFound
	})
	if err != nil {
		return nil, nil, err
	}
	d, err := a.executor.Open(ctx, key)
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
		return client.NodeInstance{}, fault.New(client.BadParameters, "there is no state %q: use one of %v", state, lifecycle.States())
	}
	d, record, err := a.findInstance(ctx, plan.InstanceID(id))
	if err != nil {
		return client.NodeInstance{}, err
	}
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		owner, err := tx.Deployment(d.Record().DeploymentKey)
		if err != nil {
			return err
		}
		if record, err = tx.Instance(owner.DeploymentKey, plan.InstanceID(id)); err != nil {
			return err
		}
		switch {
		case owner.Busy():
			return fault.New(client.RunningExecution, "deployment %q is running execution %s: change its instances when that has ended", owner.ID, owner.Latest)
		case record.Version > update.Version: // Cloudify's command line sends the next one
			return fault.New(client.Conflict, "node instance %q is at version %d, not %d", id, record.Version, update.Version)
		}
		applyUpdate(record, update, d.Redactor())
		owner.TakeLease() // so that a workflow planned from the old record is planned again
		tx.PutDeployment(owner)
		tx.PutInstance(owner.DeploymentKey, record)
		return nil
	})
	if err != nil {
		return client.NodeInstance{}, err
	}
	return describeInstance(d, record), nil
}

func applyUpdate(record *store.Instance, update client.InstanceUpdate, r *redact.Redactor) {
	record.Version++
	if update.State != "" {
		record.State = lifecycle.State(update.State)
	}
	if update.Runtime != nil {
		record.Runtime = unredact(update.Runtime, r.Map(record.Runtime), record.Runtime)
	}
}

// unredact puts the stored value back wherever edited still has it as it was shown.
func unredact(edited, shown, stored map[string]any) value.Map {
	merged := make(value.Map, len(edited))
	for key, v := range edited {
		inner, isMap := v.(map[string]any)
		innerShown, _ := shown[key].(map[string]any)
		innerStored, _ := stored[key].(map[string]any)
		switch {
		case isMap:
			merged[key] = map[string]any(unredact(inner, innerShown, innerStored))
		case reflect.DeepEqual(v, shown[key]):
			merged[key] = stored[key]
		default:
			merged[key] = v
		}
	}
	return merged
}
