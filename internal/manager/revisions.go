package manager

import (
	"cmp"
	"context"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// ExpireRevisions deletes the blueprints that were uploaded for one deployment, which has not run
// under them since before a time and would not return to them by itself. It counts them.
func (s *Updates) ExpireRevisions(ctx context.Context, before time.Time) (deleted int, err error) {
	keys, err := store.Read(ctx, s.store, func(v *store.View) ([]store.DeploymentKey, error) {
		return v.Deployments().Keys()
	})
	for i := 0; i < len(keys) && err == nil; i++ {
		who := actingFor(keys[i].Tenant, store.Admin)
		var due []*store.Blueprint
		find := func(v *store.View) (err error) {
			due, err = outlived(v, who, keys[i], before)
			return err
		}
		if err = s.store.View(ctx, find); err != nil || len(due) == 0 {
			continue
		}
		err = s.store.Update(ctx, func(tx *store.Tx) error {
			err := find(&tx.View)
			for _, b := range due {
				tx.Blueprints().Delete(b.BlueprintKey)
				tx.Revisions().Expire(keys[i], b.ID)
			}
			return err
		})
		if err == nil {
			deleted += len(due)
		}
	}
	return deleted, err
}

func outlived(
	v *store.View, who auth.Principal, key store.DeploymentKey, before time.Time,
) (due []*store.Blueprint, err error) {
	uploaded, _, err := v.Blueprints().Find(store.Where(key.Tenant, store.ForField, key.ID))
	if len(uploaded) == 0 || err != nil {
		return nil, err
	}
	updates, err := v.Revisions().Updates(key)
	if len(updates) == 0 || err != nil {
		return nil, err
	}
	revisions, err := v.Revisions().List(key)
	lastUse := map[string]time.Time{}
	for i := 1; i < len(revisions); i++ {
		lastUse[revisions[i-1].Blueprint] = revisions[i].CreatedAt
	}
	nested, badNested := v.Deployments().NestedPlans(key)
	for parent, p := range nested {
		if snapshot, is := topology.SnapshotIn(parent, p); is {
			lastUse[snapshot.Blueprint] = before
		}
	}
	err = cmp.Or(err, badNested)
	for _, b := range uploaded {
		if b.Visibility == store.Global || !b.CreatedAt.Before(before) || !lastUse[b.ID].Before(before) {
			continue
		}
		deployments, importers, err := usersOf(v, who, b)
		if err != nil {
			return nil, err
		}
		if len(deployments)+len(importers) == 0 {
			due = append(due, b)
		}
	}
	return due, err
}
