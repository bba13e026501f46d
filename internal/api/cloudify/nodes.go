package cloudify

import (
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

func addNodes(r *router, nodes *manager.Nodes) {
	addListing(r, auth.View, "/nodes", contentsPage(nodes, splitNodeQuery, describeNode))
}

func describeNode(n manager.Node) client.Node {
	return client.Node{
		NodeDocument: n.NodeDocument, Deployment: n.Deployment, Blueprint: n.Blueprint,
		Count: n.Count, Planned: n.Count, Actual: n.Actual, ActualPlanned: n.Actual,
		Default: n.Counts.Default, Min: n.Counts.Min, Max: n.Counts.Max, Origin: describeOrigin(n.Origin),
	}
}

func addInstances(r *router, instances *manager.Instances) {
	page := contentsPage(instances, splitInstanceQuery, describeInstance)
	addListing(r, auth.View, "/node-instances", page)
	addSummary(r, "node_instances", page, counter{})
	routeGet(r, auth.View, "/node-instances/{id}", instances.Get, describeInstance)
	routeChange(r, auth.Operate, "PATCH /node-instances/{id}", http.StatusOK, instanceChangeOf, instances.Change,
		describeInstance)
}

func instanceChangeOf(u client.InstanceUpdate) (manager.InstanceChange, error) {
	return manager.InstanceChange{Version: u.Version, Runtime: u.Runtime, State: lifecycle.State(u.State)}, nil
}

func describeInstance(i manager.Instance) client.NodeInstance {
	return client.NodeInstance{
		InstanceDocument: i.InstanceDocument, Deployment: i.Deployment, State: string(i.State), Version: i.Version,
		Runtime: i.Runtime, Retired: i.Retired, Broken: i.Broken, Origin: describeOrigin(i.Origin),
		Drift: describeAll(i.Drift, func(d model.Drift) client.Drift {
			return client.Drift{Field: d.Field, Wanted: d.Wanted, Actual: d.Actual}
		}),
	}
}
