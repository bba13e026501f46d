package tosca

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

type group struct {
	of      *entityType
	members []*nodeTemplate
}

// ownProperties evaluates those of a group or a policy.
func (s *scope) ownProperties(e yaml.Entry, of *entityType) value.Map {
	properties := s.at(place{}).slots(&of.properties, "property", quoted(e.Key))
	properties.self.own = properties
	s.used.note(of)
	// The normative types declare none, and leave them to the orchestrator.
	if len(of.properties.names) == 0 && s.version != two {
		given, _ := plain(properties.value(s.term(e.Value.Get("properties")))).(map[string]any)
		return given
	}
	properties.assign(s.reader, e.Value.Find("properties")).require(e.Pos)
	return properties.all()
}

func (s *scope) readGroups() {
	for _, e := range s.named(s.section.Value.Find("groups")) {
		n := s.keys(e, []string{"type", "properties", "attributes", "members"}, "interfaces", "targets")
		g := &group{of: s.typeOf(groupKind, s.Require(e, "type"))}
		if s.groups.set(e.Key, g); g.of == nil {
			continue
		}
		s.ownProperties(e, g.of)
		s.at(place{}).slots(&g.of.attributes, "attribute", quoted(e.Key)).assign(s.reader, n.Find("attributes")).all()
		g.members = s.targets(either(n, "members", "targets"), g.of, false)
		if interfaces := n.Find("interfaces"); interfaces.Value != nil {
			s.obstacle(interfaces.Pos, "the operations of a group are not supported")
		}
	}
}

// targets returns the templates that a group or a policy names.
func (s *scope) targets(list yaml.Entry, of *entityType, takesGroups bool) (all []*nodeTemplate) {
	for _, item := range s.texts(list) {
		name := textOf(item.Value)
		var kind *entityType
		if t, g := s.templates.get(name), s.groups.get(name); t != nil {
			if all = append(all, t); !t.flawed {
				kind = t.of
			}
		} else if g != nil && takesGroups {
			all, kind = append(all, g.members...), g.of
		} else {
			s.Errorf(item.Pos, "there is no node template or group %q", name).Hint = hint(s.Report, name, s.templates.names,
				s.groups.names)
		}
		if kind != nil && of != nil && !kind.among(of.members) {
			s.strictly(item.Pos, "%q is of type %s, but a %s takes only %v", name, kind, of, of.members)
		}
	}
	return all
}

func (s *scope) policies() (all []service.Policy) {
	section := s.section.Value.Find("policies")
	entries := s.namedOrSequence
	if s.version == two {
		entries = s.sequence
	}
	for _, e := range entries(section) {
		n := s.keys(e, []string{"type", "properties", "targets", "triggers"})
		of := s.typeOf(policyKind, s.Require(e, "type"))
		if of == nil {
			continue
		}
		p := service.Policy{Name: e.Key, Types: of.types(), Properties: s.ownProperties(e, of), Pos: e.Pos}
		p.Triggers = map[string]diag.Pos{}
		for _, t := range s.targets(n.Find("targets"), of, true) {
			for _, target := range t.copies() {
				p.Targets = append(p.Targets, target.id)
			}
		}
		for _, trigger := range s.named(n.Find("triggers")) {
			s.checkTrigger(trigger)
			p.Triggers[trigger.Key] = trigger.Pos
		}
		for at := of; at != nil; at = at.parent {
			for _, trigger := range at.entry.Value.Get("triggers").Pairs() {
				p.Triggers[trigger.Key] = trigger.Pos
			}
		}
		p.Targets = slices.Compact(p.Targets)
		all = append(all, p)
	}
	return all
}

// checkTrigger leaves those of 1.x unjudged: each orchestrator had a grammar of its own.
func (s *scope) checkTrigger(e yaml.Entry) {
	if s.version == two {
		n := s.keys(e, []string{"event", "condition", "action"})
		s.Text(s.Require(e, "event"))
		s.checkCalls(s.term(n.Get("condition")))
		s.sequence(s.Require(e, "action"))
	}
}
