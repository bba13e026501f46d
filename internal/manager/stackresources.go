package manager

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Resource is a node of a stack, with its one instance.
type Resource struct {
	Name, Type, PhysicalID string
	Stack                  StackRef
	// Nested is zero unless it stands for a stack. Parent names the resource that stands for its own, or is "".
	Nested     StackRef
	Parent     string
	RequiredBy []string
	Progress
	CreatedAt, UpdatedAt time.Time
	// Attributes are as they were last published, and come only when asked for.
	Attributes value.Map
	// Properties come only with a preview.
	Properties value.Map
}

// ResourceQuery selects resources.
type ResourceQuery struct {
	// Name is "" for all.
	Name string
	// Depth is how many levels of nested stacks to add.
	Depth      int
	Attributes bool
	// Also names attributes that must be among them.
	Also []string
}

// Resources lists those of a stack.
func (s *Stacks) Resources(ctx context.Context, who auth.Principal, ref StackRef, q ResourceQuery) ([]Resource, error) {
	view, err := s.view(ctx, who, ref)
	if err != nil {
		if _, absent := s.deleted(ctx, who, ref, err); absent == nil && q.Name == "" {
			return nil, nil
		}
		return nil, err
	}
	if q.Name != "" {
		if _, err := view.resource(q.Name); err != nil {
			return nil, err
		}
	}
	told, err := s.storyOf(ctx, view)
	if err != nil {
		return nil, err
	}
	var resources []Resource
	outputs := outputReader{compiler: s.compiler, who: who, view: view}
	view.each(view.path, q.Depth, func(node *plan.Node, requiredBy []string) {
		if q.Name != "" && nameOf(node.ID) != q.Name {
			return
		}
		resource := view.show(node, told)
		resource.RequiredBy = requiredBy
		if q.Attributes && !dsl.IsStack(node) {
			resource.Attributes = view.attributesOf(node, q.Also)
		} else if q.Attributes && err == nil {
			resource.Attributes, err = outputs.read(ctx, node.ID)
		}
		resources = append(resources, resource)
	})
	if err != nil {
		return nil, err
	}
	for _, name := range q.Also {
		if slices.ContainsFunc(resources, func(r Resource) bool { _, has := r.Attributes[name]; return !has }) {
			return nil, fault.New(fault.Invalid, "the resource has published no attribute %.80q", name)
		}
	}
	return resources, nil
}

// each visits the resources of the stack at a path, each before those in it.
func (v *stackView) each(path plan.NodeID, depth int, visit func(node *plan.Node, requiredBy []string)) {
	requiredBy := map[plan.NodeID][]string{}
	for _, node := range v.members[path] {
		for _, relationship := range node.Relationships {
			requiredBy[relationship.Target] = append(requiredBy[relationship.Target], nameOf(node.ID))
		}
	}
	for _, node := range v.members[path] {
		visit(node, slices.Compact(append([]string{}, requiredBy[node.ID]...)))
		if depth > 0 {
			v.each(node.ID, depth-1, visit)
		}
	}
}

// recordOf returns an empty one for a node that has no instance.
func (v *stackView) recordOf(node *plan.Node) *model.Instance {
	for _, instance := range v.Topology().InstancesOf(node.ID) {
		return v.Topology().Record(instance.ID)
	}
	for _, retired := range slices.Backward(v.Topology().Generations(node.ID)) {
		return retired
	}
	return &model.Instance{Instance: plan.Instance{Node: node.ID}, State: lifecycle.Uninitialized}
}

// physicalID is "" while there is none. One that is a secret, as the text of a random string is, has a stand-in.
func (v *stackView) physicalID(record *model.Instance) string {
	if stack, is := v.refs[record.Node]; is && record.Node != "" {
		return stack.ID
	}
	id, _ := cmp.Or(record.Private[plugins.PhysicalID], record.Runtime[plan.ResourceID]).(string)
	id = cmp.Or(id, v.Lineage().IDs[record.Node])               // an OS::Heat::None publishes nothing
	if !v.Redactor().Knows(id) && v.Redactor().Text(id) == id { // the first spares building an index
		return id
	}
	generation := fmt.Appendf(nil, "%s %s %d", v.stack.UUID, record.Node, record.Generation)
	return uuid.NewSHA1(uuid.Nil, append(generation, livingID(record)...)).String()
}

// livingID returns the id that a generation had before it was retired.
func livingID(record *model.Instance) plan.InstanceID {
	if record.Retired != nil {
		return record.Retired.Of
	}
	return record.ID
}

func (v *stackView) attributesOf(node *plan.Node, also []string) value.Map {
	attributes := showRuntime(v.Deployment, v.recordOf(node))
	if shown, isResource := attributes["show"].(map[string]any); isResource {
		maps.DeleteFunc(attributes, func(name string, _ any) bool { return !slices.Contains(also, name) })
		shown = maps.Clone(shown)
		maps.Copy(shown, attributes)
		return shown
	}
	delete(attributes, plan.ResourceID)
	return attributes
}

func (v *stackView) describe(node *plan.Node) Resource {
	return Resource{
		Name: nameOf(node.ID), Type: node.Types.Type(), Stack: v.refs[node.ID.Outer()], Nested: v.refs[node.ID],
		Parent: nameOf(node.ID.Outer()), Progress: Progress{Action: store.StackInit, Phase: Complete},
		RequiredBy: []string{}, CreatedAt: v.Record().CreatedAt, UpdatedAt: v.Record().CreatedAt,
	}
}

func (v *stackView) show(node *plan.Node, told *story) Resource {
	shown, record := v.describe(node), v.recordOf(node)
	if at, known := told.first[livingID(record)]; known && record.ID != "" {
		shown.CreatedAt = told.all[at].time
	}
	at, known := told.last[record.ID]
	if !known {
		at, known = told.last[livingID(record)]
	}
	if known && record.ID != "" {
		last := told.all[at]
		shown.Progress, shown.UpdatedAt = last.Progress, last.time
		if last.Phase == InProgress && last.execution != told.running {
			shown.Phase, shown.Reason = Failed, string(last.Action)+" aborted"
		}
	} else if record.State == lifecycle.Started { // its events have expired
		shown.Progress = Progress{store.StackCreate, Complete, stateChanged}
	}
	// A failed create leaves it broken too, and its event tells better.
	if record.Broken != "" && shown.Phase == Complete && shown.Action != store.StackDelete {
		shown.Progress = Progress{store.StackCheck, Failed, record.Broken}
	}
	own := shown
	for _, member := range v.members[node.ID] {
		shown.follow(own, v.show(member, told))
	}
	if shown.Action != store.StackInit {
		shown.PhysicalID = v.physicalID(record)
	}
	return shown
}

// follow has a nested stack tell of a member, as it has few operations of its own, or none. own is what those tell.
func (r *Resource) follow(own, member Resource) {
	action := member.Action
	switch {
	case own.Action == store.StackInit:
		action = store.StackCreate
	case own.Phase != Complete:
		action = own.Action
	case action == store.StackCreate:
		action = store.StackUpdate
	}

	switch {
	case member.Action == store.StackInit:
	case member.Phase == Failed:
		r.Progress = Progress{action, Failed, "resources." + member.Name + ": " + member.Reason}
	case r.Phase == Failed:
	case own.Action == store.StackInit || member.Phase == InProgress:
		r.Progress = Progress{action, InProgress, stateChanged}
	case r.Phase == Complete && member.UpdatedAt.After(r.UpdatedAt):
		r.Progress, r.UpdatedAt = Progress{action, Complete, stateChanged}, member.UpdatedAt
	}
}
