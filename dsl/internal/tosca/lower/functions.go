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
		publishedFunction: {
			Usage: usage, Accepts: expr.ListOf(2, expr.IsAnything), Reads: plan.Attribute, Live: readPublished,
		},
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
	instance := e.InstanceOf(plan.NodeID(value.Text(path[0])))
	if instance == nil {
		return nil, nil
	}
	v, _ := e.Attribute(instance.ID, value.Text(path[1]))
	for i := 2; i < len(path) && v != nil; i++ {
		v, _ = expr.Step(v, path[:i+1])
	}
	return value.Clone(v), nil
}
