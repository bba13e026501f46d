package cloudify

import (
	"github.com/cfy-go/cfy-go/internal/api/console"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func (s *server) addConsole() {
	s.mount(auth.Anyone, "GET /{$}", console.Serve)
	s.mount(auth.Anyone, "GET "+console.Prefix+"{file...}", console.Serve)
	routeGet(s, auth.View, "/deployments/{id}/layout", (*manager.Access).Layout)
	routeGet(s, auth.View, "/executions/{id}/holdups", (*manager.Access).Holdups)
}
