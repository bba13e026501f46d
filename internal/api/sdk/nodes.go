package sdk

import (
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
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
	if asked == nil && len(query["id"]) == 1 {
		asked = ownInstanceOf(c, plan.NodeID(query.Get("id")))
	}
	var nodes []*plan.Node
	if ids := query["id"]; len(ids) != 1 {
		nodes = slices.Clone(c.Topology().Nodes())
	} else if n := nodeNamed(c, plan.NodeID(ids[0]), asked); n != nil {
		nodes = append(nodes, n)
	}
	nodes = slices.DeleteFunc(nodes, func(n *plan.Node) bool { return c.OnAgent() && exampleOf(c, n, asked) == nil })
	return list(w, query, nodes, nodeFields, func(n *plan.Node) (client.Node, error) {
		described := describeNode(c, n)
		properties, err := propertiesOf(r, c, n, asked)
		if err != nil {
			return described, unevaluated(err)
		}
		described.Properties = portable(properties)
		return described, nil
	})
}

// propertiesOf evaluates an operation's own node even if that is not asked for, all but its get_secret. A plugin asks
// so to keep secrets out of what it stores. It would evaluate the other functions itself, from what people are shown.
func propertiesOf(r *http.Request, c workflow.Caller, n *plan.Node, asked *model.Instance) (value.Map, error) {
	if flag(r.URL.Query(), "_evaluate_functions") {
		return c.Properties(r.Context(), n, exampleOf(c, n, asked))
	}
	written, err := c.Properties(r.Context(), n, nil)
	own := ownInstanceOf(c, n.ID)
	if err != nil || own == nil {
		return written, err
	}
	evaluated, err := c.Properties(r.Context(), n, own)
	for name, v := range evaluated {
		evaluated[name] = withSecretCalls(written[name], v)
	}
	return evaluated, err
}

// withSecretCalls puts each get_secret that stands by itself back in the place of its value.
func withSecretCalls(written, evaluated any) any {
	switch written := written.(type) {
	case *value.Call:
		if _, isNamed := written.Args.(string); written.Name == "get_secret" && isNamed {
			return written
		}
	case map[string]any:
		mapping, _ := evaluated.(map[string]any)
		for key, v := range mapping {
			mapping[key] = withSecretCalls(written[key], v)
		}
	case []any:
		items, _ := evaluated.([]any)
		for i := range min(len(written), len(items)) {
			items[i] = withSecretCalls(written[i], items[i])
		}
	}
	return evaluated
}

// ownInstanceOf returns the instance of a node that the caller's operation is about, or nil.
func ownInstanceOf(c workflow.Caller, id plan.NodeID) *model.Instance {
	for _, instance := range []*plugins.Instance{c.Call().Self, c.Call().Source, c.Call().Target} {
		if instance != nil && instance.Node == id {
			return c.Topology().Record(instance.ID)
		}
	}
	return nil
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
