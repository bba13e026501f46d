package planner

import (
	"errors"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Facts is what planning a change must know beyond the plans.
type Facts interface {
	// Reviser returns that of the plugin which creates a node, or nil.
	Reviser(*plan.Node) plugins.Reviser
	// Evaluate returns what an expression of an instance comes to.
	Evaluate(outlook Outlook, self plan.InstanceID, expression any) (any, error)
	// Same tells whether the two values of a change name the same resource.
	Same(*model.Instance, plugins.Change) (bool, error)
	// FileChanged tells whether a file differs between the two blueprints.
	FileChanged(path string) bool
	// FileDigest tells the wanted blueprint's version of a file from any other.
	FileDigest(path string) string
}

// NoFile is the FileDigest of what cannot be read.
const NoFile = "absent"

// Outlook is a deployment as it is, or as it will be.
type Outlook struct {
	Topology *topology.Topology
	// Restored holds the retired generations that will stand for their instances.
	Restored map[plan.InstanceID]*model.Instance
}

// NoFacts is for planning with no manager: it knows of no plugin and no change.
var NoFacts Facts = noFacts{}

type noFacts struct{}

func (noFacts) Reviser(*plan.Node) plugins.Reviser                 { return nil }
func (noFacts) Same(*model.Instance, plugins.Change) (bool, error) { return false, nil }
func (noFacts) FileChanged(string) bool                            { return false }
func (noFacts) FileDigest(string) string                           { return "" }

func (noFacts) Evaluate(Outlook, plan.InstanceID, any) (any, error) {
	return nil, errors.New("nothing is known about the deployment")
}
