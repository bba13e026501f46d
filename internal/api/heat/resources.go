package heat

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// maxDepth is past any nesting that compiles.
const maxDepth = 100

// maxSignal is the limit that a resource's own URL has.
const maxSignal = 4 << 20

type resource struct {
	Name       string    `json:"resource_name"`
	LogicalID  string    `json:"logical_resource_id"`
	Type       string    `json:"resource_type"`
	PhysicalID string    `json:"physical_resource_id"`
	Status     string    `json:"resource_status"`
	Reason     string    `json:"resource_status_reason"`
	RequiredBy []string  `json:"required_by"`
	Parent     string    `json:"parent_resource,omitempty"`
	CreatedAt  timestamp `json:"creation_time"`
	UpdatedAt  timestamp `json:"updated_time"`
	Links      []link    `json:"links"`
	Attributes value.Map `json:"attributes,omitzero"`
}

func (r *request) resourceURL(stack manager.StackRef, name string) string {
	return r.stackURL(stack) + "/resources/" + url.PathEscape(name)
}

func (r *request) describeResource(of manager.Resource) resource {
	described := resource{
		Name: of.Name, LogicalID: of.Name, Type: of.Type, PhysicalID: of.PhysicalID, Status: statusOf(of.Progress),
		Reason: of.Reason, RequiredBy: of.RequiredBy, Parent: of.Parent, CreatedAt: timestamp(of.CreatedAt),
		UpdatedAt: timestamp(of.UpdatedAt), Attributes: of.Attributes,
		Links: []link{{r.resourceURL(of.Stack, of.Name), "self"}, {r.stackURL(of.Stack), "stack"}},
	}
	if of.Nested.ID != "" {
		described.Links = append(described.Links, link{r.stackURL(of.Nested), "nested"})
	}
	return described
}

var resourceFilters = fields[manager.Resource]{
	"name":                 func(r manager.Resource) string { return r.Name },
	"type":                 func(r manager.Resource) string { return r.Type },
	"status":               func(r manager.Resource) string { return string(r.Phase) },
	"action":               func(r manager.Resource) string { return string(r.Action) },
	"physical_resource_id": func(r manager.Resource) string { return r.PhysicalID },
}

func (s *server) listResources(r *request) (answer, error) {
	for name := range r.query {
		if resourceFilters[name] == nil && name != "nested_depth" && name != "with_detail" {
			return answer{}, invalid("Invalid filter parameter %.80q", name)
		}
	}
	depth, badDepth := count(r.query, "nested_depth", 0)
	detailed, badDetail := flag(r.query, "with_detail", false)
	if err := errors.Join(badDepth, badDetail); err != nil {
		return answer{}, err
	}
	q := manager.ResourceQuery{Depth: depth, Attributes: detailed}
	all, err := s.Stacks.Resources(r.Context(), r.who, r.stack(), q)
	if err != nil {
		return answer{}, err
	}
	return ok(map[string][]resource{"resources": describeAll(resourceFilters.filter(all, r.query), r.describeResource)})
}

func (s *server) showResource(r *request) (answer, error) {
	q := manager.ResourceQuery{Name: r.PathValue("resource"), Attributes: true, Also: r.query["with_attr"]}
	found, err := s.Stacks.Resources(r.Context(), r.who, r.stack(), q)
	if err != nil {
		return answer{}, err
	}
	return ok(map[string]resource{"resource": r.describeResource(found[0])})
}

func (s *server) markResource(r *request) (answer, error) {
	body, err := read[map[string]value.Box](r)
	if err != nil {
		return answer{}, err
	}
	const markKey, reasonKey = "mark_unhealthy", "resource_status_reason"
	for key := range body {
		if key != markKey && key != reasonKey {
			return answer{}, invalid("Invalid key %.80q in resource mark unhealthy", key)
		}
	}
	reason, _ := body[reasonKey].V.(string)
	switch strings.ToLower(value.Text(body[markKey].V)) {
	case "true":
		reason = cmp.Or(reason, "state changed by resource_mark_unhealthy api")
	case "false":
		reason = ""
	default:
		return answer{}, invalid("Give %s as true or false", markKey)
	}
	return answer{status: http.StatusOK}, s.Stacks.Mark(r.Context(), r.who, r.stack(), r.PathValue("resource"), reason)
}

func (s *server) signalResource(r *request) (answer, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxSignal))
	if err != nil {
		return answer{}, err
	} else if hook, clears := hookIn(body); clears {
		return s.clearHook(r, hook)
	}
	return answer{status: http.StatusOK}, s.Stacks.Signal(r.Context(), r.who, r.stack(), r.PathValue("resource"), body)
}

func (s *server) showMetadata(r *request) (answer, error) {
	metadata, err := s.Stacks.Metadata(r.Context(), r.who, r.stack(), r.PathValue("resource"))
	if err != nil {
		return answer{}, err
	}
	return ok(map[string]value.Box{"metadata": metadata})
}
