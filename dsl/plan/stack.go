package plan

import "github.com/cfy-go/cfy-go/dsl/value"

// Stack is one use of a template, or the inside of a group. It is for showing, and no part of a Plan:
// it is compiled again when it is asked for, so that the members of a large group cost nothing more to store.
type Stack struct {
	// Type is that of the resource which stands for it, and "" at the top.
	Type string
	// Text is the template, and "" for a group.
	Text        string
	Description string
	// Declared has the defaults as they are written, whatever the environments say.
	Declared map[string]Parameter
	// ParameterGroups is that section as it is written.
	ParameterGroups value.Box
	// These hold expressions, with their secrets tainted. Metadata is that of the resource.
	Parameters value.Map
	Outputs    map[string]Output
	Metadata   value.Box
}

// Stacks are by the nodes that stand for them, with "" for the main template.
type Stacks map[NodeID]Stack
