package origin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// maxDepth is far more than Heat allows by default.
const maxDepth = 50

// stack is what Heat has shown of one stack and, once it is loaded, of all below it.
type stack struct {
	heat     *Heat
	name, id string
	// owner is the resource behind which it lies, and nil for the top of what was loaded.
	owner *resource

	shown, environment *mapping
	template           template
	snapshots          int
	// resources are in the order in which Heat counts the members of a scaling group.
	resources []*resource
	outputs   *mapping
	// kept is nil unless an update must be kept from changing some properties.
	kept *keeping
}

type resource struct {
	stack *stack
	name  string
	// declared is the type as the template has it, and kind what the registry makes of that.
	declared, kind     string
	id, status, reason string
	createdAt          time.Time
	requiredBy         []string
	nested             *stack
	// deployment is Heat's record of a software deployment, and scripted the actions that its component has.
	deployment *mapping
	scripted   []string
	attributes map[string]any
}

func (h *Heat) stack(name, id string) *stack { return &stack{heat: h, name: name, id: id} }

func (s *stack) url(suffix string) string {
	return "stacks/" + url.PathEscape(s.name) + "/" + url.PathEscape(s.id) + suffix
}

func (s *stack) get(ctx context.Context, suffix string) (*mapping, error) {
	return s.heat.get(ctx, "reading stack "+s.name, s.url(suffix))
}

// show reads the stack's own state. The error wraps ErrNotFound if it has been deleted.
func (s *stack) show(ctx context.Context) error {
	reply, err := s.get(ctx, "?resolve_outputs=false")
	if s.shown = reply.child("stack"); cloud.IsGone(err) || s.status() == "DELETE_COMPLETE" {
		return notFound(s.name)
	}
	return err
}

func (s *stack) status() string { return s.shown.text("stack_status") }

func (s *stack) isBusy() bool { return strings.HasSuffix(s.status(), "_IN_PROGRESS") }

func (s *stack) state() string { return s.status() + ": " + s.shown.text("stack_status_reason") }

// load reads the stack and all below it.
func (s *stack) load(ctx context.Context) error {
	if err := s.show(ctx); err != nil {
		return err
	}
	var source, snapshots, listing *mapping
	for _, part := range []struct {
		suffix string
		into   **mapping
	}{{"/template", &source}, {"/environment", &s.environment}, {"/snapshots", &snapshots}, {"/resources", &listing}} {
		var err error
		if *part.into, err = s.get(ctx, part.suffix); err != nil {
			return err
		}
	}
	s.template, s.snapshots, s.resources = template{source}, len(snapshots.list("snapshots")), nil
	for _, item := range listing.children("resources") {
		r := s.resourceOf(item)
		s.resources = append(s.resources, r)
		if err := r.load(ctx); err != nil {
			return err
		}
	}
	slices.SortFunc(s.resources, func(a, b *resource) int {
		return cmp.Or(a.createdAt.Compare(b.createdAt), cmp.Compare(a.name, b.name))
	})
	return nil
}

func (s *stack) resourceOf(item *mapping) *resource {
	r := &resource{
		stack: s, name: item.text("resource_name"), declared: item.text("resource_type"),
		id: item.text("physical_resource_id"), createdAt: timeOf(item.text("creation_time")),
		status: item.text("resource_status"), reason: item.text("resource_status_reason"),
	}
	r.kind = kindOf(s.environment.child("resource_registry"), r.name, r.declared)
	for _, name := range item.list("required_by") {
		r.requiredBy = append(r.requiredBy, textOf(name))
	}
	slices.Sort(r.requiredBy)
	for _, link := range item.children("links") {
		// Only the end is used: the link may name the catalog's host, which is no longer this Heat.
		if at, err := url.Parse(link.text("href")); err == nil && link.text("rel") == "nested" {
			r.nested = s.heat.stack(path.Base(path.Dir(at.Path)), path.Base(at.Path))
			r.nested.owner = r
		}
	}
	return r
}

func (r *resource) load(ctx context.Context) error {
	switch {
	case r.is(deploymentKinds) && isMade(r.status):
		return r.loadDeployment(ctx)
	case r.nested == nil:
		return nil
	case r.nested.depth() > maxDepth:
		return plugins.Fatalf("stacks are nested more than %d deep", maxDepth)
	}
	err := r.nested.load(ctx)
	if errors.Is(err, ErrNotFound) {
		r.nested, r.status, r.reason = nil, "DELETE_COMPLETE", "its nested stack has been deleted"
		return nil
	}
	return err
}

