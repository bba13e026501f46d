package tosca

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// reviser replaces a node whose create changes, and else configures it again.
type reviser struct{ chooser }

var _ interface {
	plugins.Reviser
	plugins.InputReviser
	plugins.Resident
	plugins.Forecaster
} = reviser{}

func (reviser) Resides(node *plan.Node) bool {
	return node.Operations[cloud.CreateOperation].Function == createFunction
}

func (reviser) HaltFunction() string { return haltFunction }

var reconfiguring = []string{attributesProperty, mountsProperty, flavorProperty, phasesProperty, readsProperty}

// Remedy takes nothing for a node's own property, which reaches a script only as an input.
func (r reviser) Remedy(change plugins.Change) plugins.Remedy {
	switch path := change.Path; {
	case len(path) == 0:
		return plugins.Nothing
	case !r.Resides(change.Node):
		return plugins.InPlace
	case path[0] == placeProperty, path[0] == readsProperty && len(path) > 1 && path[1] == "create":
		return plugins.Replace
	case path[0] == flavorProperty && (change.Old == nil || change.New == nil):
		return plugins.Nothing // the host has got its first script, or lost its last
	case slices.Contains(reconfiguring, path[0]):
		return plugins.InPlace
	}
	return plugins.Nothing
}

func (reviser) InputRemedy(operation string, _ plugins.Change) plugins.Remedy {
	if operation == cloud.CreateOperation {
		return plugins.Replace
	}
	return plugins.InPlace
}

func (reviser) Data(node *plan.Node) string {
	if node.Operations[cloud.DeleteOperation].Inputs[scriptInput] != nil {
		return "whatever its delete operation removes"
	}
	return ""
}
