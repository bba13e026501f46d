package store

import (
	"errors"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Release is how far Heat has come in letting go of a stack that a deployment is taking over.
type Release struct {
	Deployment DeploymentKey `json:"deployment"`
	HeatURL    string        `json:"heat_url"`
	// Memo is the plugin's own. It outlasts an execution, as another may have to finish the release.
	Memo value.Map `json:"memo,omitempty"`
	// Begun tells that something may have been changed, so that the adoption can only go on.
	Begun bool `json:"begun,omitempty"`
}

var (
	lineages = table[plan.Lineage]{"lineages", "lineage"}
	// heirs finds a deployment by the id of the stack that it was adopted from.
	heirs = table[string]{"heirs", "adopted stack"}
	// liveStacks and releases are kept until the adoption has ended.
	liveStacks = table[*plugins.LiveStack]{"live-stacks", "adoption"}
	releases   = table[*Release]{"releases", "adoption"}
)

// TakeoverView reads what is known of the stacks that have come from Heat.
type TakeoverView struct{ v *View }

// TakeoverTx also writes it.
type TakeoverTx struct {
	TakeoverView
	tx *Tx
}

// Takeovers returns the view of them.
func (v *View) Takeovers() TakeoverView { return TakeoverView{v} }

// Takeovers returns the transaction's part for them.
func (tx *Tx) Takeovers() TakeoverTx { return TakeoverTx{TakeoverView{&tx.View}, tx} }

// Lineage is zero for a deployment that has not come from Heat.
func (in TakeoverView) Lineage(k DeploymentKey) (plan.Lineage, error) {
	lineage, err := lineages.get(in.v, k.key())
	if errors.Is(err, ErrNotFound) {
		return lineage, nil
	}
	return lineage, err
}

// Heir returns the id of the tenant's deployment that a stack has become.
func (in TakeoverView) Heir(tenant, stackID string) (string, error) {
	return heirs.get(in.v, join(tenant, stackID))
}

// LiveStack returns the stack as it was read.
func (in TakeoverView) LiveStack(k DeploymentKey) (*plugins.LiveStack, error) {
	return liveStacks.get(in.v, k.key())
}

// Release returns that of an adoption which has not ended.
func (in TakeoverView) Release(k DeploymentKey) (*Release, error) { return releases.get(in.v, k.key()) }

// Unfinished lists the adoptions of all tenants that have not ended.
func (in TakeoverView) Unfinished() (keys []DeploymentKey, err error) {
	err = releases.scan(in.v, "", "", func(_ string, r *Release) bool {
		keys = append(keys, r.Deployment)
		return true
	})
	return keys, err
}

// Begin stores all that the adoption of a stack starts from.
func (in TakeoverTx) Begin(k DeploymentKey, live *plugins.LiveStack, lineage plan.Lineage, heatURL string) {
	lineages.put(in.tx, k.key(), lineage)
	heirs.put(in.tx, join(k.Tenant, live.ID), k.ID)
	liveStacks.put(in.tx, k.key(), live)
	in.PutRelease(k, &Release{Deployment: k, HeatURL: heatURL})
	for _, id := range nestedStackIDs(lineage) {
		heirs.put(in.tx, join(k.Tenant, id), k.ID)
	}
}

// PutRelease stores r.
func (in TakeoverTx) PutRelease(k DeploymentKey, r *Release) { releases.put(in.tx, k.key(), r) }

// End leaves only the lineage. The caller stores d.
func (in TakeoverTx) End(d *Deployment) {
	d.TakingOver = false
	liveStacks.delete(in.tx, d.key())
	releases.delete(in.tx, d.key())
}

func (in TakeoverTx) delete(k DeploymentKey) {
	lineage, err := in.Lineage(k)
	if in.tx.fail(err); lineage.IDs == nil {
		return
	}
	for _, id := range append(nestedStackIDs(lineage), lineage.IDs[""]) {
		heirs.delete(in.tx, join(k.Tenant, id))
	}
	lineages.delete(in.tx, k.key())
	in.End(&Deployment{DeploymentKey: k})
}

func nestedStackIDs(lineage plan.Lineage) (ids []string) {
	for node := range lineage.Names {
		if node != "" {
			ids = append(ids, lineage.IDs[node])
		}
	}
	return ids
}
