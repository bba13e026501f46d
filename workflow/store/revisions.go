package store

import (
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Revision is what one of a deployment's plans was made from.
type Revision struct {
	Number       int       `json:"number"`
	Blueprint    string    `json:"blueprint"`
	Inputs       value.Map `json:"inputs,omitempty"`
	HiddenInputs []string  `json:"hidden_inputs,omitempty"`
	// Execution is the update that brought it, and is "" for the first.
	Execution ExecutionID `json:"execution,omitempty"`
	CreatedAt time.Time   `json:"created_at"`
	CreatedBy string      `json:"created_by"`
}

var revisions = table[*Revision]{"revisions", "revision"}

// Revisions returns a deployment's revisions, oldest first.
func (v *View) Revisions(k DeploymentKey) ([]*Revision, error) { return revisions.list(v, k.prefix()) }

// Revise makes p the plan of d, as a new revision. The caller stores d.
func (tx *Tx) Revise(d *Deployment, p *plan.Plan, r Revision) {
	if d.Revision > 0 {
		d.Previous = d.Blueprint
	}
	d.Revision++
	d.Blueprint, d.Next, d.Description = r.Blueprint, "", p.Description
	r.Number, r.Inputs, r.HiddenInputs = d.Revision, p.Inputs, p.HiddenInputs
	tx.PutPlan(d.DeploymentKey, p)
	revisions.put(tx, d.prefix()+ordinal(r.Number), &r)
}
