package heat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

const (
	pluginName = "heat"
	noneType   = "OS::Heat::None"
	valueType  = "OS::Heat::Value"
	create     = "cloudify.interfaces.lifecycle.create"
	update     = "cloudify.interfaces.lifecycle.update"
	resize     = "cloudify.interfaces.scalable.resize"
	remove     = "cloudify.interfaces.lifecycle.delete"
)

// definition is a resource with its functions evaluated as far as they can be.
type definition struct {
	name, typeName string
	pos, typePos   diag.Pos
	// written is the properties in the file, to place a mistake.
	written                                        yaml.Entry
	properties, metadata, updatePolicy, externalID any
	deletionPolicy                                 string
	requires                                       []*resource
	// member is set in a group, where a null property counts as left out.
	member bool
}

// resource is a definition with its node, and with what it stands for.
type resource struct {
	definition
	node *plan.Node
	resolution
	// inner holds a nested template's resources or a group's members.
	inner   *stack
	members []*resource
	depth   int
	// retained resources outlive the stack, and so does all that is in them.
	retained bool
	// dynamic resources get their inside at run time. What is in inner was
	// made only to find mistakes, and is all there if complete is set.
	dynamic, complete bool
	// wanted holds what others read of a dynamic resource, by runtime property.
	wanted map[string]any
}

func (r *resource) is(typeName string) bool {
	return r != nil && r != unresolved && (r.typeName == typeName || (r.kind != nil && r.kind.name == typeName))
}

func (s *stack) resolveType(d definition) (resolution, bool) {
	if isTemplateName(d.typeName) {
		return resolution{file: s.template.location.Join(d.typeName).String()}, true
	}
	resolved, found := s.registry.resolve(s.library, d.typeName, d.name, map[string]bool{})
	if found {
		return resolved, true
	}
	// An environment that is given with the deployment may yet register it.
	if hint := s.typeHint(d.typeName); !s.checking || strings.HasSuffix(hint, "?") {
		problem := s.Errorf(d.typePos, "the resource type %s is not supported, and no environment registers it", d.typeName)
		problem.Code, problem.Hint = diag.UnsupportedType, hint
	}
	return resolved, false
}

func (s *stack) typeHint(name string) string {
	if s.Full() {
		return ""
	}
	if strings.HasSuffix(name, "::Alarm") {
		return "Aodh has dropped alarms on Ceilometer's meters: use OS::Aodh::GnocchiAggregationByResourcesAlarm, " +
			"or map it to " + noneType + " in an environment"
	}
	return diag.Suggest(name,
		slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(s.library)), maps.Keys(s.registry.Types))))
}

func (s *stack) instantiate(d definition, resolved resolution) *resource {
	s.built++
	if !s.spend(nil, d.pos) {
		return unresolved
	}
	r := &resource{definition: d, resolution: resolved, retained: d.deletionPolicy == "Retain" || d.externalID != nil}
	r.node = newNode(plan.NodeID(d.name), d.typeName, d.pos)
	s.registry.guard(r.node, d.name)
	if s.parent != nil {
		r.node.ID, r.depth, r.retained = s.id()+"/"+r.node.ID, s.parent.depth+1, r.retained || s.parent.retained
	}
	if r.kind != nil && r.kind.name != d.typeName {
		r.node.Types = plan.Hierarchy{r.kind.name, d.typeName}
	}
	if d.deletionPolicy == "Snapshot" && (r.kind == nil || !r.kind.snapshots) {
		s.Errorf(d.pos, "the type %s does not support the deletion policy Snapshot", d.typeName)
	}
	for _, required := range d.requires {
		s.link(r, required.node.ID)
	}
	// What is inside a resource waits for all that the resource waits for.
	if s.parent != nil && !s.expansion.is(s.parent) &&
		!slices.ContainsFunc(d.requires, func(required *resource) bool { return required.inStack(s) }) {
		for _, inherited := range s.parent.node.Relationships {
			s.link(r, inherited.Target)
		}
	}
	s.nodes = append(s.nodes, r.node)
	properties, isMapping := d.properties.(map[string]any)
	switch {
	case r.is(noneType):
	case !isMapping && d.properties != unknown:
		s.Errorf(d.pos, "the properties of %q must be a mapping, not %s", d.name, expr.Kind(d.properties))
		fallthrough
	case !isMapping:
		return unresolved
	case r.kind == nil:
		return s.nest(r, properties)
	case restaters[r.kind.name] != nil && d.externalID == nil:
		fitted := s.fitProperties(r, properties)
		r.properties = fitted
		return restaters[r.kind.name](s, r, properties, fitted)
	case d.externalID != nil:
		s.mapOperations(r)
	default:
		r.properties = s.fitProperties(r, properties)
		if groupKinds[r.kind.name] != nil {
			return s.groupBuilder().group(r)
		}
		s.mapOperations(r)
	}
	return r
}

// inStack tells a resource from a lookup, which waits for nothing.
func (r *resource) inStack(s *stack) bool { return s.resources[r.name] == r && r.externalID == nil }

func newNode(id plan.NodeID, typeName string, pos diag.Pos) *plan.Node {
	return &plan.Node{ID: id, Types: plan.Hierarchy{typeName}, Counts: plan.Counts{Default: 1, Min: 1, Max: 1}, Pos: pos}
}

