package manager

import (
	"cmp"
	"context"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// relabel returns present if no labels are given. Reserved ones are never lost.
func relabel(present map[string][]string, change client.DetailsChange) (labelSet, error) {
	if change.Creator != "" {
		return nil, fault.New(fault.Invalid, "a change of creator is not supported")
	}
	labels := labelSet{}
	for key, values := range present {
		if change.Labels == nil || plan.IsReservedLabel(key) {
			labels.add(key, values...)
		}
	}
	for _, given := range change.Labels {
		for key, text := range given {
			labels.add(key, text)
		}
	}
	return labels, labels.check()
}

func (s labelSet) check() error {
	const maxLabels = 1000
	if count := len(s.list()); count > maxLabels {
		return fault.New(fault.Invalid, "there are %d labels, and the most is %d", count, maxLabels)
	}
	return nil
}

// ChangeDeployment sets a deployment's labels, name or visibility.
func (a *Access) ChangeDeployment(ctx context.Context, id string, change client.DetailsChange) (changed client.Deployment, err error) {
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		d, err := a.readDeployment(&tx.View, id)
		if err != nil {
			return err
		}
		labels, badLabels := relabel(d.Labels, change)
		visibility, badVisibility := a.deploymentVisibility(cmp.Or(d.Visibility, store.Shared), change.Visibility)
		if d.Visibility == store.Private && visibility == store.Shared {
			badVisibility = a.checkShareable(&tx.View, d)
		}
		d.Labels, d.Visibility, d.DisplayName = labels, visibility, cmp.Or(change.DisplayName, d.DisplayName)
		tx.Deployments().Put(d)
		changed = a.describeDeployment(d)
		return cmp.Or(badLabels, badVisibility)
	})
	return changed, err
}

// ChangeBlueprint sets a blueprint's labels or visibility.
func (a *Access) ChangeBlueprint(ctx context.Context, id string, change client.DetailsChange) (changed client.Blueprint, err error) {
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		b, err := a.changeableBlueprint(&tx.View, id)
		if err != nil {
			return err
		}
		labels, badLabels := relabel(b.Labels, change)
		visibility, badVisibility := a.widen(cmp.Or(b.Visibility, store.Shared), change.Visibility)
		widened := visibility != b.Visibility
		if b.Labels, b.Visibility = labels, visibility; widened {
			err = a.checkBlueprintUnique(&tx.View, b)
		}
		tx.Blueprints().Change(b)
		changed = a.describeBlueprint(b)
		return cmp.Or(badLabels, badVisibility, err)
	})
	return changed, err
}
