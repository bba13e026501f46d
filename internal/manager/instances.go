package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Instances shows the copies of nodes, and lets an operator correct one.
type Instances struct{ records }

// Instance is one copy of a node.
type Instance struct {
	plan.InstanceDocument
	Deployment string
	State      lifecycle.State
	Version    int
	Runtime    value.Map
	// Retired marks a generation that an unfinished update has replaced or removed.
	Retired bool
	// Broken and Drift are what the last checks found, until it is mended.
	Broken string
	Drift  []model.Drift
	// Setback is nil unless a workflow has failed or stopped at it.
	Setback *Setback
	// Origin is the deployment's.
	Origin
}

// InstanceChange is for an instance of an idle deployment.
type InstanceChange struct {
	// Version is the one that was read, or the one after it: see workflow.RuntimeVersionStep.
	Version int
	// Force applies it whatever the version is.
	Force bool
	// Runtime, unless nil, replaces the runtime properties. One that comes back as it was shown keeps its secrets.
	Runtime value.Map
	State   lifecycle.State
}

func showInstance(d *workflow.Deployment, record *model.Instance) Instance {
	return Instance{
		InstanceDocument: plan.DescribeInstance(d.Topology().NodeOf(record.ID), &record.Instance),
		Deployment:       d.Record().ID,
		State:            record.State,
		Version:          record.Version,
		Runtime:          showRuntime(d, record),
		Retired:          record.Retired != nil,
		Broken:           record.Broken,
		Drift:            record.Drift,
		Setback:          showSetback(d.Record(), record),
		Origin:           deploymentOrigin(d.Record()),
	}
}

func showInstances(d *workflow.Deployment) []Instance {
	all := append(d.Topology().Records(), d.Topology().Aside()...)
	return mapSlice(all, func(record *model.Instance) Instance { return showInstance(d, record) })
}

// List returns the instances of the named deployments.
func (s *Instances) List(ctx context.Context, who auth.Principal, deployments []string) ([]Instance, error) {
	return gather(ctx, s.records, who, deployments, showInstances)
}

// Find returns a page of all deployments' instances, and how many all pages hold.
func (s *Instances) Find(ctx context.Context, who auth.Principal, q store.ContentQuery) ([]Instance, int, error) {
	switch {
	case len(q.States) > 0:
		return s.findInStates(ctx, who, q)
	case q.ByNode || len(q.Nodes)+len(q.IDs) > 0:
		return s.findByIndex(ctx, who, q)
	}
	divide := func(v *store.View, q store.ContentQuery) ([]store.Share, int, error) { return v.Instances().Share(q) }
	return gatherPage(ctx, s.records, who, q, divide, showInstances)
}

func (s *Instances) findInStates(
	ctx context.Context, who auth.Principal, q store.ContentQuery,
) ([]Instance, int, error) {
	divide := func(v *store.View, q store.ContentQuery) ([]store.Share, int, error) {
		return v.Instances().ShareInStates(q)
	}
	inOtherState := func(instance Instance) bool { return !slices.Contains(q.States, string(instance.State)) }
	return gatherPage(ctx, s.records, who, q, divide, func(d *workflow.Deployment) []Instance {
		return slices.DeleteFunc(showInstances(d), inOtherState)
	})
}

func findHomes(v *store.View, q store.ContentQuery) ([]store.Home, int, error) {
	return v.Instances().Find(q)
}

func (s *Instances) findByIndex(
	ctx context.Context, who auth.Principal, q store.ContentQuery,
) (page []Instance, total int, err error) {
	homes, total, err := locate(ctx, s.records, who, q, findHomes)
	if err != nil {
		return nil, 0, err
	}
	// Each deployment is read once, and let go before the next.
	positions := map[string][]int{}
	for i, home := range homes {
		positions[home.Deployment] = append(positions[home.Deployment], i)
	}
	page = make([]Instance, len(homes))
	for id, all := range positions {
		d, err := optional(s.open(ctx, who, id))
		if err != nil {
			return nil, 0, err
		}
		for i := 0; i < len(all) && d != nil; i++ {
			if record := d.Topology().Record(homes[all[i]].Instance); record != nil {
				page[all[i]] = showInstance(d, record)
			}
		}
	}
	goneMeanwhile := func(instance Instance) bool { return instance.ID == "" }
	return slices.DeleteFunc(page, goneMeanwhile), total, nil
}

