package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// Nodes shows the node templates of deployments.
type Nodes struct{ records }

// Node is a node template of a deployment.
type Node struct {
	plan.NodeDocument
	Deployment, Blueprint string
	Counts                plan.Counts
	// Count is per container, and Actual in the whole deployment.
	Count, Actual int
	// Drifted and Broken count instances by what the last checks found.
	Drifted, Broken int
	// Origin is the deployment's.
	Origin
}

// List returns the nodes of the named deployments.
func (s *Nodes) List(ctx context.Context, who auth.Principal, deployments []string) ([]Node, error) {
	return gather(ctx, s.records, who, deployments, showNodes)
}

// Find returns a page of all deployments' nodes, and how many all pages hold.
func (s *Nodes) Find(ctx context.Context, who auth.Principal, q store.ContentQuery) ([]Node, int, error) {
	divide := func(v *store.View, q store.ContentQuery) ([]store.Share, int, error) {
		return v.Instances().ShareNodes(q)
	}
	return gatherPage(ctx, s.records, who, q, divide, showNodes)
}

// Evaluate returns the present values of the properties of a deployment's nodes. One that has no
// value yet, or one for each instance, stays as it is written.
func (s *Nodes) Evaluate(ctx context.Context, who auth.Principal, id string) (map[plan.NodeID]value.Map, error) {
	d, err := s.open(ctx, who, id)
	if err != nil {
		return nil, err
	}
	all := map[plan.NodeID]value.Map{}
	for _, node := range d.Topology().Nodes() {
		all[node.ID] = showNode(d.Redactor(), node).Properties
		expressions := node.WithSecrets().Properties
		for name := range all[node.ID] {
			if values, err := d.Evaluate(ctx, value.Map{name: expressions[name]}); err == nil {
				all[node.ID][name] = value.Portable(d.Redactor().Show(values[name]))
			}
		}
	}
	return all, ctx.Err()
}

func showNodes(d *workflow.Deployment) []Node {
	t := d.Topology()
	drifted, broken := map[plan.NodeID]int{}, map[plan.NodeID]int{}
	for _, record := range t.Records() {
		if len(record.Drift) > 0 {
			drifted[record.Node]++
		}
		if record.Broken != "" {
			broken[record.Node]++
		}
	}
	return mapSlice(t.Nodes(), func(node *plan.Node) Node {
		return Node{
			NodeDocument: showNode(d.Redactor(), node), Deployment: d.Record().ID, Blueprint: d.Record().Blueprint,
			Counts: node.Counts, Count: t.Count(string(node.ID), node.Counts), Actual: len(t.InstancesOf(node.ID)),
			Drifted: drifted[node.ID], Broken: broken[node.ID], Origin: deploymentOrigin(d.Record()),
		}
	})
}
