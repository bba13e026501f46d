package rest

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/manager"
)

type version struct {
	Version string `json:"version"`
	Edition string `json:"edition"`
}

type status struct {
	Status string `json:"status"`
}

func (s *server) addStatus() {
	answerVersion := func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, version{s.Version, "community"})
	}
	s.mux.HandleFunc("GET /api/version", answerVersion)
	s.mux.HandleFunc("GET "+client.BasePath+"/version", answerVersion)
	route(s, "GET /status", http.StatusOK, func(context.Context, caller, *struct{}) (status, error) { return status{"OK"}, nil })
}

func (s *server) addDeployments() {
	routeChange(s, "PUT /deployments/{id}", http.StatusCreated, (*manager.Access).CreateDeployment)
	routeGet(s, "/deployments/{id}", (*manager.Access).Deployment)
	routeGet(s, "/deployments/{id}/outputs", (*manager.Access).Outputs)
	routeGet(s, "/deployments/{id}/capabilities", (*manager.Access).Capabilities)
	routeDelete(s, "/deployments/{id}", (*manager.Access).DeleteDeployment)
	routeList(s, "/deployments", func(ctx context.Context, c caller) ([]client.Deployment, error) {
		all, err := c.Deployments(ctx)
		for _, wanted := range c.query["_label"] {
			key, text, _ := strings.Cut(wanted, ":")
			label := client.Label{Key: strings.ToLower(key), Value: text}
			all = slices.DeleteFunc(all, func(d client.Deployment) bool { return !slices.Contains(d.Labels, label) })
		}
		return all, err
	})
}

func (s *server) addNodes() {
	routeList(s, "/nodes", func(ctx context.Context, c caller) ([]client.Node, error) {
		return c.Nodes(ctx, c.query["deployment_id"])
	})
	routeList(s, "/node-instances", func(ctx context.Context, c caller) ([]client.NodeInstance, error) {
		return c.NodeInstances(ctx, c.query["deployment_id"])
	})
	routeGet(s, "/node-instances/{id}", (*manager.Access).NodeInstance)
	routeChange(s, "PATCH /node-instances/{id}", http.StatusOK, (*manager.Access).UpdateNodeInstance)
}

func (s *server) addOrphans() {
	routeList(s, "/orphans", func(ctx context.Context, c caller) ([]client.Orphan, error) { return c.Orphans(ctx) })
	route(s, "POST /orphans/delete", http.StatusOK, func(ctx context.Context, c caller, in *struct{ Body client.Purge }) (client.Purged, error) {
		deleted, err := c.DeleteOrphans(ctx, in.Body)
		return client.Purged{Items: deleted}, err
	})
}

func (s *server) addExecutions() {
	route(s, "POST /executions", http.StatusCreated, func(ctx context.Context, c caller, in *struct{ Body client.NewExecution }) (client.Execution, error) {
		return c.StartExecution(ctx, in.Body)
	})
	route(s, "POST /executions/{id}", http.StatusOK, func(ctx context.Context, c caller, in *withBody[client.Steering]) (client.Execution, error) {
		return c.SteerExecution(ctx, in.ID, in.Body.Action)
	})
	routeGet(s, "/executions/{id}", (*manager.Access).Execution)
	routeList(s, "/executions", func(ctx context.Context, c caller) ([]client.Execution, error) {
		return c.Executions(ctx, c.onlyDeployment())
	})
}

func (s *server) addSecrets() {
	routeChange(s, "PUT /secrets/{id}", http.StatusOK, (*manager.Access).CreateSecret)
	routeChange(s, "PATCH /secrets/{id}", http.StatusOK, (*manager.Access).UpdateSecret)
	routeGet(s, "/secrets/{id}", (*manager.Access).Secret)
	routeList(s, "/secrets", func(ctx context.Context, c caller) ([]client.Secret, error) { return c.Secrets(ctx) })
	routeDelete(s, "/secrets/{id}", func(a *manager.Access, ctx context.Context, key string, _ bool) error { //nolint:revive // a method expression's order
		return a.DeleteSecret(ctx, key)
	})
}
