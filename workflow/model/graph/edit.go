package graph

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Edit changes which instances there are, or the plan that they follow.
type Edit struct {
	Switch *Switch          `json:"switch,omitempty"`
	Add    []*plan.Instance `json:"add,omitempty"`
	// Relink holds instances that stay, with their new links.
	Relink []*plan.Instance  `json:"relink,omitempty"`
	Remove []plan.InstanceID `json:"remove,omitempty"`
	// Renew lists uninstalled instances that begin again with nothing.
	Renew []plan.InstanceID `json:"renew,omitempty"`
	// Abandon is Renew for instances whose resources are left to others. Their marks are never used again.
	Abandon []plan.InstanceID `json:"abandon,omitempty"`
	// Rebase notes what instances were made from, before anything else is done.
	Rebase map[plan.InstanceID]*Basis `json:"rebase,omitempty"`
	// Retire lists instances, each with a Basis, whose present generations are set
	// aside to be deleted later. They begin again with nothing.
	Retire []plan.InstanceID `json:"retire,omitempty"`
	// Restore lists retired generations that take the place of an absent one.
	Restore []plan.InstanceID `json:"restore,omitempty"`
	// Accept holds the new Values of instances that match their nodes as they are.
	Accept map[plan.InstanceID]value.Map `json:"accept,omitempty"`
	// Acknowledge holds the digests of changed secrets that no operation has to follow.
	Acknowledge map[plan.InstanceID]map[string]string `json:"acknowledge,omitempty"`
	// Uses replaces what instances' operations are known to have read.
	Uses map[plan.InstanceID][]Use `json:"uses,omitempty"`
	// Owe replaces what instances are owed.
	Owe map[plan.InstanceID]Debt `json:"owe,omitempty"`
	// Counts holds the new count of each node or group that is scaled.
	Counts map[string]int `json:"counts,omitempty"`
	// Revert, in a graph's Undo, is an instance that must take back a resize.
	Revert plan.InstanceID `json:"revert,omitempty"`
}

// Displaces tells whether the edit takes records from under their ids, or their nodes from them.
func (e *Edit) Displaces() bool {
	return len(e.Remove)+len(e.Renew)+len(e.Abandon)+len(e.Retire)+len(e.Restore) > 0 || e.Switch != nil
}

// Basis is what a generation was last made or updated from. It is kept from
// when the plan moves on until the generation has caught up, or is deleted.
type Basis struct {
	// Node has values in place of its calls, and no relationships.
	Node *plan.Node `json:"node"`
	// Targets are the instances that it must be deleted before.
	Targets  []plan.InstanceID `json:"targets,omitempty"`
	Holdings []plugins.Holding `json:"holdings,omitempty"`
	// Kept tells that an update has moved on from it, and so may be rolled back
	// to it. Only another update, or an uninstall, deletes or restores it.
	Kept bool `json:"kept,omitempty"`
	// Blueprint, unless "", is the id of the one whose files its operations run from.
	Blueprint string `json:"blueprint,omitempty"`
	// Spare tells that it only stood in for another, so that nobody wants it left.
	Spare bool `json:"spare,omitempty"`
}

// Switch replaces the deployment's plan, and with it all counts, or else the
// plan of an instance's children.
type Switch struct {
	Parent plan.InstanceID `json:"holder,omitempty"`
	// Plan is nil for no children.
	Plan      *plan.Plan `json:"plan,omitempty"`
	Blueprint string     `json:"blueprint,omitempty"`
}

// Debt is what a started instance still needs to match its node. It outlasts
// an update that fails, so that the next one, or a rollback, makes it good.
type Debt struct {
	Update bool `json:"update,omitempty"`
	// Destroys tells that the update was previewed as one that loses data.
	Destroys bool `json:"destroys,omitempty"`
	// Renews tells that all that a parent holds is to be replaced.
	Renews bool `json:"renews,omitempty"`
	// Halted tells that a retired generation has been taken out of service.
	Halted bool `json:"halted,omitempty"`
	// Links may not be established.
	Links []plan.Link `json:"links,omitempty"`
}

// Verb is what happens to an instance.
type Verb string

// Perhaps stands for a change that depends on a value that is known only later.
const (
	Add     Verb = "add"
	Remove  Verb = "remove"
	Update  Verb = "update"
	Replace Verb = "replace"
	Restore Verb = "restore"
	Relink  Verb = "relink"
	Perhaps Verb = "perhaps"
)

// Action explains a graph's effect on one instance.
type Action struct {
	Instance plan.InstanceID
	Node     plan.NodeID
	Verb     Verb
	Causes   []Cause
	// Destroys names the data that is lost, if any.
	Destroys string
	// Restores is the retired generation that the instance returns to, if any.
	Restores plan.InstanceID
	// Unexpanded tells that the instance's children are planned when it is reached.
	Unexpanded bool
}

// Cause is one reason for an Action: a value that goes from Old to New, or
// with a Note, what that says.
type Cause struct {
	// Path is such as properties.server.name.
	Path     string
	Old, New any
	Note     string
	// Forces tells that this cause needs a replacement.
	Forces bool
}
