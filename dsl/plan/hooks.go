package plan

import "strings"

// Hook is a point at which a workflow pauses for a node, until a user clears it.
type Hook string

// The hooks. They are stored.
const (
	PreCreate  Hook = "pre-create"
	PostCreate Hook = "post-create"
	PreUpdate  Hook = "pre-update"
	PostUpdate Hook = "post-update"
	PreDelete  Hook = "pre-delete"
	PostDelete Hook = "post-delete"
)

// Hooks lists them all.
func Hooks() []Hook {
	return []Hook{PreCreate, PostCreate, PreUpdate, PostUpdate, PreDelete, PostDelete}
}

// Restriction is something that no update may do to a node's resource.
type Restriction string

// NoUpdate forbids a change in place. They are stored.
const (
	NoUpdate  Restriction = "update"
	NoReplace Restriction = "replace"
)

// Outer returns the node that stands for the template or group which holds this one, or "".
func (id NodeID) Outer() NodeID { return id[:max(strings.LastIndexByte(string(id), '/'), 0)] }
