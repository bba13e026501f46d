package cloudify

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// stage is when a function is evaluated.
type stage int

const (
	notAFunction stage = iota
	inPlan
	atRunTime
)

var stages = map[string]stage{
	"get_input":                  inPlan,
	"get_property":               inPlan,
	"concat":                     inPlan,
	"merge":                      inPlan,
	"string_find":                inPlan,
	"string_replace":             inPlan,
	"string_split":               inPlan,
	"string_lower":               inPlan,
	"string_upper":               inPlan,
	"get_attribute":              atRunTime,
	"get_attributes_list":        atRunTime,
	"get_attributes_dict":        atRunTime,
	"get_secret":                 atRunTime,
	"get_capability":             atRunTime,
	"get_group_capability":       atRunTime,
	"get_environment_capability": atRunTime,
	"get_label":                  atRunTime,
	"get_sys":                    atRunTime,
	"get_consumers":              atRunTime,
}

// callIn returns the entry that makes a mapping a call: its only one, but for
// a "type" that states the result's type.
func callIn(n *yaml.Node) (call yaml.Entry, found bool) {
	if len(n.Pairs()) > 2 {
		return call, false
	}
	for _, entry := range n.Pairs() {
		if stages[entry.Key] != notAFunction {
			call, found = entry, true
		} else if entry.Key != "type" {
			return call, false
		}
	}
	return call, found
}

// value returns the data of n with its calls marked, and the names in them
// qualified by the file's namespace.
func (c *compiler) value(in *document, n *yaml.Node) any {
	if n == nil || n.Kind == yaml.Scalar {
		return n.Value()
	}
	if entry, isCall := callIn(n); isCall {
		call := &value.Call{
			Name: entry.Key,
			Args: c.qualifyArguments(in, entry.Key, c.value(in, entry.Value)),
			Pos:  entry.Pos,
		}
		if stated, ok := n.Get("type").AsString(); ok {
			c.expected[call] = stated
		}
		return call
	}
	if n.Kind == yaml.Mapping {
		return c.mapping(in, n.Entries)
	}
	items := make([]any, len(n.Items))
	for i, item := range n.Items {
		items[i] = c.value(in, item)
	}
	return items
}

func (c *compiler) mapping(in *document, entries []yaml.Entry) map[string]any {
	mapping := make(map[string]any, len(entries))
	for _, entry := range entries {
		mapping[entry.Key] = c.value(in, entry.Value)
	}
	return mapping
}

func (c *compiler) qualifyArguments(in *document, function string, args any) any {
	list := expr.AsList(args)
	if len(list) == 0 {
		return args
	}
	name, isText := list[0].(string)
	switch function {
	case "get_input":
		if isText {
			name = in.qualify(name)
		}
		c.usedInputs[name] = true
	case "get_property", "get_attribute":
		if !isKeyword(name) {
			name = in.qualify(name)
		}
	case "get_attributes_list", "get_attributes_dict":
		// Cloudify leaves these alone, so they may hold the full name already.
		if nodes := c.section("node_templates").byName; nodes[in.qualify(name)] != nil {
			name = in.qualify(name)
		}
	}
	if _, isList := args.([]any); isText && !isList {
		return name
	} else if isText {
		list[0] = name
	}
	return args
}

func isKeyword(node string) bool { return slices.Contains([]string{"SELF", "SOURCE", "TARGET"}, node) }

// markCalls is compiler.value for data that came without a file.
func markCalls(v any) any {
	switch v := v.(type) {
	case value.Map:
		return markCalls(map[string]any(v))
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = markCalls(item)
		}
		return items
	case map[string]any:
		_, typed := v["type"]
		marked := make(map[string]any, len(v))
		for key, item := range v {
			marked[key] = markCalls(item)
			if stages[key] != notAFunction && (len(v) == 1 || (len(v) == 2 && typed)) {
				return &value.Call{Name: key, Args: marked[key]}
			}
		}
		return marked
	}
	return v
}

// asWritten turns the calls in m back into data, where Cloudify leaves them so.
func asWritten(m map[string]any) value.Map { return value.Written(m).(map[string]any) }
