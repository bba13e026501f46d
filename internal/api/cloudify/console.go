package cloudify

import (
	"github.com/cfy-go/cfy-go/internal/api/console"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addConsole(r *router, m *manager.Manager) {
	r.mount(auth.Anyone, "GET /{$}", console.Serve)
	r.mount(auth.Anyone, "GET "+console.Prefix+"{file...}", console.Serve)
	routeGet(r, auth.View, "/deployments/{id}/layout", m.Deployments.Layout, asItIs)
	routeGet(r, auth.View, "/executions/{id}/holdups", m.Executions.Holdups, asItIs)
}

// asItIs describes a drawing, which is made for the console.
func asItIs[T any](drawn T) T { return drawn }
