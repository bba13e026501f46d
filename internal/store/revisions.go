package store

import (
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Revision is what one of a deployment's plans was made from.
type Revision struct {
	Number    int       `json:"number"`
	Blueprint string    `json:"blueprint"`
	Inputs    value.Map `json:"inputs,omitempty"`
	// HiddenInputs and FloatingInputs are as in plan.Plan.
	HiddenInputs   []string `json:"hidden_inputs,omitempty"`
	FloatingInputs []string `json:"floating_inputs,omitempty"`
	// Plugins has the ids of the uploaded plugins that it was compiled with.
	Plugins []string `json:"plugins,omitempty"`
	// Environments are those that were given for this deployment alone.
	Environments *Environments `json:"environments,omitempty"`
	// Execution is the update that brought it, and is "" for the first.
	Execution ExecutionID `json:"execution,omitempty"`
	CreatedAt time.Time   `json:"created_at"`
	CreatedBy string      `json:"created_by"`
	// Expired tells that its files have been deleted for their age.
	Expired bool `json:"expired,omitempty"`
}

// Environments are a template's environment files, as paths in an archive.
type Environments struct {
	Archive []byte   `json:"archive"`
	Paths   []string `json:"paths"`
}

// NewRevision returns the revision of a plan, with no number yet.
func NewRevision(p *plan.Plan, blueprint string, environments *Environments, by string) Revision {
	return Revision{
		Blueprint: blueprint, Inputs: p.Inputs, HiddenInputs: p.HiddenInputs, FloatingInputs: p.FloatingInputs,
		Plugins: p.Uploads(), Environments: environments, CreatedAt: time.Now(), CreatedBy: by,
	}
}

// Update is an execution's attempt to bring a new revision.
type Update struct {
	// From is the revision that it began at.
	From int `json:"from"`
	// Returns is the revision that it goes back to, if it is a rollback.
	Returns int      `json:"returns,omitempty"`
	To      Revision `json:"to"`
	// Nodes tells of each one that it touches whether it is to "add", "remove" or "modify".
	Nodes map[plan.NodeID]string `json:"nodes,omitempty"`
}

var (
	revisions = table[*Revision]{"revisions", "revision"}
	updates   = table[*Update]{"updates", "deployment update"}
)

// Get returns one revision.
func (in RevisionView) Get(k DeploymentKey, number int) (*Revision, error) {
	return revisions.get(in.v, k.prefix()+ordinal(number))
}

// List returns a deployment's revisions, oldest first.
func (in RevisionView) List(k DeploymentKey) ([]*Revision, error) {
	return revisions.list(in.v, k.prefix())
}

// Update returns what one execution is to bring.
func (in RevisionView) Update(k DeploymentKey, id ExecutionID) (*Update, error) {
	return updates.get(in.v, k.prefix()+string(id))
}

// Updates returns a deployment's updates, oldest first.
func (in RevisionView) Updates(k DeploymentKey) ([]*Update, error) {
	return updates.list(in.v, k.prefix())
}

// PutUpdate stores u.
func (in RevisionTx) PutUpdate(k DeploymentKey, u *Update) {
	updates.put(in.tx, k.prefix()+string(u.To.Execution), u)
}

// Revise makes p the plan of d, as a new revision. The caller stores d.
func (in RevisionTx) Revise(d *Deployment, p *plan.Plan, r Revision) {
	if d.Revision > 0 && !d.Unfinished {
		d.Previous, d.PreviousPlugins = d.Blueprint, d.Plugins
	}
	d.Unfinished = d.Revision > 0
	d.Revision++
	d.Blueprint, d.Next, d.Description, r.Number = r.Blueprint, "", p.Description, d.Revision
	d.name(p)
	d.Plugins = p.Uploads()
	in.tx.Deployments().PutPlan(d.DeploymentKey, p)
	revisions.put(in.tx, d.prefix()+ordinal(r.Number), &r)
}

// Expire marks those of a blueprint that is being deleted, and drops their environments.
func (in RevisionTx) Expire(k DeploymentKey, blueprint string) {
	all, badRevisions := in.List(k)
	attempts, badUpdates := in.Updates(k)
	in.tx.fail(errors.Join(badRevisions, badUpdates))
	for _, r := range all {
		if r.Blueprint == blueprint {
			r.Expired, r.Environments = true, nil
			revisions.put(in.tx, k.prefix()+ordinal(r.Number), r)
		}
	}
	for _, u := range attempts {
		if u.To.Blueprint == blueprint {
			u.To.Expired, u.To.Environments = true, nil
			in.PutUpdate(k, u)
		}
	}
}
