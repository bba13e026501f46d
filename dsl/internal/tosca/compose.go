package tosca

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

func (s *scope) obstacle(pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	return service.Obstacle(s.Report, pos, format, args...)
}

// own returns a value as the plan has it at a place.
func (s *scope) own(self place, v any) any { return self.ownCalls(s.ids, plain(v)) }

func (s *scope) ownMap(self place, m value.Map) value.Map {
	for key, v := range m {
		m[key] = self.ownCalls(s.ids, v)
	}
	return m
}

// composer evaluates all of a service.
type composer struct {
	service.Service
	// finishing holds what can be done only when every expression has been seen.
	finishing []func()
}

func (s *scope) compose() *service.Service {
	c := &composer{}
	c.add(s, nil)
	c.Workflows, c.Outputs = s.workflows(), map[string]plan.Output{}
	for name, output := range s.outputs.declared.all() {
		c.Outputs[name] = plan.Output{Description: output.description, Value: value.Box{V: plain(s.outputs.get(name))}}
	}
	for _, finish := range c.finishing {
		finish()
	}
	s.checkDefaults()
	return &c.Service
}

// add takes the nodes of a scope. Each of them gets the shared relationships too.
func (c *composer) add(s *scope, shared []service.Relationship) (added []*service.Node) {
	nodes := s.nodes()
	s.readGroups()
	for _, n := range nodes {
		if n.flawed || s.exhausted || n.standIn() != n {
			continue
		}
		made := c.node(n)
		made.Relationships = append(made.Relationships, shared...)
		if n.isSelected() {
			s.obstacle(n.entry.Pos, "%q is to be selected among nodes outside the template, and there are none", n.entry.Key).
				Hint = "describe the node in full; a Compute with a private_address is an existing host"
		} else if inner := n.inner(); inner != nil {
			c.substitute(made, n, inner)
		}
		c.Nodes, added = append(c.Nodes, made), append(added, made)
	}
	for name, template := range s.relationshipTemplates.all() {
		r := s.unbound(name)
		if r.properties.all(); s.version == two {
			r.properties.require(template.Pos)
		}
	}
	c.Policies = append(c.Policies, s.policies()...)
	return added
}

// substitute leaves of a node only something to depend on, which stands for all that is inside it.
func (c *composer) substitute(made *service.Node, n *node, inner *scope) {
	dependency := func(r service.Relationship) service.Relationship {
		types := simpleProfile().types[relationshipKind].get("DependsOn").types()
		return service.Relationship{Requirement: "dependency", Types: types, Target: r.Target, Pos: r.Pos}
	}
	if own := n.entry.Value.Find("interfaces"); own.Value != nil && len(made.Operations) > 0 {
		n.scope.obstacle(own.Pos, "%q is substituted, so its own operations would not run", n.id)
	}
	for _, workflow := range inner.section.Value.Get("workflows").Pairs() {
		if slices.Contains([]string{"deploy", "undeploy", "install", "uninstall"}, workflow.Key) {
			inner.obstacle(workflow.Pos, "the workflow %q would not run, as its template stands for a node", workflow.Key)
		}
	}
	var unmapped []service.Relationship
	for _, r := range made.Relationships {
		if len(r.Operations) > 0 {
			n.scope.obstacle(r.Pos, "%q is substituted, so the operations of its requirement %q would not run", n.id,
				r.Requirement)
		}
		if !inner.mappings.passesOn(r.Requirement) {
			unmapped = append(unmapped, dependency(r))
		}
	}
	*made = service.Node{
		ID: made.ID, Types: plan.Hierarchy{"tosca.nodes.Root"}, Properties: made.Properties, Pos: made.Pos,
	}
	for _, part := range c.add(inner, unmapped) {
		made.Relationships = append(made.Relationships, dependency(service.Relationship{Target: part.ID, Pos: made.Pos}))
	}
	inner.outputs.all()
}

func (c *composer) node(n *node) *service.Node {
	s, self := n.scope, place{node: n}
	n.checkRequired()
	made := &service.Node{
		ID: n.id, Types: n.of.types(), Properties: s.ownMap(self, n.properties.all()),
		Attributes: s.ownMap(self, n.attributes.all()), Pos: n.entry.Pos,
		Operations:   s.ownOperations(self, s.operations(self, &n.interfaces)),
		Capabilities: map[string]service.Capability{}, Artifacts: map[string]service.Artifact{},
	}
	for name, offered := range n.capabilities.all() {
		offered.attributes.all()
		properties := s.ownMap(self, offered.properties.all())
		made.Capabilities[name] = service.Capability{Types: offered.of.types(), Properties: properties}
	}
	for name, artifact := range n.artifacts.all() {
		made.Artifacts[name] = s.artifactOf(*artifact, n)
	}
	for _, r := range n.outgoing() {
		made.Relationships = append(made.Relationships, c.relationship(r))
	}
	operations := made.Operations
	c.finishing = append(c.finishing, func() { keepWanted(operations, self, n.wantedOutputs) })
	return made
}

func (c *composer) relationship(r *relationship) service.Relationship {
	s := r.source.scope
	r.properties.require(r.pos)
	r.attributes.all()
	made := service.Relationship{Requirement: r.requirement, Types: r.of.types(), Pos: r.pos}
	// Its expressions see the node that the template names, and its operations run on what stands for that.
	actual := *r
	actual.target, actual.capability = r.target.endOf(r.capability)
	if made.Target = actual.target.id; actual.capability != nil {
		made.Capability = actual.capability.name
	}
	self := place{relationship: &actual}
	made.Properties = s.ownMap(self, r.properties.all())
	made.Operations = s.ownOperations(self, s.operations(place{relationship: r}, &r.interfaces))
	c.finishing = append(c.finishing, func() { keepWanted(made.Operations, self, r.wantedOutputs) })
	return made
}

func (s *scope) ownOperations(self place, all []service.Operation) []service.Operation {
	for _, o := range all {
		s.ownMap(self, o.Inputs)
	}
	return all
}
