package origin

import (
	"context"
	"slices"
	"strings"
)

// keptParameter is added to a template, and gives by stack, resource and property what Heat last applied. It is one
// table because the members of a group share their template's file, and each has values of its own.
const keptParameter = "cfy_go_kept"

// keepProperties has the resources that findings name, and those above them, keep the properties in which they read
// attributes. Heat reads those anew at any update, and some have moved: a server's first address becomes the floating
// one that was associated with it. It tells whether there is any such property.
func (s *stack) keepProperties(ctx context.Context, found []Finding) (some bool, err error) {
	var names []string
	for _, finding := range found {
		names = append(names, strings.Split(finding.Resource, "/")...)
	}
	byFile := map[string]*keeping{}
	for _, below := range s.stacks() {
		keys := below.template.readingAttributes(names)
		if len(keys) == 0 {
			continue
		}
		var file string
		if below != s {
			file = below.owner.kind
		}
		if byFile[file] == nil {
			earlier := below.template.parameters().child(keptParameter).child("default")
			byFile[file] = &keeping{keys: keys, values: earlier.clone()}
		}
		some, below.kept = true, byFile[file]
		if err := below.kept.add(ctx, below); err != nil {
			return false, err
		}
	}
	return some, nil
}

// keeping is what the stacks of one template keep.
type keeping struct {
	// keys has the names of the properties, by resource.
	keys   map[string][]string
	values *mapping
}

func (k *keeping) add(ctx context.Context, s *stack) error {
	for _, r := range s.resources {
		if k.keys[r.name] == nil {
			continue
		}
		stored, err := r.storedProperties(ctx)
		if err != nil {
			return err
		}
		for _, key := range k.keys[r.name] { // a preview will find any that Heat no longer tells
			k.values.ensure(s.name).ensure(r.name).set(key, stored.get(key))
		}
	}
	return nil
}

func (k *keeping) applyTo(t template) {
	t.ensure("parameters").ensure(keptParameter).set("type", "json").set("hidden", true).set("default", k.values)
	stackName := new(mapping).set("get_param", "OS::stack_name")
	for name, keys := range k.keys {
		for _, key := range keys {
			t.propertiesOf(name).set(key, new(mapping).set("get_param", []any{keptParameter, stackName, name, key}))
		}
	}
}

// givingAll are the functions that may stand for all of a resource's properties.
var givingAll = []string{"get_attr", "get_param", "if", "map_merge", "map_replace", "yaql"}

// readingAttributes returns, for some resources, the properties that call get_attr. Only HOT has that.
func (t template) readingAttributes(resources []string) map[string][]string {
	keys := map[string][]string{}
	for name := range t.child("resources").all() {
		properties := t.propertiesOf(name)
		if function, _ := callOf(properties); !slices.Contains(resources, name) || slices.Contains(givingAll, function) {
			continue
		}
		for key, given := range properties.all() {
			if readsAttribute(given) {
				keys[name] = append(keys[name], key)
			}
		}
	}
	return keys
}

func readsAttribute(v any) bool {
	for key, item := range asMapping(v).all() {
		if key == "get_attr" || readsAttribute(item) {
			return true
		}
	}
	items, _ := v.([]any)
	return slices.ContainsFunc(items, readsAttribute)
}
