package cloudify

import (
	"context"
	"net/http"
	"strconv"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

func addNodes(r *router, nodes *manager.Nodes) {
	written := contentsPage(nodes, splitNodeQuery, describeNode)
	page := evaluatingPage(nodes, written)
	addListing(r, auth.View, "/nodes", page)
	addSummary(r, "nodes", written, counter{})
	addSearch(r, "/nodes", unlabelled(page))
	r.takes("GET /nodes", "_evaluate_functions")
	r.takes("POST /searches/nodes", "_evaluate_functions")
}

// evaluatingPage puts values in the place of a page's functions, if the query asks for that.
func evaluatingPage(nodes *manager.Nodes, written pager[client.Node]) pager[client.Node] {
	return func(ctx context.Context, c caller) (client.List[client.Node], error) {
		page, err := written(ctx, c)
		if asked, _ := strconv.ParseBool(c.query.Get("_evaluate_functions")); !asked || err != nil {
			return page, err
		}
		var properties map[plan.NodeID]value.Map
		for i, n := range page.Items {
			if i == 0 || n.Deployment != page.Items[i-1].Deployment || n.Tenant != page.Items[i-1].Tenant {
				who, err := c.tenants.Authorize(ctx, c.who, n.Tenant, auth.View)
				if err == nil {
					properties, err = nodes.Evaluate(ctx, who, n.Deployment)
				}
				if err != nil {
					return page, err
				}
			}
			page.Items[i].Properties = properties[n.ID]
		}
		return page, nil
	}
}

func describeNode(n manager.Node) client.Node {
	return client.Node{
		NodeDocument: n.NodeDocument, Deployment: n.Deployment, Blueprint: n.Blueprint,
		Count: n.Count, Planned: n.Count, Actual: n.Actual, ActualPlanned: n.Actual,
		Drifted: n.Drifted, Unavailable: n.Broken,
		Default: n.Counts.Default, Min: n.Counts.Min, Max: n.Counts.Max, Origin: describeOrigin(n.Origin),
	}
}

func addInstances(r *router, instances *manager.Instances) {
	page := contentsPage(instances, splitInstanceQuery, describeInstance)
	addListing(r, auth.View, "/node-instances", page)
	addSummary(r, "node_instances", page, counter{})
	routeGet(r, auth.View, "/node-instances/{id}", instances.Get, describeInstance)
	addSearch(r, "/node-instances", unlabelled(page))
	route(r, auth.Operate, "PATCH /node-instances/{id}", http.StatusOK,
		func(ctx context.Context, c caller, in *instanceUpdate) (client.NodeInstance, error) {
			changed, err := instances.Change(ctx, c.principal, in.ID, manager.InstanceChange{
				Version: in.Body.Version, Force: in.Force, Runtime: in.Body.Runtime, State: lifecycle.State(in.Body.State),
			})
			return describeInstance(changed), err
		})
}

type instanceUpdate struct {
	ID    string `path:"id"`
	Force bool   `query:"force"`
	Body  client.InstanceUpdate
}

func describeInstance(i manager.Instance) client.NodeInstance {
	return client.NodeInstance{
		InstanceDocument: i.InstanceDocument, Deployment: i.Deployment, State: string(i.State), Version: i.Version,
		Runtime: i.Runtime, Retired: i.Retired, Broken: i.Broken, Origin: describeOrigin(i.Origin),
		Setback: (*client.Setback)(i.Setback),
		Drift: describeAll(i.Drift, func(d model.Drift) client.Drift {
			return client.Drift{Field: d.Field, Wanted: d.Wanted, Actual: d.Actual}
		}),
	}
}
