// Package origintest runs a small Heat on loopback, which holds the stacks that a test describes and lets go of them
// as Heat does.
//
//	heat := origintest.Start(t)
//	cloud.Orchestrate(heat.URL())
//	heat.Add(stack)
//	// ... take it over ...
//	if len(heat.Harm()) > 0 || len(heat.Holdings()) > 0 { t.Error(...) }
//
// It has no cloud and takes any token. What the real one would do to a cloud or a guest, it notes as harm. An action
// ends a few requests later, so no test depends on the clock. Its previews evaluate parameters and nothing else.
package origintest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

type object = cloud.Object

// Heat is a running fake. It is safe for concurrent use.
type Heat struct {
	url    string
	routes *http.ServeMux

	mu     sync.Mutex // guards the fields below, and is held while a request is served
	stacks map[string]*stack
	// software holds deployments and configs by their paths.
	software   map[string]object
	harm       []string
	changes    []string
	background []func()
	fault      Fault
	revision   string
}

type stack struct {
	*plugins.LiveStack
	path   string
	parent *stack
	// original is the template that an update of the parent brings back.
	original, template object
	status             string
	snapshots          int
	// statuses, verdicts and metadata are by resource.
	statuses, verdicts map[string]string
	metadata           map[string]object
	// moved has the properties, as they were applied, that read an attribute which has changed since.
	moved     map[string]object
	failsNext string
}

// Fault is asked before each request. It tells whether to serve that, and whether to answer.
type Fault func(r *http.Request) (serve, answer bool)

// New returns one that listens nowhere, for a test that calls ServeHTTP.
func New() *Heat {
	h := &Heat{routes: http.NewServeMux(), stacks: map[string]*stack{}, software: map[string]object{}, revision: "19.0.0"}
	h.addRoutes()
	return h
}

// Start runs a Heat until the test ends.
func Start(t testing.TB) *Heat {
	h := New()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

// URL is the one before "/v1".
func (h *Heat) URL() string { return h.url }

// Add makes it hold a stack, whose templates may be YAML. Parameters has the hidden values too; one that is left out
// has its default. A nested stack without a template gets that of the file which its type names, or else one that
// lists its resources. A stack without a project is every project's.
func (h *Heat) Add(live *plugins.LiveStack) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.add(live, nil, live.Name, live.Template)
}

func (h *Heat) add(live *plugins.LiveStack, parent *stack, path, source string) {
	s := &stack{
		LiveStack: live, path: path, parent: parent, original: parse(source), status: "CREATE_COMPLETE",
		statuses: map[string]string{}, verdicts: map[string]string{}, metadata: map[string]object{},
		moved: map[string]object{},
	}
	if source == "" {
		s.original = object{"heat_template_version": "2015-04-30"}
		for name, r := range live.Resources {
			definition := map[string]any{"type": r.Type}
			if isDeployment(r) {
				definition["properties"] = map[string]any{"server": "a server"}
			}
			s.original.Child("resources")[name] = definition
		}
	}
	s.template, h.stacks[live.ID] = s.original, s
	for name, r := range live.Resources {
		switch {
		case r.Nested != nil:
			file := cmp.Or(parse(s.root().Environment).Object("resource_registry").Text(r.Type), r.Type)
			h.add(r.Nested, s, path+"/"+name, cmp.Or(r.Nested.Template, s.root().Files[file]))
		case isDeployment(r):
			h.software["software_deployments/"+r.ID] = object{"config_id": "derived-" + r.ID, "output_values": r.Attributes}
			h.software["software_configs/derived-"+r.ID] = object{"group": "script"}
		case strings.HasPrefix(r.Type, "OS::Heat::") && strings.HasSuffix(r.Type, "Config"):
			h.software["software_configs/"+r.ID] = object{"group": "script"}
		}
	}
}

func isDeployment(r *plugins.LiveResource) bool { return strings.HasSuffix(r.Type, "Deployment") }

func parse(source string) object {
	parsed, _ := yaml.Decode("template", []byte(source))
	return cloud.AsObject(parsed)
}

func (s *stack) root() *stack {
	if s.parent == nil {
		return s
	}
	return s.parent.root()
}

// either returns a section or a key of a template, in HOT's spelling or in CloudFormation's.
func either(o object, hot, cfn string) any {
	if found, isHOT := o[hot]; isHOT {
		return found
	}
	return o[cfn]
}

func definitions(template object) object {
	return cloud.AsObject(either(template, "resources", "Resources"))
}

