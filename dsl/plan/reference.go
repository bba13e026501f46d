package plan

import "github.com/cfy-go/cfy-go/dsl/value"

// ResourceID is the runtime property that holds the id of an instance's resource.
const ResourceID = "resource_id"

// ChildrenProperty is the property of a parent node from which its plugin compiles its children,
// as a nested template's or a group's. It is a property so that an update sees it change.
const ChildrenProperty = "//inside"

// IsParent tells whether the node gets children while it runs.
func (n *Node) IsParent() bool { return n.Properties[ChildrenProperty] != nil }

// Referent is the kind of thing that a call reads at run time.
type Referent int

const (
	// Identity is the id of a node's resource, which only a replacement changes.
	Identity Referent = iota + 1
	// Attribute is a runtime property of a node.
	Attribute
	// LiveAttribute is an Attribute that its plugin reads from the cloud.
	LiveAttribute
	// StoredSecret is one of the tenant's secrets.
	StoredSecret
	// Capability is one of another deployment.
	Capability
	// ParentCapability is one of the deployment's environment.
	ParentCapability
	// GroupCapability is one of each member of a deployment group.
	GroupCapability
)

// Reference is what one call reads. Each front end says so for its own functions.
type Reference struct {
	Referent
	// Path holds the name of the node, the secret or the deployment, and then the steps into it.
	// An item that is known only at run time is a call.
	Path []any
	// Own tells that the node is that of the instance for which the call is evaluated.
	Own  bool
	Call *value.Call
}

// Name returns the first item of the path, if that is known.
func (r Reference) Name() (name string, known bool) {
	if len(r.Path) > 0 {
		name, known = r.Path[0].(string)
	}
	return name, known
}

// Node returns the node whose state is read, if there is one and it is known.
func (r Reference) Node() (NodeID, bool) {
	name, known := r.Name()
	return NodeID(name), known && r.Referent <= LiveAttribute
}

// Expressions returns those of the node that are not in its relationships.
func (n *Node) Expressions() []any { return appendInputs([]any{n.Properties}, n.Operations) }

// Expressions returns those of the relationship.
func (r Relationship) Expressions() []any {
	return appendInputs(appendInputs([]any{r.Properties}, r.SourceOperations), r.TargetOperations)
}

// Published returns the expressions of the plan's outputs and capabilities.
func (p *Plan) Published() (expressions []any) {
	for _, section := range []map[string]Output{p.Outputs, p.Capabilities} {
		for _, output := range section {
			expressions = append(expressions, output.Value.V)
		}
	}
	return expressions
}

// Expressions returns all those of the plan's nodes, relationships, outputs and capabilities.
func (p *Plan) Expressions() []any {
	expressions := p.Published()
	for _, node := range p.Nodes {
		expressions = append(expressions, node.allExpressions()...)
	}
	return expressions
}

func (n *Node) allExpressions() []any {
	expressions := n.Expressions()
	for _, relationship := range n.Relationships {
		expressions = append(expressions, relationship.Expressions()...)
	}
	return expressions
}

func appendInputs(expressions []any, operations Operations) []any {
	for _, operation := range operations {
		expressions = append(expressions, operation.Inputs)
	}
	return expressions
}
