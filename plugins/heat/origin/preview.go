package origin

import (
	"context"
	"fmt"
	"net/http"
	"slices"
)

// preview returns the resources that an update would leave unchanged, and have updated, replaced, added or deleted.
func (s *stack) preview(ctx context.Context, request *mapping, withNested bool) (*mapping, error) {
	reply, err := s.heat.ask(ctx, "previewing an update of stack "+s.name, http.MethodPatch,
		s.url(fmt.Sprintf("/preview?show_nested=%t", withNested)), request)
	if err == nil && reply.child("resource_changes") == nil {
		err = fmt.Errorf("Heat's preview of stack %s lists no resources", s.name) //nolint:staticcheck // a name
	}
	return reply.child("resource_changes"), err
}

// probed returns what the expressions of a preview's probe have come to.
func probed(changes *mapping) *mapping {
	for _, added := range changes.children("added") {
		if added.text("resource_name") == probeName {
			return added.child("metadata")
		}
	}
	return nil
}

// callOf takes apart what may be the call of a function.
func callOf(v any) (function string, argument any) {
	if names := asMapping(v).names(); len(names) == 1 {
		return names[0], asMapping(v).get(names[0])
	}
	return "", nil
}

func isReference(function string) bool { return function == "get_resource" || function == "Ref" }

// pinner puts the present values in place of references to a stack's resources and their attributes.
//
// Heat previews an update as if no resource existed yet, and so reports a change wherever one refers to another.
// Only with the references pinned does it compare what the update would compare.
type pinner struct {
	stack *stack
	// request is the update but for its template.
	request *mapping
}

func (p pinner) pin(ctx context.Context, v any) (any, error) {
	var err error
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			items[i], err = p.pin(ctx, v[i])
		}
		return items, err
	case *mapping:
		copied := &mapping{}
		for key, item := range v.all() {
			if item, err = p.pin(ctx, item); err != nil {
				return nil, err
			}
			copied.set(key, item)
		}
		return p.resolve(ctx, copied)
	}
	return v, nil
}

// resolve returns the value of a reference, and anything else as it is.
func (p pinner) resolve(ctx context.Context, call *mapping) (any, error) {
	function, argument := callOf(call)
	isAttribute := function == "get_attr" && p.stack.template.has("heat_template_version") || function == "Fn::GetAtt"
	if !isAttribute && !isReference(function) {
		return call, nil
	}
	path, isList := argument.([]any)
	if !isList {
		path = []any{argument}
	}
	if slices.ContainsFunc(path, func(step any) bool { return asMapping(step) != nil }) {
		probe := p.stack.template.probing(nil, new(mapping).set("path", path))
		changes, err := p.stack.preview(ctx, p.request.clone().set("template", probe), false)
		if err != nil {
			return nil, err
		}
		path = probed(changes).list("path")
	}
	if len(path) == 0 || isAttribute == (len(path) == 1) {
		return call, nil
	}
	// A name that is no resource's is a parameter's, or is under a condition that does not hold.
	target := p.stack.resource(textOf(path[0]))
	if target == nil || target.kind == "AWS::AutoScaling::LaunchConfiguration" { // a group insists on the reference
		return call, nil
	}
	found, err := target.lookUp(ctx, path[1:])
	if found == nil { // as it is in the preview, where a null in its place might not pass validation
		return call, err
	}
	return found, err
}
