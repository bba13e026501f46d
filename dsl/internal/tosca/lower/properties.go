package lower

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// describe adds the properties that say where a node is, and what it publishes.
func (l scripts) describe(n *node) {
	properties, m := n.planned.Properties, n.machine
	if m != nil && m.access != nil {
		properties[hostProperty] = m.access
		if !m.scripted {
			properties[hostProperty] = map[string]any{"addresses": []any{}}
		}
	}
	if m != nil && m.server != nil && m.scripted {
		properties[flavorProperty] = published(m.choice, "flavor_id")
	}
	if len(n.published) > 0 {
		properties[attributesProperty] = n.published
	}
	// An update compares the inputs only of operations that are there before and after.
	if present := slices.DeleteFunc([]string{"configure", "start"}, n.lacks); len(present) > 0 {
		properties[phasesProperty] = value.List(present)
	}
	if languages := l.runOnManager(n); languages != nil {
		properties[needsProperty] = value.List(languages)
	}
	if reads := l.hiddenReads(n); len(reads) > 0 {
		properties[readsProperty] = reads
	}
}

func (n *node) lacks(operation string) bool { return n.operation(operation) == nil }

// runOnManager returns the languages in which a node and its relationships run something on the manager's machine.
func (l scripts) runOnManager(n *node) (languages []string) {
	note := func(operation service.Operation, where site, owner *node) {
		language := languageOf(operation.Primary)
		if operation.Role != service.Other && (where == onManager || language == ansible || owner.machine.access == nil) {
			languages = append(languages, language)
		}
	}
	for _, operation := range n.Operations {
		note(operation, n.siteOf(operation), n)
	}
	for _, r := range n.Relationships {
		for _, operation := range r.Operations {
			if where := siteBetween(n, l.byID[r.Target], operation); where == onTarget {
				note(operation, where, l.byID[r.Target])
			} else {
				note(operation, where, n)
			}
		}
	}
	slices.Sort(languages)
	return slices.Compact(languages)
}

// hiddenReads returns the attributes of other nodes that operations read where an update compares no values: beside
// the node's own attributes, and in relationships. They are by the operation that they would have run again.
func (l scripts) hiddenReads(n *node) map[string]any {
	reads, written := map[string]any{}, map[string]bool{}
	add := func(phase string, inputs value.Map, target *node) {
		eachRead(inputs, func(call *value.Call, of, name string) {
			source := l.byID[plan.NodeID(of)]
			if of == service.Target {
				source = target
			}
			// Instances that come and go are for a relationship's own operations.
			if source != nil && source != n && !written[name] && (target == n || source.group == "" || source.group == n.group) {
				if reads[phase] == nil {
					reads[phase] = map[string]any{}
				}
				args := []any{string(source.ID), name, nil}
				reads[phase].(map[string]any)[string(source.ID)+"."+name] = &value.Call{Name: call.Name, Args: args}
			}
		})
	}
	for _, r := range n.Relationships {
		for _, operation := range r.Operations {
			for _, destination := range operation.Outputs {
				written[destination.Property] = true
			}
		}
	}
	for _, phase := range []string{"create", "configure", "start"} {
		if operation := n.operation(phase); operation != nil && readsSelf(operation.Inputs) {
			add(phase, operation.Inputs, n)
		}
	}
	for _, r := range n.Relationships {
		for _, operation := range r.Operations {
			if operation.Role == service.Configure {
				add("relationships", operation.Inputs, l.byID[r.Target])
			}
		}
	}
	return reads
}

func readsSelf(v any) (found bool) {
	eachRead(v, func(_ *value.Call, of, _ string) { found = found || of == service.Self })
	return found
}
