package cloudify

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/api/console"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addConsole(r *router, m *manager.Manager) {
	r.mount(auth.Anyone, "GET /{$}", console.Serve)
	r.mount(auth.Anyone, "GET "+console.Prefix+"{file...}", console.Serve)
	routeGet(r, auth.View, "/deployments/{id}/layout", m.Deployments.Layout, asItIs)
	routeGet(r, auth.View, "/executions/{id}/holdups", m.Executions.Holdups, asItIs)
	routeGet(r, auth.View, "/blueprints/{id}/form", m.Blueprints.Form, describeForm)
}

// asItIs describes a drawing, which is made for the console.
func asItIs[T any](drawn T) T { return drawn }

type inputForm struct {
	Inputs            map[string]plan.ParameterDocument `json:"inputs"`
	Groups            []plan.InputGroup                 `json:"groups"`
	TakesEnvironments bool                              `json:"takes_environments"`
}

func describeForm(f manager.Form) inputForm {
	return inputForm{describeInputs(f.Inputs), f.Groups, f.TakesEnvironments}
}
