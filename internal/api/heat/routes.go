package heat

import (
	"net/http"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/auth"
)

const (
	root     = "/v1/{project}"
	oneStack = root + "/stacks/{name}/{id}"
)

type route struct {
	pattern string
	need    auth.Need
	handle  handler
}

func (s *server) routes() []route {
	const resource = oneStack + "/resources/{resource}"
	routes := []route{
		{"GET " + root + "/stacks", auth.View, s.listStacks},
		{"GET " + root + "/stacks/detail", auth.View, s.listStacksInDetail},
		{"POST " + root + "/stacks", auth.Author, s.createStack},
		{"POST " + root + "/stacks/preview", auth.Author, s.previewStack},
		{"GET " + oneStack, auth.View, s.showStack},
		{"PUT " + oneStack, auth.Author, s.updateStack},
		{"PATCH " + oneStack, auth.Author, s.updateStack},
		{"DELETE " + oneStack, auth.Author, s.deleteStack},
		{"PUT " + oneStack + "/preview", auth.Author, s.previewUpdate},
		{"PATCH " + oneStack + "/preview", auth.Author, s.previewUpdate},
		{"POST " + oneStack + "/actions", auth.Author, s.act},
		{"GET " + oneStack + "/export", auth.Author, s.exportStack},
		{"DELETE " + oneStack + "/abandon", auth.Author, s.abandonStack},
		{"POST " + oneStack + "/snapshots", auth.Author, s.createSnapshot},
		{"GET " + oneStack + "/snapshots", auth.View, s.listSnapshots},
		{"GET " + oneStack + "/snapshots/{snapshot}", auth.View, s.showSnapshot},
		{"DELETE " + oneStack + "/snapshots/{snapshot}", auth.Author, s.deleteSnapshot},
		{"POST " + oneStack + "/snapshots/{snapshot}/restore", auth.Author, s.restoreSnapshot},
		{"GET " + oneStack + "/outputs", auth.View, s.listOutputs},
		{"GET " + oneStack + "/outputs/{output}", auth.View, s.showOutput},
		{"GET " + oneStack + "/template", auth.View, s.showTemplate},
		{"GET " + oneStack + "/environment", auth.View, s.showEnvironment},
		{"GET " + oneStack + "/files", auth.View, s.showFiles},
		{"GET " + oneStack + "/resources", auth.View, s.listResources},
		{"GET " + resource, auth.View, s.showResource},
		{"PATCH " + resource, auth.Author, s.markResource},
		{"POST " + resource + "/signal", auth.Author, s.signalResource},
		{"GET " + resource + "/metadata", auth.View, s.showMetadata},
		{"GET " + oneStack + "/events", auth.View, s.listEvents},
		{"GET " + resource + "/events", auth.View, s.listEvents},
		{"GET " + resource + "/events/{event}", auth.View, s.showEvent},
		{"POST " + root + "/validate", auth.View, s.validate},
		{"GET " + root + "/resource_types", auth.View, s.listTypes},
		{"GET " + root + "/resource_types/{type}", auth.View, s.types.show},
		{"GET " + root + "/resource_types/{type}/template", auth.View, s.types.showTemplate},
		{"GET " + root + "/template_versions", auth.View, listTemplateVersions},
		{"GET " + root + "/template_versions/{version}/functions", auth.View, listFunctions},
		{"GET " + root + "/build_info", auth.View, s.showBuild},
		{root + "/", auth.View, s.lookUp},
	}
	routes = append(routes, s.softwareRoutes()...)
	for _, part := range []string{"resources", "events", "template", "environment", "files", "actions", "outputs"} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			routes = append(routes, route{method + " " + root + "/stacks/{name}/" + part, auth.View, s.lookUp})
		}
	}
	return routes
}

// lookUp redirects from a stack's name, id or ARN alone to its whole path, and refuses all else that has no route.
func (s *server) lookUp(r *request) (answer, error) {
	path := strings.TrimPrefix(r.URL.Path, "/v1/"+r.caller.Project)
	parts := strings.Split(strings.Trim(path, "/"), "/")
	if len(parts) > 3 && parts[0] == "stacks" && parts[1] == "arn:openstack:heat::"+r.caller.Project+":stacks" {
		parts = slices.Delete(parts, 1, 3) // which leaves its id
	} else if parts[0] != "stacks" || len(parts) != 2 && r.PathValue("name") == "" {
		return answer{}, notServed(r.Method, path)
	}
	ref, err := s.Stacks.Find(r.Context(), r.who, parts[1])
	target := strings.Join(append([]string{r.stackURL(ref)}, parts[2:]...), "/")
	if r.URL.RawQuery != "" {
		target += "?" + r.URL.RawQuery
	}
	return answer{status: http.StatusFound, location: target}, err
}

// Patterns lists the routes that need a token, as http.ServeMux has them.
func Patterns() []string {
	return describeAll(new(server).routes(), func(r route) string { return r.pattern })
}
