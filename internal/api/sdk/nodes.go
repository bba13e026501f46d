package sdk

import (
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
)

var nodeFields = fields[*plan.Node]{
	"id":      func(n *plan.Node) string { return string(n.ID) },
	"type":    func(n *plan.Node) string { return n.Types.Type() },
	"host_id": func(n *plan.Node) string { return string(n.Host) },
}

func listNodes(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	query := r.URL.Query()
	if !isOwn(query, c) {
		return errForeign
	}
	asked := c.Topology().Record(plan.InstanceID(query.Get("_instance_context")))
	var nodes []*plan.Node
	if ids := query["id"]; len(ids) != 1 {
		nodes = slices.Clone(c.Topology().Nodes())
	} else if n := nodeNamed(c, plan.NodeID(ids[0]), asked); n != nil {
		nodes = append(nodes, n)
	}
	nodes = slices.DeleteFunc(nodes, func(n *plan.Node) bool { return c.OnAgent() && exampleOf(c, n, asked) == nil })
	return list(w, query, nodes, nodeFields, func(n *plan.Node) (client.Node, error) {
		var evaluatedFor *model.Instance
		if flag(query, "_evaluate_functions") {
			evaluatedFor = exampleOf(c, n, asked)
		}
		described := describeNode(c, n)
		properties, err := c.Properties(r.Context(), n, evaluatedFor)
		if err != nil {
			return described, unevaluated(err)
		}
		described.Properties = portable(properties)
		return described, nil
	})
}

// nodeNamed gives an instance that an update has retired the node that it was made from.
func nodeNamed(c workflow.Caller, id plan.NodeID, asked *model.Instance) *plan.Node {
	if asked != nil && asked.Node == id {
		return c.Topology().NodeOf(asked.ID)
	}
	return c.Topology().Node(id)
}

// exampleOf returns the instance that SELF stands for in a node's properties, or nil if there is none in reach.
func exampleOf(c workflow.Caller, n *plan.Node, asked *model.Instance) *model.Instance {
	if asked != nil && asked.Node == n.ID && c.Reaches(asked.ID) {
		return asked
	}
	for _, instance := range c.Topology().InstancesOf(n.ID) {
		if c.Reaches(instance.ID) {
			return c.Topology().Record(instance.ID)
		}
	}
	return nil
}

func describeNode(c workflow.Caller, n *plan.Node) client.Node {
	t := c.Topology()
	count, actual := t.Count(string(n.ID), n.Counts), len(t.InstancesOf(n.ID))
	// The inputs of operations are for those operations alone, as they may hold secrets.
	document := plan.DescribeNode(n.WithSecrets().Map(c.Withhold))
	if c.OnAgent() { // they may hold credentials in the open too
		clear(document.Operations)
		for _, link := range document.Relationships {
			clear(link.SourceOperations)
			clear(link.TargetOperations)
		}
	}
	return client.Node{
		NodeDocument: document, Deployment: c.Call().Deployment, Blueprint: t.Blueprint(),
		Count: count, Planned: count, Actual: actual, ActualPlanned: actual,
		Default: n.Counts.Default, Min: n.Counts.Min, Max: n.Counts.Max, Origin: originOf(c),
	}
}
