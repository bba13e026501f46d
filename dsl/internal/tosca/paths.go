package tosca

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// place is what a path has led to. At most one of its fields is set.
type place struct {
	node         *node
	relationship *relationship
	capability   *capability
	// own holds the properties of a group or a policy.
	own *slots
}

// slots returns the place's properties and attributes. Either may be nil.
func (p place) slots() (properties, attributes *slots) {
	switch {
	case p.node != nil:
		return p.node.properties, p.node.attributes
	case p.capability != nil:
		return p.capability.properties, p.capability.attributes
	case p.relationship != nil:
		return p.relationship.properties, p.relationship.attributes
	}
	return p.own, nil
}

func declares(s *slots, name string) bool { return s != nil && s.declared.get(name) != nil }

// The words of a path that are no names.
const (
	hostWord         = "HOST"
	allWord          = "ALL"
	relationshipWord = "RELATIONSHIP"
	capabilityWord   = "CAPABILITY"
)

// walk follows one path, of either grammar. At its end, read gives the value if the place has the name.
type walk struct {
	invocation
	read func(at place, name string) (v any, found bool)
	// noun is what is read.
	noun string
	// whole has a path that leads into a value give nil.
	whole bool
}

func (w walk) follow(path []any) any {
	if len(path) == 0 || expr.HasCall(path[0]) {
		if isUnknown(path) {
			return unknown
		}
		return w.fail("", "the arguments must start with the name of a node, or with SELF")
	}
	name, rest := value.Text(path[0]), path[1:]
	switch template, self := w.scope.templates.get(name), w.self; {
	case template != nil:
		places := make([]place, len(template.copies()))
		for i, n := range template.copies() {
			places[i].node = n.standIn()
		}
		return w.among(places, rest, w.scope.vague)
	case w.scope.relationshipTemplates.get(name) != nil:
		return w.from(place{relationship: w.scope.usedAs(name)}, rest)
	case name == service.Self && self != (place{}):
		return w.from(self, rest)
	case (name == service.Source || name == service.Target) && self.relationship != nil:
		// In 1.x the target of a relationship is its capability as much as its node.
		if r := self.relationship; name == service.Target && len(rest) > 0 && r.target != nil {
			if v, found := w.lookUpIn([]place{{node: r.target}, {capability: r.capability}}, rest); found {
				return v
			}
		}
		return w.from(self, path)
	case name == hostWord && self.node != nil:
		return w.fromHosts(self.node, rest)
	case slices.Contains([]string{service.Self, service.Source, service.Target, hostWord}, name):
		return w.fail("", "%s has no meaning here", name)
	}
	return w.fail(hint(w.report, name, w.scope.templates.names), "there is no node %q", name)
}

// among goes on from one of several places, or from all of them, as the next step says.
func (w walk) among(places []place, rest []any, open bool) any {
	var index int64
	if len(rest) > 1 {
		if rest[0] == allWord {
			all := []any{}
			for _, at := range places {
				if v := w.from(at, rest[1:]); slices.Contains(rest[1:], any(allWord)) {
					all = append(all, expr.AsList(v)...)
				} else {
					all = append(all, v)
				}
			}
			return all
		} else if stated, isIndex := rest[0].(int64); isIndex {
			index, rest = stated, rest[1:]
		}
	}
	switch {
	case index >= 0 && index < int64(len(places)):
		return w.from(places[index], rest)
	case open || len(rest) > 0 && isUnknown(rest[0]):
		return unknown
	case index == 0:
		return nil
	}
	return w.fail("", "there are %d, so none has the index %d", len(places), index)
}

func placesOf(relationships []*relationship) (places []place) {
	for _, r := range relationships {
		places = append(places, place{relationship: r})
	}
	return places
}

func (w walk) from(at place, rest []any) any {
	switch {
	case isUnknown(rest[:min(len(rest), 1)]), at.node != nil && at.node.flawed:
		return unknown
	case len(rest) == 0 && w.noun != "node":
		return w.fail("", "the path ends with no name of %s", withArticle(w.noun))
	case len(rest) == 0:
		v, _ := w.read(at, "")
		return v
	case len(rest) > 1 || w.noun == "node":
		if v, isStep := w.step(at, rest); isStep {
			return v
		}
	}
	if v, found := w.lookUp(at, rest); found {
		return v
	} else if w.trial {
		return w.fail("", "it has no such %s", w.noun)
	}
	name := value.Text(rest[0])
	properties, attributes := at.slots()
	if properties == nil {
		return w.fail("", "there is no %s %q here", w.noun, name)
	}
	known := properties.declared.names
	if w.noun == "attribute" && attributes != nil {
		w.scope.version.fault(w.report, w.pos, "%s: %s has no attribute %q", w.name, properties.owner, name).
			Hint = hint(w.report, name, known, attributes.declared.names)
		return unknown
	}
	return w.fail(hint(w.report, name, known), "%s has no %s %q", properties.owner, w.noun, name)
}

