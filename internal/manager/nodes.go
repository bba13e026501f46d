package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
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

func showNodes(d *workflow.Deployment) []Node {
	t := d.Topology()
	return mapSlice(t.Nodes(), func(node *plan.Node) Node {
		return Node{
			NodeDocument: showNode(d.Redactor(), node), Deployment: d.Record().ID, Blueprint: d.Record().Blueprint,
			Counts: node.Counts, Count: t.Count(string(node.ID), node.Counts), Actual: len(t.InstancesOf(node.ID)),
			Origin: deploymentOrigin(d.Record()),
		}
	})
}