func (r *resource) loadDeployment(ctx context.Context) error {
	doing := fmt.Sprintf("reading the software deployment %q", r.path())
	var config string
	if r.id == "" { // it has no action that has come up yet
		properties, err := r.storedProperties(ctx)
		if config = properties.text("config"); config == "" {
			return err
		}
	} else {
		reply, err := r.stack.heat.get(ctx, doing, "software_deployments/"+url.PathEscape(r.id))
		if err != nil {
			return err
		}
		r.deployment = reply.child("software_deployment")
		config = r.deployment.text("config_id")
	}
	reply, err := r.stack.heat.get(ctx, doing, "software_configs/"+url.PathEscape(config))
	if found := reply.child("software_config"); found.text("group") == "component" {
		for _, script := range found.child("config").children("configs") {
			for _, action := range script.list("actions") {
				r.scripted = append(r.scripted, textOf(action))
			}
		}
	}
	return err
}

func (r *resource) get(ctx context.Context, suffix string) (*mapping, error) {
	return r.stack.get(ctx, "/resources/"+url.PathEscape(r.name)+suffix)
}

// storedProperties returns those of the last event, or nil if Heat has purged the events.
func (r *resource) storedProperties(ctx context.Context) (*mapping, error) {
	reply, err := r.get(ctx, "/events?sort_dir=desc&limit=1")
	events := reply.children("events")
	if len(events) == 0 {
		return nil, cloud.IgnoreGone(err)
	}
	reply, err = r.get(ctx, "/events/"+url.PathEscape(events[0].text("id")))
	return reply.child("event").child("resource_properties"), cloud.IgnoreGone(err)
}

// path names the resource from the top, as in "web/0/server".
func (r *resource) path() string { return r.stack.pathOf(r.name) }

func (s *stack) pathOf(name string) string {
	if s.owner == nil {
		return name
	}
	return s.owner.path() + "/" + name
}

func (s *stack) depth() int {
	if s.owner == nil {
		return 0
	}
	return s.owner.stack.depth() + 1
}

func (r *resource) is(kinds string) bool { return slices.Contains(strings.Fields(kinds), r.kind) }

func (r *resource) definition() *mapping { return r.stack.template.resources().child(r.name) }

func (r *resource) isExternal() bool { return r.definition().get("external_id") != nil }

func (s *stack) resource(name string) *resource {
	if i := slices.IndexFunc(s.resources, func(r *resource) bool { return r.name == name }); i >= 0 {
		return s.resources[i]
	}
	return nil
}

// stacks returns s and those below it, level by level.
func (s *stack) stacks() []*stack {
	all := []*stack{s}
	for i := 0; i < len(all); i++ {
		for _, r := range all[i].resources {
			if r.nested != nil {
				all = append(all, r.nested)
			}
		}
	}
	return all
}

func (s *stack) everyResource() iter.Seq[*resource] {
	return func(yield func(*resource) bool) {
		for _, below := range s.stacks() {
			for _, r := range below.resources {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// readOutputs has Heat resolve the outputs, once.
func (s *stack) readOutputs(ctx context.Context) (*mapping, error) {
	if s.outputs != nil {
		return s.outputs, nil
	}
	reply, err := s.get(ctx, "")
	if err != nil {
		return nil, err
	}
	s.outputs = outputsByName(reply.child("stack").list("outputs"))
	return s.outputs, nil
}

func outputsByName(listed []any) *mapping {
	outputs := &mapping{}
	for _, output := range listed {
		outputs.set(asMapping(output).text("output_key"), asMapping(output).get("output_value"))
	}
	return outputs
}

// isMade tells whether a status is that of a stack or resource which exists and is at rest.
func isMade(status string) bool {
	action, complete := strings.CutSuffix(status, "_COMPLETE")
	return complete && action != "INIT" && action != "DELETE" && action != "SUSPEND"
}

// timeOf takes Heat's times, which older releases give without a zone.
func timeOf(text string) time.Time {
	at, _ := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(text, "Z"))
	return at
}