func withArticle(noun string) string {
	if noun[0] == 'a' {
		return "an " + noun
	}
	return "a " + noun
}

// step follows a word of a path.
func (w walk) step(at place, rest []any) (v any, isStep bool) {
	switch r := at.relationship; {
	case at.node != nil && rest[0] == capabilityWord && len(rest) > 1:
		name := value.Text(rest[1])
		if c := at.node.capabilities.get(name); c != nil {
			return w.from(place{capability: c}, rest[2:]), true
		}
		return w.fail(hint(w.report, name, at.node.capabilities.names), "%q has no capability %q", at.node.id, name), true
	case at.node != nil && rest[0] == relationshipWord && len(rest) > 1:
		name, declared := value.Text(rest[1]), at.node.of.requirements
		if declared.get(name) == nil {
			return w.fail(hint(w.report, name, declared.names), "%q has no requirement %q", at.node.id, name), true
		}
		f := at.node.fulfil(name)
		return w.among(placesOf(f.relationships), rest[2:], f.open), true
	case at.capability != nil && rest[0] == relationshipWord:
		at.capability.node.scope.relateAll()
		incoming := slices.DeleteFunc(slices.Clone(at.capability.node.incoming), func(r *relationship) bool {
			return r.capability != at.capability
		})
		return w.among(placesOf(incoming), rest[1:], w.scope.vague), true
	case r == nil:
		return nil, false
	}
	ends := map[any]place{
		service.Source: {node: at.relationship.source}, service.Target: {node: at.relationship.target},
		capabilityWord: {capability: at.relationship.capability},
	}
	if word, isText := rest[0].(string); !isText {
		return nil, false
	} else if next, isWord := ends[word]; !isWord {
		return nil, false
	} else if next != (place{}) {
		return w.from(next, rest[1:]), true
	}
	return unknown, true
}

// lookUp reads a name at a place. In 1.x a name may also be that of a capability or a requirement, and one
// that a relationship lacks may be its target's.
func (w walk) lookUp(at place, rest []any) (v any, found bool) {
	name := value.Text(rest[0])
	if v, found = w.read(at, name); found && w.whole && len(rest) > 1 {
		return nil, true
	} else if found {
		return w.into(v, name, rest[1:]), true
	}
	var further []place
	if r := at.relationship; r != nil {
		further = []place{{capability: r.capability}, {node: r.target}}
	} else if n := at.node; n != nil && len(rest) > 1 {
		further, rest = []place{{capability: n.capabilities.get(name)}}, rest[1:]
		if n.of.requirements.get(name) != nil {
			if v, found = w.lookUpIn(further, rest); found {
				return v, true
			}
			f := n.fulfil(name)
			if len(f.relationships) == 0 {
				return w.among(nil, nil, f.open), true
			}
			further = placesOf(f.relationships[:1])
		}
	}
	return w.lookUpIn(further, rest)
}

func (w walk) lookUpIn(places []place, rest []any) (any, bool) {
	for _, at := range places {
		if at == (place{}) {
			continue
		} else if v, found := w.lookUp(at, rest); found {
			return v, true
		}
	}
	return nil, false
}

func (w walk) fromHosts(n *node, rest []any) any {
	hosts := n.hosts()
	if len(hosts) == 0 && n.of.requirements.get("host") != nil && n.fulfil("host").open {
		return unknown
	} else if len(hosts) == 0 || len(rest) == 0 {
		return w.fail("", "%q is hosted on no node, or the path has no name", n.id)
	}
	for _, host := range hosts {
		if v, found := w.lookUp(place{node: host}, rest); found {
			return v
		}
	}
	return w.from(place{node: hosts[len(hosts)-1]}, rest)
}

// relateAll fulfils every requirement that is not being fulfilled just now.
func (s *scope) relateAll() {
	if s.related {
		return
	}
	s.related = true
	for _, n := range s.nodes() {
		for name := range n.of.requirements.all() {
			if n.fulfilments[name] == nil {
				n.fulfil(name)
			}
		}
	}
}

// usedAs returns the first relationship that is made from a template, or else the template by itself.
func (s *scope) usedAs(template string) *relationship {
	for _, t := range s.templates.all() {
		for _, a := range t.assignments {
			if textOf(longForm(a.written.Find("relationship"), "type").Value.Get("type")) != template || len(t.copies()) == 0 {
				continue
			} else if made := t.copies()[0].fulfil(a.name).relationships; len(made) > 0 {
				return made[0]
			}
		}
	}
	return s.unbound(template)
}