var dependsOn = plan.Hierarchy{plan.DependsOn}

func (c *compilation) link(r *resource, target plan.NodeID) {
	c.links++
	if c.spend(nil, r.pos) {
		r.node.Relationships = append(r.node.Relationships, plan.Relationship{Types: dependsOn, Target: target})
	}
}

// lookup returns a node that only reads from the cloud. No resource can have its id.
func (c *compilation) lookup(name string, inputs value.Map) *resource {
	if c.lookups[name] == nil {
		node := newNode(c.expansion.id()+plan.NodeID("//"+name), "lookup."+name, diag.Pos{})
		node.Operations = plan.Operations{create: operation("lookup."+name, inputs, diag.Pos{})}
		c.lookups[name] = node
	}
	return &resource{node: c.lookups[name]}
}

func operation(function string, inputs value.Map, pos diag.Pos) plan.Operation {
	return plan.Operation{Plugin: pluginName, Function: function, Executor: plan.OnManager, Inputs: inputs, Pos: pos}
}

func (s *stack) mapOperations(r *resource) {
	inputs := map[string]any{"external_id": r.externalID}
	if r.externalID == nil {
		r.node.Properties, _ = r.properties.(map[string]any)
		inputs = map[string]any{"name": physicalName(r.node.ID)}
		if value.Truthy(r.metadata) {
			inputs["metadata"] = r.metadata
		}
		s.spend([]any{inputs, r.properties}, r.pos)
	}
	r.node.Operations = plan.Operations{create: operation(r.kind.name+".create", inputs, r.pos)}
	if !r.retained && !r.kind.stateless {
		r.node.Operations[remove] = operation(r.kind.name+".delete", value.Map{"snapshot": r.deletionPolicy == "Snapshot"},
			r.pos)
	}
	if r.kind.updates || r.kind.checked {
		r.node.Operations[update] = operation(r.kind.name+".update", inputs, r.pos)
	}
	if r.kind.checked {
		for _, name := range []string{"lifecycle.check_drift", "lifecycle.heal", "validation.check_status"} {
			r.node.Operations["cloudify.interfaces."+name] = operation(r.kind.name+name[strings.IndexByte(name, '.'):], nil,
				r.pos)
		}
	}
	if among(r.kind.attributes, "config") || among(r.kind.attributes, "configs") {
		s.configs[string(r.node.ID)] = true
	}
}

var valueTypes = map[string]string{
	"string":  "string",
	"number":  "number",
	"boolean": "boolean",
	"json":    "map",
	listType:  "list",
}

func (s *stack) fitProperties(r *resource, given map[string]any) map[string]any {
	f := fitter{pos: r.pos, expansion: s.expansion}
	fields, _ := r.kind.properties.(map[string]any)
	fitted := f.fields(fields, given, nil)
	if stated, _ := value.Reveal(fitted["type"]).(string); r.kind.name == valueType && valueTypes[stated] != "" {
		fitted["value"] = f.fit(schema{"type": valueTypes[stated], "unconverted": true}, fitted["value"], []string{"value"})
	}
	if check := crossChecks[r.kind.name]; check != nil && len(f.problems) == 0 {
		check(&f, value.RevealMap(fitted))
	}
	s.kinds[r.kind.name] = true
	for _, name := range f.names {
		if s.parent != nil && s.nestedNames[name] == "" {
			s.nestedNames[name] = string(r.node.ID)
		}
	}
	s.reportProblems(r, f.problems)
	return fitted
}

func (s *stack) reportProblems(r *resource, problems []problem) {
	if s.shallow && s.template.document != s.main {
		return
	}
	for _, p := range problems {
		at := r.written
		for _, step := range p.path {
			if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(at.Value.Elements()) {
				at = yaml.Entry{Pos: at.Value.Items[index].Pos, Value: at.Value.Items[index]}
			} else if inner := at.Value.Find(step); inner.Value != nil {
				at = inner
			}
		}
		// A group's members share their mistakes, so they are named by type.
		owner := strconv.Quote(r.name)
		if r.member {
			owner = r.typeName
		}
		d := s.Errorf(cmp.Or(at.Pos, r.pos), "the property %q of %s %s", strings.Join(p.path, "."), owner, p.text)
		d.Hint = p.hint
		if p.upstream != "" {
			d.Upstream = fmt.Sprintf("Property error: : %s: : %s", s.pathTo(r.name), p.upstream)
		}
	}
}

// open starts the stack inside r, unless that nests too deep.
func (s *stack) open(r *resource, t *template) bool {
	if r.depth >= maxNesting {
		s.Errorf(r.typePos, "%s nests past the limit of %d levels", r.typeName, maxNesting).
			Hint = "does the template use itself?"
		s.exhausted = true
		return false
	}
	r.inner = &stack{
		compilation: s.compilation,
		template:    t,
		registry:    s.registry.below(r.name, r.via),
		outer:       s,
		parent:      r,
		resources:   map[string]*resource{},
	}
	return true
}

// close makes r wait for what is in it, which are the nodes from first on.
func (s *stack) close(r *resource, first int, inside []*resource) *resource {
	if r.dynamic {
		s.postpone(r, s.nodes[first:])
		s.nodes = s.nodes[:first]
		return r
	}
	for _, child := range inside {
		if child != nil && child != unresolved {
			s.link(r, child.node.ID)
		}
	}
	return r
}
