package manager

import (
	"cmp"
	"context"
	"maps"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
)

// GroupDeletion says what goes with a group.
type GroupDeletion struct {
	// Members has the deployments deleted too, and Force is as for one of them.
	Members, Force bool
}

// Delete removes a group. If its members are to go too and one of them cannot, nothing is deleted.
func (s *Groups) Delete(ctx context.Context, who auth.Principal, id string, how GroupDeletion) error {
	check := func(v *store.View) (*store.DeploymentGroup, error) {
		g, err := groupRecords.changeable(v, who, id)
		if err != nil {
			return nil, err
		}
		return g, checkNoneRunsOn(v, who, id, "")
	}
	if how.Members {
		doomed, err := store.Read(ctx, s.store, func(v *store.View) ([]string, error) {
			if _, err := check(v); err != nil {
				return nil, err
			}
			return deletableMembers(v, who, id, how.Force)
		})
		for i := 0; i < len(doomed) && err == nil; i++ {
			err = s.deployments.Delete(ctx, who, doomed[i], how.Force)
		}
		if err != nil {
			return err
		}
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		g, err := check(&tx.View)
		if err != nil {
			return err
		}
		members, _, err := tx.Deployments().Find(store.Where(who.Tenant, store.GroupField, id))
		for _, d := range members {
			leaveGroup(d, id)
			tx.Deployments().Put(d)
		}
		store.DeploymentGroups.Delete(tx, g)
		return err
	})
}

// deletableMembers returns a group's members, each before those that it depends on.
func deletableMembers(v *store.View, who auth.Principal, group string, force bool) (order []string, err error) {
	members, _, err := v.Deployments().Find(membersQuery(who, group))
	if err != nil {
		return nil, err
	}
	left := map[string]*store.Deployment{}
	for _, d := range members {
		left[d.ID] = d
	}
	gone := map[string]bool{}
	var visit func(d *store.Deployment)
	visit = func(d *store.Deployment) {
		delete(left, d.ID)
		for consumer := range d.Consumers {
			if other := left[consumer]; other != nil {
				visit(other)
			}
		}
		maps.DeleteFunc(d.Consumers, func(consumer string, _ []string) bool { return gone[consumer] })
		err = cmp.Or(err, checkDeletable(v, d, force, ""))
		order, gone[d.ID] = append(order, d.ID), true
	}
	for _, d := range members {
		if left[d.ID] != nil {
			visit(d)
		}
	}
	return order, err
}
