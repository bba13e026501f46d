package manager

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Dependencies tells which deployments need which, and takes those that no blueprint shows.
type Dependencies struct{ records }

// Dependency is one reason for which Consumer needs Provider: the id of the instance that does, "get_capability",
// or the words of whoever declared it.
type Dependency struct {
	Consumer, Provider, Reason string
	Origin
}

// List lists those between deployments that the principal sees. Either id is "" for any.
func (s *Dependencies) List(ctx context.Context, who auth.Principal, consumer, provider string) ([]Dependency, error) {
	return store.Read(ctx, s.store, func(v *store.View) (all []Dependency, err error) {
		q := store.Query{Scopes: []store.Scope{who.Scope()}, Size: store.All}
		if provider != "" {
			q.IDs = []string{provider}
		} else if consumer != "" {
			d, err := optional(readDeployment(v, who, consumer))
			if d == nil || len(d.Providers) == 0 {
				return nil, err
			}
			q.IDs = d.Providers
		}
		providers, _, err := v.Deployments().Find(q)
		for _, p := range providers {
			for _, id := range slices.Sorted(maps.Keys(p.Consumers)) {
				if consumer != "" && id != consumer {
					continue
				}
				d, failure := optional(readDeployment(v, who, id))
				for i := 0; d != nil && i < len(p.Consumers[id]); i++ {
					all = append(all, Dependency{id, p.ID, p.Consumers[id][i], deploymentOrigin(d)})
				}
				err = cmp.Or(err, failure)
			}
		}
		return all, err
	})
}

// Providers returns all that a deployment needs, directly or through others that the principal sees.
func (s *Dependencies) Providers(ctx context.Context, who auth.Principal, id string) ([]string, error) {
	return store.Read(ctx, s.store, func(v *store.View) ([]string, error) { return providersOf(v, who, id) })
}

func providersOf(v *store.View, who auth.Principal, id string) (found []string, _ error) {
	first, err := readDeployment(v, who, id)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{id: true}
	for queue := []*store.Deployment{first}; len(queue) > 0; queue = queue[1:] {
		for _, id := range queue[0].Providers {
			p, err := optional(readDeployment(v, who, id))
			if err != nil {
				return nil, err
			} else if p != nil && !seen[id] && p.Consumers[queue[0].ID] != nil {
				queue, found, seen[id] = append(queue, p), append(found, id), true
			}
		}
	}
	return found, nil
}

// Declare keeps a provider from being uninstalled or deleted while the consumer is there.
func (s *Dependencies) Declare(ctx context.Context, who auth.Principal, d Dependency) (Dependency, error) {
	const longestReason = 256
	if d.Reason == "" || isFromPlan(d.Reason) || len(d.Reason) > longestReason {
		return d, fault.New(fault.Invalid, "give the dependency a reason of your own, in up to %d bytes", longestReason)
	}
	err := s.change(ctx, who, d, func(v *store.View, consumer, provider *store.Deployment) error {
		further, err := providersOf(v, actingFor(who.Tenant, who.User), provider.ID)
		if consumer.ID == provider.ID || slices.Contains(further, consumer.ID) {
			return fault.New(fault.Conflict, "deployment %q would come to depend on itself", consumer.ID)
		}
		d.Origin = deploymentOrigin(consumer)
		depend(consumer, provider, d.Reason)
		return err
	})
	return d, err
}

// Withdraw takes one reason back.
func (s *Dependencies) Withdraw(ctx context.Context, who auth.Principal, d Dependency) error {
	return s.change(ctx, who, d, func(_ *store.View, consumer, provider *store.Deployment) error {
		if !slices.Contains(provider.Consumers[consumer.ID], d.Reason) {
			return fault.New(fault.NotFound, "deployment %q does not depend on %q for the reason %q",
				consumer.ID, provider.ID, d.Reason)
		}
		undepend(consumer.ID, provider, d.Reason)
		return nil
	})
}

func (s *Dependencies) change(
	ctx context.Context, who auth.Principal, d Dependency,
	change func(v *store.View, consumer, provider *store.Deployment) error,
) error {
	if err := who.Require(auth.Operate); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		consumer, badConsumer := readDeployment(&tx.View, who, d.Consumer)
		provider, badProvider := readDeployment(&tx.View, who, d.Provider)
		if err := cmp.Or(badConsumer, badProvider); err != nil {
			return err
		}
		err := change(&tx.View, consumer, provider)
		tx.Deployments().Put(consumer)
		tx.Deployments().Put(provider)
		return err
	})
}
