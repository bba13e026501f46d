package manager

import (
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
)

// readsCapability is the one reason for a dependency that is no instance's id.
const readsCapability = "get_capability"

// depend records that consumer needs provider. The caller stores both.
func depend(consumer, provider *store.Deployment, reason string) {
	if provider.Consumers == nil {
		provider.Consumers = map[string][]string{}
	}
	if reasons := provider.Consumers[consumer.ID]; !slices.Contains(reasons, reason) {
		provider.Consumers[consumer.ID] = append(reasons, reason)
	}
	if !slices.Contains(consumer.Providers, provider.ID) {
		consumer.Providers = append(consumer.Providers, provider.ID)
	}
}

func undepend(consumer, provider *store.Deployment, reason string) {
	reasons := slices.DeleteFunc(provider.Consumers[consumer.ID], func(other string) bool { return other == reason })
	if len(reasons) == 0 {
		delete(provider.Consumers, consumer.ID)
	} else {
		provider.Consumers[consumer.ID] = reasons
	}
}

// linkProviders makes a deployment depend on those whose capabilities p reads, and on
// no others for that reason. The caller stores d.
func linkProviders(tx *store.Tx, d *store.Deployment, p *plan.Plan) error {
	wanted := capabilityProviders(p, d)
	for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(wanted, d.Providers)))) {
		provider, err := optional(tx.Deployments().Get(store.DeploymentKey{Tenant: d.Tenant, ID: id}))
		if err != nil {
			return err
		} else if provider == nil { // one of the blueprint's own Components may yet make it
			continue
		}
		switch sees, err := tx.Deployments().Sees(d, provider.Visibility, provider.CreatedBy); {
		case err != nil:
			return err
		case sees && slices.Contains(wanted, id):
			depend(d, provider, readsCapability)
		default:
			undepend(d, provider, readsCapability)
		}
		tx.Deployments().Put(provider)
	}
	return nil
}

// release takes back all that a deployment depended on.
func release(tx *store.Tx, who auth.Principal, consumer *store.Deployment) error {
	for _, id := range consumer.Providers {
		provider, err := optional(tx.Deployments().Get(deploymentKey(who, id)))
		if err != nil {
			return err
		}
		if provider != nil {
			delete(provider.Consumers, consumer.ID)
			tx.Deployments().Put(provider)
		}
	}
	return dropLeftSecrets(tx, consumer)
}

// checkShareable refuses to share a deployment that would then lose sight of
// one that it needs, such as a Component's child.
func checkShareable(v *store.View, who auth.Principal, d *store.Deployment) error {
	for _, id := range d.Providers {
		provider, err := optional(v.Deployments().Get(deploymentKey(who, id)))
		if err != nil {
			return err
		}
		if provider != nil && provider.Visibility == store.Private && provider.Consumers[d.ID] != nil {
			return fault.New(fault.WrongState, "deployment %q needs the private deployment %q: widen that one first", d.ID, id)
		}
	}
	return nil
}

// checkUnneeded refuses to take a deployment from its consumers, one aside.
func checkUnneeded(d *store.Deployment, action, aside string) error {
	consumers := slices.DeleteFunc(slices.Sorted(maps.Keys(d.Consumers)), func(id string) bool { return id == aside })
	if len(consumers) > 0 {
		return fault.New(fault.Needed, "deployment %q is needed by %s: remove those first, or %s it by force",
			d.ID, abridge(consumers), action)
	}
	return nil
}

// checkChildrenGone refuses a recursive uninstall while it would leave a child
// installed. A Component's child goes with its node.
func (s *Executions) checkChildrenGone(ctx context.Context, who auth.Principal, parent string) error {
	all, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.Deployment, error) {
		all, _, err := v.Deployments().Find(store.Where(who.Tenant, store.LabelField, component.ParentLabel+":"+parent))
		return all, err
	})
	var children []string
	for _, d := range all {
		if len(d.Labels[component.OwnerLabel]) == 0 {
			children = append(children, d.ID)
		}
	}
	if len(children) > 0 {
		return fault.New(fault.InvalidParameters,
			"the parameter \"recursive\" is not supported for the children %s: use \"cfy-go uninstall --recursive\"",
			abridge(children))
	}
	return err
}

// capabilityProviders returns the other deployments whose capabilities a plan
// is known to read.
func capabilityProviders(p *plan.Plan, d *store.Deployment) (providers []string) {
	for _, reference := range dsl.References(p.Expressions()) {
		if id, known := reference.Name(); known && reference.Referent == plan.Capability {
			providers = append(providers, id)
		} else if reference.Referent == plan.ParentCapability {
			providers = append(providers, d.Labels[component.ParentLabel]...)
		}
	}
	slices.Sort(providers)
	return slices.DeleteFunc(slices.Compact(providers), func(id string) bool { return id == d.ID })
}