// change acts on the stack at a path such as "shop/web/0", which begins with the root's name.
func (h *Heat) change(path string, apply func(*stack)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.stacks {
		if s.path == path {
			apply(s)
			return
		}
	}
	panic("origintest: no stack at " + path)
}

// SetStatus sets that of the stack at a path such as "shop/web/0".
func (h *Heat) SetStatus(path, status string) { h.change(path, func(s *stack) { s.status = status }) }

// SetResourceStatus sets that of one of a stack's resources.
func (h *Heat) SetResourceStatus(path, resource, status string) {
	h.change(path, func(s *stack) { s.statuses[resource] = status })
}

// SetResource adds or replaces one of a stack's resources, as a policy does in a group.
func (h *Heat) SetResource(path, name string, r *plugins.LiveResource) {
	h.change(path, func(s *stack) {
		copied := *s.LiveStack
		s.LiveStack, copied.Resources = &copied, maps.Clone(s.Resources)
		s.Resources[name] = r
		definitions(s.original)[name] = map[string]any{"type": r.Type}
		definitions(s.template)[name] = map[string]any{"type": r.Type}
	})
}

// SetSnapshots sets how many a stack has.
func (h *Heat) SetSnapshots(path string, count int) {
	h.change(path, func(s *stack) { s.snapshots = count })
}

// Unsettle makes any update touch a resource. The verdict is "updated" or "replaced".
func (h *Heat) Unsettle(path, resource, verdict string) {
	h.change(path, func(s *stack) { s.verdicts[resource] = verdict })
}

// Move has a resource's property read an attribute that no longer has the value which was applied.
func (h *Heat) Move(path, resource, property string, applied any) {
	h.change(path, func(s *stack) { s.moved[resource] = object{property: applied} })
}

// Poll gives a server a guest that polls Heat.
func (h *Heat) Poll(path, server string) {
	h.change(path, func(s *stack) {
		s.metadata[server] = object{"os-collect-config": object{"cfn": object{"metadata_url": h.url}}}
	})
}

// FailNext makes a stack's next "UPDATE" or "DELETE" fail.
func (h *Heat) FailNext(path, action string) { h.change(path, func(s *stack) { s.failsNext = action }) }

// SetRevision sets what it says that it is.
func (h *Heat) SetRevision(revision string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.revision = revision
}

// Inject replaces the fault, which may be nil. It is called with no lock held.
func (h *Heat) Inject(fault Fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fault = fault
}

// Harm lists what it has done to resources and guests.
func (h *Heat) Harm() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.harm)
}

// Changes lists the updates and deletes of stacks that it has accepted, as in "DELETE shop/web".
func (h *Heat) Changes() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.changes)
}

// Holdings lists the stacks, software configs and software deployments that it has.
func (h *Heat) Holdings() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	held := slices.Collect(maps.Keys(h.software))
	for _, s := range h.stacks {
		held = append(held, s.path)
	}
	slices.Sort(held)
	return held
}

func (h *Heat) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	fault := h.fault
	h.mu.Unlock()
	serve, answer := true, true
	if fault != nil {
		serve, answer = fault(r)
	}
	reply := httptest.NewRecorder()
	if serve {
		h.mu.Lock()
		h.routes.ServeHTTP(reply, r)
		h.advance(r)
		h.mu.Unlock()
	}
	if !serve || !answer {
		http.Error(w, "the gateway has lost Heat", http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

// advance ends the oldest action after each look at a stack, so that it is seen in progress at least once.
func (h *Heat) advance(r *http.Request) {
	if len(h.background) > 0 && r.URL.Query().Has("resolve_outputs") {
		h.background[0]()
		h.background = h.background[1:]
	}
}

func (h *Heat) harmed(s *stack, resource, how string) {
	h.harm = append(h.harm, fmt.Sprintf("%s/%s: %s", s.path, resource, how))
}

func respond(w http.ResponseWriter, status int, body any) {
	w.WriteHeader(status)
	if body != nil {
		_ = json.NewEncoder(w).Encode(body)
	}
}

// shownAs returns a parameter's value as a stack shows it.
func shownAs(kind string, given any) string {
	if _, isText := given.(string); !isText && strings.EqualFold(kind, "json") {
		return value.SpacedJSON(given)
	} else if _, isList := given.([]any); isList {
		return strings.Join(value.Strings(given), ",")
	}
	return value.Text(given)
}