// Get finds an instance by its id alone.
func (s *Instances) Get(ctx context.Context, who auth.Principal, id string) (Instance, error) {
	d, record, err := s.findInstance(ctx, who, plan.InstanceID(id))
	if err != nil {
		return Instance{}, err
	}
	return showInstance(d, record), nil
}

func (s *Instances) findInstance(
	ctx context.Context, who auth.Principal, id plan.InstanceID,
) (*workflow.Deployment, *model.Instance, error) {
	notFound := fmt.Errorf("node instance %q %w", id, store.ErrNotFound)
	homes, _, err := locate(ctx, s.records, who, store.ContentQuery{IDs: []string{string(id)}, Size: 1}, findHomes)
	if len(homes) == 0 || err != nil {
		return nil, nil, cmp.Or(err, notFound)
	}
	d, err := s.open(ctx, who, homes[0].Deployment)
	if err != nil {
		return nil, nil, err
	}
	if record := d.Topology().Record(id); record != nil {
		return d, record, nil
	}
	return nil, nil, notFound
}

// Change changes an instance while no workflow owns its deployment.
func (s *Instances) Change(
	ctx context.Context, who auth.Principal, id string, update InstanceChange,
) (Instance, error) {
	if err := who.Require(auth.Operate); err != nil {
		return Instance{}, err
	}
	if state := update.State; state != "" && !slices.Contains(lifecycle.States(), state) {
		return Instance{}, fault.New(fault.Invalid, "there is no state %q: use one of %v", state, lifecycle.States())
	}
	d, record, err := s.findInstance(ctx, who, plan.InstanceID(id))
	if err != nil {
		return Instance{}, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		owner, err := tx.Deployments().Get(d.Record().DeploymentKey)
		if err != nil {
			return err
		}
		if record, err = tx.Instances().Get(owner.DeploymentKey, plan.InstanceID(id)); err != nil {
			return err
		}
		switch {
		case owner.Busy():
			return fault.New(fault.Busy, "deployment %q is running execution %s: change its instances when that has ended",
				owner.ID, owner.Latest)
		case !update.Force && update.Version != record.Version && update.Version != record.Version+1:
			return fault.New(fault.Conflict, "node instance %q is at version %d, not %d", id, record.Version, update.Version)
		}
		applyUpdate(d, record, update)
		return putCorrected(tx, owner, record)
	})
	if err != nil {
		return Instance{}, err
	}
	return showInstance(d, record), nil
}

// putCorrected stores an instance that no workflow has changed, and what follows from that for its deployment.
func putCorrected(tx *store.Tx, d *store.Deployment, record *model.Instance) error {
	old, err := tx.Instances().Get(d.DeploymentKey, record.ID)
	if err != nil {
		return err
	}
	size := d.Size
	if old.State != record.State || old.Broken != record.Broken {
		t, err := workflow.LoadTopology(&tx.View, d)
		if err != nil {
			return err
		}
		t.Update(record.ID, func(loaded *model.Instance) { *loaded = *record })
		size, d.Installed = t.Size(), t.Activity().All
	}
	d.TakeLease() // so that a workflow planned from the old record is planned again
	d.Size = size
	tx.Deployments().Put(d)
	tx.Instances().Put(d.DeploymentKey, record)
	return nil
}

func applyUpdate(d *workflow.Deployment, record *model.Instance, update InstanceChange) {
	record.Version += workflow.RuntimeVersionStep
	if update.State != "" {
		record.State, record.Setback = update.State, nil
	}
	if update.Runtime != nil {
		d.Rewrite(record, unredact(d, update.Runtime, record))
	}
}
