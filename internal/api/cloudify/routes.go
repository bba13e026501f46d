package cloudify

import (
	"context"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

func (s *server) addDeployments() {
	routeChange(s, auth.Operate, "PUT /deployments/{id}", http.StatusCreated, (*manager.Access).CreateDeployment)
	routeGet(s, auth.View, "/deployments/{id}", (*manager.Access).Deployment)
	routeGet(s, auth.View, "/deployments/{id}/outputs", (*manager.Access).Outputs)
	routeGet(s, auth.View, "/deployments/{id}/capabilities", (*manager.Access).Capabilities)
	routeDelete(s, auth.Operate, "/deployments/{id}", (*manager.Access).DeleteDeployment)
	addListing(s, auth.View, "/deployments", s.deploymentsPage)
	addSummary(s, "deployments", s.deploymentsPage, counter{store.DeploymentFields, func(v *store.View, q store.Query, fields []string) ([]store.Tally, error) {
		return v.Deployments().Tally(q, fields)
	}})
	addSearch(s, "/deployments", s.deploymentsPage)
	routeChange(s, auth.Operate, "PATCH /deployments/{id}", http.StatusOK, (*manager.Access).ChangeDeployment)
	routeChange(s, auth.Operate, "PATCH /deployments/{id}/set-visibility", http.StatusOK, (*manager.Access).ChangeDeployment)
}

// deploymentsPage reads the plans of a page only if _include names what they hold.
func (s *server) deploymentsPage(ctx context.Context, c caller) (client.List[client.Deployment], error) {
	page, err := indexedPage(s, store.DeploymentFields, (*manager.Access).Deployments)(ctx, c)
	planned := slices.ContainsFunc(included(c.query), func(name string) bool {
		return slices.Contains([]string{"inputs", "outputs", "capabilities", "workflows", "groups", "scaling_groups"}, name)
	})
	for i := 0; i < len(page.Items) && planned && err == nil; i++ {
		page.Items[i], err = s.Manager.For(page.Items[i].Tenant, c.who.User).Deployment(ctx, page.Items[i].ID)
	}
	return page, err
}

func (s *server) addNodes() {
	addListing(s, auth.View, "/nodes", contentsPage(s, splitNodeQuery, (*manager.Access).Nodes, (*manager.Access).FindNodes))
	instances := contentsPage(s, splitInstanceQuery, (*manager.Access).NodeInstances, (*manager.Access).FindInstancesInStates)
	addListing(s, auth.View, "/node-instances", instances)
	addSummary(s, "node_instances", instances, counter{})
	routeGet(s, auth.View, "/node-instances/{id}", (*manager.Access).NodeInstance)
	routeChange(s, auth.Operate, "PATCH /node-instances/{id}", http.StatusOK, (*manager.Access).UpdateNodeInstance)
}

func (s *server) addOrphans() {
	routeList(s, auth.Administer, "/orphans", func(ctx context.Context, c caller) ([]client.Orphan, error) { return c.Orphans(ctx) })
	route(s, auth.Administer, "POST /orphans/delete", http.StatusOK, func(ctx context.Context, c caller, in *struct{ Body client.OrphanDeletion }) (client.DeletedOrphans, error) {
		deleted, err := c.DeleteOrphans(ctx, in.Body)
		return client.DeletedOrphans{Items: deleted}, err
	})
}

func (s *server) addExecutions() {
	route(s, auth.Operate, "POST /executions", http.StatusCreated, func(ctx context.Context, c caller, in *struct{ Body client.NewExecution }) (client.Execution, error) {
		c.note("workflow %s, deployment %s", in.Body.Workflow, in.Body.Deployment)
		return c.StartExecution(ctx, in.Body)
	})
	route(s, auth.Operate, "POST /executions/{id}", http.StatusOK, func(ctx context.Context, c caller, in *withBody[client.Steering]) (client.Execution, error) {
		c.note("%s", in.Body.Action)
		return c.SteerExecution(ctx, in.ID, in.Body)
	})
	routeGet(s, auth.View, "/executions/{id}", (*manager.Access).Execution)
	routeIndexed(s, auth.View, "/executions", store.ExecutionFields, (*manager.Access).FindExecutions)
	addSummary(s, "executions", indexedPage(s, store.ExecutionFields, (*manager.Access).FindExecutions), counter{store.ExecutionFields, func(v *store.View, q store.Query, fields []string) ([]store.Tally, error) {
		return v.Executions().Tally(q, fields)
	}})
	route(s, auth.Operate, "DELETE /executions", http.StatusOK, s.deleteExecutions)
}
