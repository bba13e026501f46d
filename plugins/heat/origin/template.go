package origin

import (
	"slices"
	"strings"
)

// template is one in HOT or in CloudFormation's language.
type template struct{ *mapping }

// word returns the template's spelling of a key that is given in HOT's.
func (t template) word(key string) string {
	if t.has("heat_template_version") {
		return key
	} else if key == "hidden" {
		return "NoEcho"
	}
	var spelled strings.Builder
	for part := range strings.SplitSeq(key, "_") {
		spelled.WriteString(strings.ToUpper(part[:1]) + part[1:])
	}
	return spelled.String()
}

func (t template) resources() *mapping { return t.child(t.word("resources")) }

func (t template) parameters() *mapping { return t.child(t.word("parameters")) }

func (t template) propertiesOf(name string) *mapping {
	return t.resources().child(name).child(t.word("properties"))
}

// probeName is that of a resource which is added to previews only. Heat shows its metadata resolved, and so tells
// what expressions come to without storing anything.
const probeName = "cfy_go_probe"

// probing returns a copy without outputs that has some resources, and a probe for some expressions.
func (t template) probing(resources, expressions *mapping) template {
	probe := new(mapping).set(t.word("type"), "OS::Heat::None").set(t.word("metadata"), expressions)
	copied := template{t.clone()}
	copied.remove(t.word("outputs"))
	copied.set(t.word("resources"), resources.clone().set(probeName, probe))
	return copied
}

// capacityKey names the property that a scaling group returns to at any update, whatever its policies have done.
func (r *resource) capacityKey() string {
	if r.kind == scalingGroup {
		return "desired_capacity"
	}
	return "DesiredCapacity"
}

// steady returns a copy of the template under which scaling groups keep their size, and resources what is kept.
func (s *stack) steady() template {
	t := template{s.template.clone()}
	if s.kept != nil {
		s.kept.applyTo(t)
	}
	for _, r := range s.resources {
		if r.is(scalingGroupKinds) {
			t.propertiesOf(r.name).remove(r.capacityKey())
		}
	}
	return t
}

// retaining returns a copy of the template under which a delete leaves each resource alone.
func (s *stack) retaining() template {
	t := s.steady()
	for _, r := range s.resources {
		definition := t.resources().child(r.name)
		if definition == nil || r.isSpared() {
			continue
		}
		definition.set(t.word("deletion_policy"), "Retain")
		if r.is(deploymentKinds) { // a new policy is an update, for which Heat would run the script again
			definition.ensure(t.word("properties")).set("actions", []any{"CREATE"})
		}
	}
	return t
}

// isSpared tells whether Heat can delete the resource's record without acting on a cloud or a guest.
func (r *resource) isSpared() bool {
	policy := r.definition().text(r.stack.template.word("deletion_policy"))
	// A component runs at an update whatever its deployment's actions say, so that must stay as it is.
	inert := slices.Contains(r.scripted, "UPDATE") && !slices.Contains(r.scripted, "DELETE")
	return policy == "Retain" || policy == "retain" || r.isExternal() || inert
}

func (s *stack) isRetained() bool {
	return isMade(s.status()) && !slices.ContainsFunc(s.resources, func(r *resource) bool { return !r.isSpared() })
}
