package workflow

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

const (
	// attributeReaders is how many resources one evaluation reads at once.
	attributeReaders = 8
)

// inquiry is what a cloud must be asked for the present value of some
// expressions. The answers never go into runtime properties: updates compare
// those, and must not act merely because an attribute has moved.
type inquiry struct {
	scope scope
	// sources holds the attributes to read of each resource.
	sources map[plan.InstanceID][]string
	// held lists the parents' outputs on the way to those, the innermost first.
	held []heldOutput
	// live tells, for each attribute that has been followed, whether it leads to a source.
	live map[attribute]bool
}

// findings holds the attributes that have been read, by their instances.
type findings map[plan.InstanceID]value.Map

type attribute struct {
	of   plan.InstanceID
	name string
}

type heldOutput struct {
	attribute
	expression any
}

func (s scope) inquire(expressions any) *inquiry {
	q := &inquiry{scope: s, sources: map[plan.InstanceID][]string{}, live: map[attribute]bool{}}
	q.add(expressions)
	return q
}

// add tells whether an expression reads any source.
func (q *inquiry) add(expression any) (live bool) {
	for _, reference := range dsl.References(expression) {
		if reference.Referent == plan.LiveAttribute {
			live = q.addPath(reference.Path) || live
		}
	}
	return live
}

// addPath is add for the path of one attribute, which begins with its node.
func (q *inquiry) addPath(path []any) (live bool) {
	for _, instance := range q.scope.InstancesOf(plan.NodeID(value.Text(path[0]))) {
		live = q.follow(attribute{instance.ID, value.Text(path[1])}) || live
	}
	return live
}

func (q *inquiry) follow(a attribute) bool {
	if live, followed := q.live[a]; followed {
		return live
	}
	live, published := false, q.scope.RuntimeProperties(a.of)
	if children := q.scope.Nested(a.of); children != nil {
		// A parent publishes an output once it has the children for it.
		_, ready := published[a.name]
		expression := children.Outputs[a.name].Value.V
		live = ready && q.add(expression)
		if live {
			q.held = append(q.held, heldOutput{a, expression})
		}
	} else if live = published[plan.ResourceID] != nil && q.scope.liveReader(a.of) != nil; live {
		q.sources[a.of] = append(q.sources[a.of], a.name)
	}
	q.live[a] = live
	return live
}

// liveReader returns the plugin that reads an instance's attributes, or nil if they are as published.
func (s scope) liveReader(id plan.InstanceID) *plugins.Plugin {
	record := s.Record(id)
	if record == nil || s.Node(record.Node) == nil {
		return nil
	}
	node := s.Topology.Node(record.Node)
	create, mapped := node.Operations[lifecycle.Create]
	if !mapped {
		return nil
	}
	plugin, _ := s.deployment.executor.find(s.Plan(), create)
	if plugin == nil || plugin.Attributes == nil || !plugin.Attributes.Live(node) {
		return nil
	}
	return plugin
}

// readAttributes asks an instance's plugin.
func (s scope) readAttributes(ctx context.Context, id plan.InstanceID, names []string) (_ value.Map, err error) {
	plugin := s.liveReader(id)
	if plugin == nil {
		return nil, fmt.Errorf("%s has been removed", id)
	}
	inv := s.deployment.inspection(&graph.Task{Instance: id, Operation: lifecycle.Create}, s.Topology)
	inv.plugin = plugin
	defer inv.survive(&err)
	if err := s.deployment.checkConfinable(plugin); err != nil {
		return nil, err
	}
	if err := inv.prepare(ctx); err != nil {
		return nil, err
	}
	self := inv.call.Self
	self.Runtime = value.CloneMap(s.RuntimeProperties(id))
	// A resource may lie beneath another, which a preflight leaves unknown.
	if properties, err := dsl.Evaluate(self.Properties, plan.Subject{Self: id}, s); err == nil {
		self.Properties, _ = properties.(map[string]any)
	}
	attributes, err := plugin.Attributes.Read(ctx, inv.call, names)
	if err != nil {
		return nil, fmt.Errorf("reading the attributes of %s: %w", self.Node, err)
	}
	return attributes, nil
}

// liveScope is a scope in which attributes that have been read hide the published ones.
type liveScope struct {
	scope
	runtime map[plan.InstanceID]value.Map
	// held has the parents' outputs with the taints that their evaluation gave them.
	held map[attribute]any
}

func (s liveScope) TaintAttribute(id plan.InstanceID, name string, v any) any {
	if tainted, isHeld := s.held[attribute{id, name}]; isHeld {
		return tainted
	}
	return s.scope.TaintAttribute(id, name, v)
}

func (s liveScope) RuntimeProperties(id plan.InstanceID) value.Map {
	if runtime, read := s.runtime[id]; read {
		return runtime
	}
	return s.scope.RuntimeProperties(id)
}

func (s liveScope) overlay(id plan.InstanceID, attributes value.Map) {
	if s.runtime[id] == nil {
		s.runtime[id] = value.Map{}
		maps.Copy(s.runtime[id], s.scope.RuntimeProperties(id))
	}
	maps.Copy(s.runtime[id], attributes)
}

// answered returns the scope that follows from the attributes of the sources.
func (q *inquiry) answered(answers findings) liveScope {
	s := liveScope{q.scope, map[plan.InstanceID]value.Map{}, map[attribute]any{}}
	for id, attributes := range answers {
		s.overlay(id, attributes)
	}
	for _, output := range q.held {
		// One that cannot be evaluated, as its resource is gone, has no value.
		s.held[output.attribute], _ = s.deployment.evaluateTainted(output.expression, plan.Subject{}, s)
		s.overlay(output.of, value.Map{output.name: value.Reveal(s.held[output.attribute])})
	}
	return s
}

// sourceIDs lists the sources in a fixed order.
func (q *inquiry) sourceIDs() []plan.InstanceID { return slices.Sorted(maps.Keys(q.sources)) }
