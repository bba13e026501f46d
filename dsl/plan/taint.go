package plan

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// TaintTracker is a Scope that knows which of its values are secret. It taints them as value.Secret.
type TaintTracker interface {
	// TaintedSecret is Secret.
	TaintedSecret(key string) (any, error)
	// TaintAttribute taints v, which has been read of an instance under a name.
	TaintAttribute(id InstanceID, name string, v any) any
}

// WithSecrets returns the node to evaluate or to show.
func (n *Node) WithSecrets() *Node {
	if n == nil || n.Tainted == nil {
		return n
	}
	return n.Tainted
}

// SeparateSecrets gives each node that a front end has left tainted its plain values, and its Tainted.
func (p *Plan) SeparateSecrets() {
	for i, node := range p.Nodes {
		if value.HasSecret(node.allExpressions()) {
			p.Nodes[i] = node.Map(value.RevealMap)
			p.Nodes[i].Tainted = node
		}
	}
}

// Map returns a copy of the node with what change makes of each set of properties or inputs.
func (n *Node) Map(change func(value.Map) value.Map) *Node {
	changeInputs := func(operations Operations) Operations {
		changed := maps.Clone(operations)
		for name, operation := range changed {
			operation.Inputs = change(operation.Inputs)
			changed[name] = operation
		}
		return changed
	}
	copied := *n
	copied.Properties, copied.Operations = change(n.Properties), changeInputs(n.Operations)
	copied.Relationships = slices.Clone(n.Relationships)
	for i := range copied.Relationships {
		link := &copied.Relationships[i]
		link.Properties = change(link.Properties)
		link.SourceOperations = changeInputs(link.SourceOperations)
		link.TargetOperations = changeInputs(link.TargetOperations)
	}
	return &copied
}
