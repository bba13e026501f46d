package manager

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/workdir"
)

// bringDeployments stores those that the trial has let through. Each has all its ties from the start, so they
// need no order.
func (in *intake) bringDeployments(ctx context.Context, all *verdicts) error {
	var arriving []*estate.Deployment
	var needed, outdated []estate.Key
	for key, v := range all.of {
		switch {
		case v.arrives():
			arriving = append(arriving, in.source.Deployments[key])
		case v.outcome == Kept && len(v.consumers) > 0:
			needed = append(needed, key)
		case v.outcome == Refused && v.here != nil:
			outdated = append(outdated, key)
		}
	}
	err := forEach(ctx, needed, func(ctx context.Context, key estate.Key) error {
		return in.store.Update(ctx, func(tx *store.Tx) error { return all.tieToKept(tx, key) })
	})
	if err := cmp.Or(err, forEach(ctx, outdated, in.markOutdated)); err != nil {
		return err
	}
	return in.eachDeployment(ctx, arriving,
		func(ctx context.Context, d *estate.Deployment, patternOf patternSource) error {
			a, err := in.draft(ctx, d, patternOf)
			if err == nil {
				err = in.bringDeployment(ctx, a, all.of[d.Key()])
			}
			if fault.IsRefusal(err) {
				return fault.New(fault.Conflict, "deployment %q: %v. Repeat the command to go on from there", d.ID, err)
			}
			return err
		})
}

// markOutdated keeps an earlier arrival from being confirmed until a later one has replaced it.
func (in *intake) markOutdated(ctx context.Context, key estate.Key) error {
	return in.store.Update(ctx, func(tx *store.Tx) error {
		d, err := optional(tx.Deployments().Get(store.DeploymentKey(key)))
		if d != nil && d.Unconfirmed() {
			d.Hold.Stage = store.Arriving
			tx.Deployments().Put(d)
		}
		return err
	})
}

// tieToKept gives a deployment that is here already the consumers that are about to arrive.
func (all *verdicts) tieToKept(tx *store.Tx, key estate.Key) error {
	provider, err := tx.Deployments().Get(store.DeploymentKey(key))
	if err != nil {
		return err
	}
	for id, reasons := range all.of[key].consumers {
		for i := 0; i < len(reasons) && all.of[estate.Key{Tenant: key.Tenant, ID: id}].arrives(); i++ {
			depend(&store.Deployment{DeploymentKey: store.DeploymentKey{ID: id}}, provider, reasons[i])
		}
	}
	tx.Deployments().Put(provider)
	return nil
}

func (in *intake) bringDeployment(ctx context.Context, a *arrival, v *verdict) error {
	spool := &archive.Spool{Folder: in.compiler.scratch}
	defer spool.Close()
	folder, err := in.source.Workdir(a.source, spool)
	if err != nil {
		return err
	}
	record := a.Record()
	record.Consumers, record.Providers = v.consumers, slices.Sorted(maps.Keys(a.providers))
	if v.owner != "" {
		Labels(record.Labels).Add(component.OwnerLabel, v.owner)
	}
	// What reads another deployment is recorded only once that is sure to be here.
	done := len(a.providers) == 0 && in.executor.AdoptInPlace(ctx, a.candidate())
	record.Hold = &store.Hold{Stage: store.Arrived, Digest: v.digest, Unclaimed: !done}
	if folder == nil || len(folder.File) == 0 {
		return in.store.Update(ctx, a.put)
	}
	record.Hold.Stage = store.Arriving
	if err := in.store.Update(ctx, a.put); err != nil {
		return err
	}
	guard := func(tx *store.Tx) error {
		_, err := a.stillArriving(tx)
		return err
	}
	if err := workdir.Fill(ctx, in.store, record.DeploymentKey, folder, in.compiler.scratch, guard); err != nil {
		return err
	}
	return in.store.Update(ctx, func(tx *store.Tx) error {
		stored, err := a.stillArriving(tx)
		if err == nil {
			stored.Hold.Stage = store.Arrived
			tx.Deployments().Put(stored)
		}
		return err
	})
}

func (a *arrival) stillArriving(tx *store.Tx) (*store.Deployment, error) {
	stored, err := tx.Deployments().Get(a.Record().DeploymentKey)
	if err == nil && (stored.Hold == nil || *stored.Hold != *a.Record().Hold) {
		return nil, fault.New(fault.Conflict, "it changed here meanwhile")
	}
	return stored, err
}

// put stores the deployment, in place of an earlier arrival of it that has not been confirmed.
func (a *arrival) put(tx *store.Tx) error {
	record, p := *a.Record(), a.Topology().Plan()
	record.Consumers = maps.Clone(record.Consumers)
	key := record.DeploymentKey
	old, err := optional(tx.Deployments().Get(key))
	if err == nil && old != nil {
		err = a.displace(tx, old, &record)
	}
	_, noTenant := tx.Tenants().Get(key.Tenant)
	_, noBlueprint := tx.Blueprints().Get(record.BlueprintKey())
	if err := cmp.Or(err, noTenant, noBlueprint, tx.Plugins().Require(key.Tenant, p.Uploads())); err != nil {
		return err
	}
	tx.Revisions().Revise(&record, p, store.NewRevision(p, record.Blueprint, nil, record.CreatedBy))
	tx.Deployments().Put(&record)
	tx.Deployments().Conceal(key, a.secrets...)
	for _, instance := range a.Topology().Records() {
		tx.Instances().Put(key, instance)
	}
	for _, wanted := range a.schedules {
		s := *wanted
		if before, err := optional(tx.Schedules().Get(s.ScheduleKey)); err != nil {
			return err
		} else if before != nil {
			s.Revision = before.Revision
		}
		if err := tx.Schedules().Put(s); err != nil {
			return err
		}
	}
	return nil
}

// displace clears away an earlier arrival, but for what others have come to need of it.
func (a *arrival) displace(tx *store.Tx, old, record *store.Deployment) error {
	if old.UID != record.UID || !old.Unconfirmed() {
		return fault.New(fault.Conflict, "it changed here meanwhile")
	}
	record.Fence = old.Fence + 1
	for id, reasons := range old.Consumers {
		for _, reason := range reasons {
			depend(&store.Deployment{DeploymentKey: store.DeploymentKey{ID: id}}, record, reason)
		}
	}
	for _, id := range old.Providers {
		provider, err := optional(tx.Deployments().Get(store.DeploymentKey{Tenant: old.Tenant, ID: id}))
		if err != nil {
			return err
		} else if provider != nil && a.providers[id] == nil {
			delete(provider.Consumers, old.ID)
			tx.Deployments().Put(provider)
		}
	}
	return tx.Deployments().Delete(old.DeploymentKey, time.Now())
}
