package lower

import (
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

const (
	identityFunction  = "tosca.resource"
	publishedFunction = "tosca.published"
)

// Functions are those by which the nodes of a plan read each other, where the template does not say so.
func Functions() expr.Functions {
	const usage = "as the compiler left them"
	return expr.Functions{
		identityFunction: {
			Usage: usage, Accepts: expr.Is[string], Reads: plan.Identity,
			Live: func(e *expr.Env, node any) (any, error) { return readPublished(e, []any{node, plan.ResourceID}) },
		},
		publishedFunction: {Usage: usage, Accepts: expr.ListOf(2, expr.IsAnything), Reads: plan.Attribute, Live: readPublished},
	}
}

// idOf stands for the id of a node's resource, which only a replacement changes.
func idOf(n *plan.Node) any { return &value.Call{Name: identityFunction, Args: string(n.ID)} }

// published stands for a runtime property of a node, or for a part of one.
func published(n *plan.Node, path ...any) any {
	return &value.Call{Name: publishedFunction, Args: append([]any{string(n.ID)}, path...)}
}

// readPublished gives null for what is not there yet.
func readPublished(e *expr.Env, args any) (any, error) {
	path := args.([]any)
	v, _ := e.Attribute(nearest(e, plan.NodeID(value.Text(path[0]))), value.Text(path[1]))
	for i := 2; i < len(path) && v != nil; i++ {
		v, _ = expr.Step(v, path[:i+1])
	}
	return value.Clone(v), nil
}

// nearest returns the instance of a node that the reader is linked to, or else what contains the reader.
func nearest(e *expr.Env, node plan.NodeID) plan.InstanceID {
	if all := e.Scope.InstancesOf(node); len(all) == 1 {
		return all[0].ID
	}
	for reader := e.Scope.Instance(e.Subject.Self); reader != nil; {
		var container *plan.Instance
		for _, link := range reader.Links {
			relationship := e.Scope.Node(reader.Node).Relationships[link.Relationship]
			if relationship.Target == node {
				return link.Target
			} else if relationship.Types.Is(plan.ContainedIn) {
				container = e.Scope.Instance(link.Target)
			}
		}
		reader = container
	}
	return ""
}
