package heat

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// resolved returns a copy of the properties, with an id for each name of a
// resource, and without the empty texts that stand for "not given".
func (s *step) resolved(ctx context.Context) (cloud.Object, error) {
	properties := value.CloneMap(s.Properties)
	dropEmpty(properties)
	var err error
	for _, path := range slices.Sorted(maps.Keys(s.refs)) {
		rewrite(properties, strings.Split(path, "."), func(name any) any {
			if err == nil && value.Truthy(name) {
				name, err = s.Lookup(ctx, s.refs[path], value.Text(name))
			}
			return name
		})
	}
	return properties, err
}

// freeForm lists the properties whose content is the user's own.
var freeForm = []string{"metadata", "value_specs", "extra_specs", "personality", "scheduler_hints", "Tags"}

func dropEmpty(v any) {
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			if item == "" || item == nil {
				delete(v, key)
			} else if !slices.Contains(freeForm, key) {
				dropEmpty(item)
			}
		}
	case []any:
		for _, item := range v {
			dropEmpty(item)
		}
	}
}

// rewrite replaces each value at a path, in place. A list stands for its items.
func rewrite(v any, path []string, replace func(any) any) any {
	if items, isList := v.([]any); isList {
		for i, item := range items {
			items[i] = rewrite(item, path, replace)
		}
		return items
	}
	if len(path) == 0 {
		return replace(v)
	}
	if mapping := cloud.AsObject(v); mapping[path[0]] != nil {
		mapping[path[0]] = rewrite(mapping[path[0]], path[1:], replace)
	}
	return v
}

// body returns the request that creates the resource.
func (s *step) body(ctx context.Context) (cloud.Object, error) {
	body, err := s.resolved(ctx)
	if err != nil {
		return nil, err
	}
	for _, property := range append([]string{s.parent}, s.refused...) {
		delete(body, property)
	}
	translate(body, s.names)
	if !s.nameless {
		body["name"] = cmp.Or(body.Text("name"), shorten(s.physicalName(), maxName))
	}
	return body, s.prepare.Run(ctx, s, body)
}

// translate renames fields, and lifts the value_specs, which may name any field of the API.
func translate(body cloud.Object, names map[string]string) {
	for from, to := range names {
		if item, given := body[from]; given {
			delete(body, from)
			if to != "" {
				body[to] = item
			}
		}
	}
	specs := body.Object("value_specs")
	delete(body, "value_specs")
	maps.Copy(body, specs)
}

const maxName = 255

// shorten keeps the end of a name, which is what makes it unique, as Heat does.
func shorten(name string, limit int) string {
	const head = 2
	if runes := []rune(name); len(runes) > limit {
		return string(runes[:head]) + "-" + string(runes[len(runes)-limit+head+1:])
	}
	return name
}

// textValues writes the values of a mapping as text, which is all that metadata may hold.
func textValues(mapping cloud.Object) map[string]any {
	texts := map[string]any{}
	for key, item := range mapping {
		texts[key] = item
		if _, isText := item.(string); !isText {
			texts[key] = value.SpacedJSON(item)
		}
	}
	return texts
}
