package manager

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
)

// These are the reasons for a dependency that a plan's functions give. readsGroup is followed by the group's id.
const (
	readsCapability = "get_capability"
	readsGroup      = "get_group_capability:"
)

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

func isFromPlan(reason string) bool {
	return reason == readsCapability || strings.HasPrefix(reason, readsGroup)
}

func undepend(consumer string, provider *store.Deployment, reason string) {
	reasons := slices.DeleteFunc(provider.Consumers[consumer], func(other string) bool { return other == reason })
	if len(reasons) == 0 {
		delete(provider.Consumers, consumer)
	} else {
		provider.Consumers[consumer] = reasons
	}
}

// linkProviders makes a deployment depend on those whose capabilities p reads, and on
// no others for that reason. The caller stores d.
func linkProviders(tx *store.Tx, d *store.Deployment, p *plan.Plan) error {
	wanted, err := groupProviders(&tx.View, p, d)
	if err != nil {
		return err
	}
	for _, id := range capabilityProviders(p, d) {
		wanted[id] = append(wanted[id], readsCapability)
	}
	ids := slices.AppendSeq(slices.Clone(d.Providers), maps.Keys(wanted))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		provider, err := optional(tx.Deployments().Get(store.DeploymentKey{Tenant: d.Tenant, ID: id}))
		if err != nil {
			return err
		} else if provider == nil { // one of the blueprint's own Components may yet make it
			continue
		}
		sees, err := tx.Deployments().Sees(d, provider.Visibility, provider.CreatedBy)
		if err != nil {
			return err
		}
		for _, reason := range slices.Clone(provider.Consumers[d.ID]) {
			if isFromPlan(reason) {
				undepend(d.ID, provider, reason)
			}
		}
		for i := 0; i < len(wanted[id]) && sees; i++ {
			depend(d, provider, wanted[id][i])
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

// groupProviders returns the present members of the groups whose capabilities a plan is known to read, each with its
// reasons. It leaves out the deployment's own groups, whose members would all hold each other.
func groupProviders(v *store.View, p *plan.Plan, d *store.Deployment) (map[string][]string, error) {
	providers := map[string][]string{}
	for _, reference := range dsl.References(p.Expressions()) {
		group, known := reference.Name()
		if !known || reference.Referent != plan.GroupCapability || slices.Contains(d.Groups, group) {
			continue
		}
		members, err := v.Deployments().MembersSeenBy(d, group)
		if err != nil && !errors.Is(err, store.ErrNotFound) { // the group may yet be made
			return nil, err
		}
		for _, id := range members {
			providers[id] = append(providers[id], readsGroup+group)
		}
	}
	return providers, nil
}
