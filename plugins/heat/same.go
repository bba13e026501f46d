package heat

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// emptyMatters lists the properties that ask for none if empty, and for the cloud's choice if absent.
var emptyMatters = []string{"gateway_ip", "allocation_pools", "security_groups", "GroupSet"}

// Same tells whether two values of a property make the same request.
func (r reviser) Same(ctx context.Context, call *plugins.Call, change plugins.Change) (bool, error) {
	t := cloudTypeOf(change.Node)
	if t == nil || len(change.Path) == 0 {
		return false, nil
	}
	before, oldRefs := t.outline(change.Path, change.Old)
	after, newRefs := t.outline(change.Path, change.New)
	if !value.Equal(before, after) {
		return false, nil
	} else if slices.Equal(oldRefs, newRefs) {
		return true, nil
	}
	s, err := r.start(call)
	if err != nil {
		return false, err
	}
	for i, ref := range oldRefs {
		if same, err := s.SameResource(ctx, ref.kind, ref.name, newRefs[i].name); !same {
			return false, err
		}
	}
	return true, nil
}

// reference is a name or an id in a property.
type reference struct {
	kind *cloud.Kind
	name string
}

// outline returns the properties that hold just v at path, without what is empty,
// and with the references taken out.
func (t *cloudType) outline(path []string, v any) (properties map[string]any, refs []reference) {
	v = value.Clone(v)
	for _, key := range slices.Backward(path) {
		v = map[string]any{key: v}
	}
	properties = mappingOf(v)
	if !slices.Contains(emptyMatters, path[0]) {
		dropBlanks(properties)
	}
	for _, at := range slices.Sorted(maps.Keys(t.refs)) {
		rewrite(properties, strings.Split(at, "."), func(name any) any {
			refs = append(refs, reference{t.refs[at], value.Text(name)})
			return true
		})
	}
	return properties, refs
}

// dropBlanks is dropEmpty for empty lists and mappings too.
func dropBlanks(v any) {
	if items, isList := v.([]any); isList {
		for _, item := range items {
			dropBlanks(item)
		}
	}
	mapping, _ := v.(map[string]any)
	for key, item := range mapping {
		if !slices.Contains(freeForm, key) {
			dropBlanks(item)
		}
		if item == nil || item == "" || value.Equal(item, []any{}) || value.Equal(item, map[string]any{}) {
			delete(mapping, key)
		}
	}
}
