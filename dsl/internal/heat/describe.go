package heat

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Stacks is as in package dsl.
func (b *Blueprint) Stacks(values value.Map) plan.Stacks {
	c := b.compilation(b.report.Fork())
	c.described = plan.Stacks{}
	_, _ = c.compile(values, nil) // what could be built has been described
	return c.described
}

// StacksIn is as in package dsl.
func StacksIn(types []plan.TypeFile, properties value.Map, members []string) plan.Stacks {
	described := plan.Stacks{}
	children(types, properties, members, &diag.Report{}, described)
	return described
}

// IsStack is as in package dsl.
func IsStack(node *plan.Node) bool {
	return node.IsParent() || node.Operations == nil && !node.Types.Is(noneType) && !node.Types.Is(launchConfigType)
}

// describe notes a stack that has been built, if the compilation is for that.
func (s *stack) describe() {
	if s.described == nil {
		return
	}
	var described plan.Stack
	if s.parent != nil {
		described.Type, described.Metadata.V = s.parent.typeName, s.parent.metadata
	}
	if s.outputs != nil { // else it is a group, which has its parent's template
		t := s.template
		described.Text, described.Description = t.text, t.description()
		described.Declared, described.ParameterGroups.V = t.declarations(), t.root.Get("parameter_groups").Value()
		described.Parameters, described.Outputs = s.parameters, s.plannedOutputs()
	} else if s.expansion.is(s.parent) {
		described.Outputs = s.expansion.keptAttributes()
	}
	s.described[s.id()] = described
}

// keptAttributes are the outputs of a group's stack, as in Heat: those that are read of the group.
func (h *expansion) keptAttributes() map[string]plan.Output {
	wanted, _ := h.inputs["wanted"].(map[string]any)
	outputs := make(map[string]plan.Output, len(wanted))
	for key, attribute := range wanted {
		path, _ := schemaOf(attribute)["path"].([]any)
		names := make([]string, len(path))
		for i, step := range path {
			names[i] = value.Text(step)
		}
		read := &value.Call{Name: "get_attr", Args: []any{string(h.id()), key}}
		outputs[strings.Join(names, ", ")] = plan.Output{Value: value.Box{V: read}}
	}
	return outputs
}

func (t *template) description() string { return textOf(t.field(t.root, "description").Value) }

func (t *template) declarations() map[string]plan.Parameter {
	declared := make(map[string]plan.Parameter, len(t.parameters))
	for _, entry := range t.field(t.root, "parameters").Value.Pairs() {
		p := t.parameters[entry.Key].Parameter
		p.Default.V = t.field(entry.Value, "default").Value.Value()
		p.HasDefault = p.Default.V != nil
		declared[entry.Key] = p
	}
	return declared
}

func (s *stack) plannedOutputs() map[string]plan.Output {
	outputs := make(map[string]plan.Output, len(s.outputs))
	for _, entry := range s.template.outputs {
		o := s.outputs[entry.Key]
		planned := plan.Output{Description: textOf(s.template.field(entry.Value, "description").Value)}
		if o.failure == nil {
			planned.Value.V = o.value
		} else {
			planned.Failure = cmp.Or(o.failure.Upstream, o.failure.Message)
		}
		outputs[entry.Key] = planned
	}
	return outputs
}

// ResourceTypes is as in package dsl.
func ResourceTypes(p *plan.Plan) []string {
	used := map[string]bool{}
	for _, node := range p.Nodes {
		inside := value.Strings(schemaOf(node.Properties[plan.ChildrenProperty])["functions"])
		for _, function := range append(inside, node.Operations[create].Function) {
			if name, isType := strings.CutSuffix(function, ".create"); isType && strings.Contains(name, "::") {
				used[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}
