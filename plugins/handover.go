package plugins

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Handover is a Reviser whose resources can stand beside their successors, as
// they do in a plan of the order plan.SuccessorFirst. The nodes that it is given
// hold values, and calls where a value is not known yet.
type Handover interface {
	// Holdings lists what a node's resource has that no other can have meanwhile.
	Holdings(*plan.Node) []Holding
	// ReleaseFunction names the function that carries out Release.
	ReleaseFunction() string
	// Clings tells whether a node's resource may be using that of a target which
	// none of its properties names. When the target goes, the node is updated in
	// place, with the input Departing.
	Clings(node, target *plan.Node) bool
	// Resources returns the id of the resource that an instance stands for, and
	// the ids of those that its delete destroys.
	Resources(node *plan.Node, runtime value.Map) (declared string, destroyed []string)
}

// Holding is a thing that only one resource can have, such as an address.
type Holding struct {
	// Key is the same for all who want the thing, and names it for people, as in
	// "the address 10.0.0.5".
	Key string `json:"key"`
	// Fixed tells that it is free again only once its holder has been deleted.
	Fixed bool `json:"fixed,omitempty"`
	// DeletesFirst has a resource deleted for a Fixed thing that its successor
	// needs. Otherwise that replacement is refused.
	DeletesFirst bool `json:"deletes_first,omitempty"`
}

const (
	// Release is the operation in which a resource gives up the Holdings whose
	// keys are in the input "keys". Its lifecycle.update must take them back.
	Release = "cloudify.interfaces.handover.release"
	// Departing is the input of lifecycle.update that maps the id of each resource
	// which the instance Clings to and must leave to the id of its successor.
	Departing = "departing"
)
