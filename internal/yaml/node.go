// Package yaml reads YAML as Cloudify and Heat do, by the rules of YAML 1.1,
// unless the file is of a language that asks for 1.2. It keeps the position of
// every value. Input past the package's limits is refused before it can cost
// much time or memory.
package yaml

import (
	"iter"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Kind is the shape of a Node.
type Kind uint8

// A null is a Scalar.
const (
	Scalar Kind = iota
	List
	Mapping
)

// Node is a value with its position. Aliases share their anchor's Node, so a
// Node must not be modified. Its methods treat a nil Node as a null.
type Node struct {
	Kind Kind
	Pos  diag.Pos
	// Scalar is nil, a bool, an int64, a float64 or a string.
	Scalar any
	// Text is a scalar as it was written, without quotes.
	Text string
	// Anchored tells that it has an anchor.
	Anchored bool
	Items    []*Node
	// Entries have distinct keys, with merge keys already applied.
	Entries []Entry
}

// Entry is one pair of a mapping. A key that is not a string is spelled as
// JSON spells it.
type Entry struct {
	Key   string
	Pos   diag.Pos
	Value *Node
	// Written is the key, if that is not a string.
	Written *Node
}

// IsNull tells whether n is null or absent.
func (n *Node) IsNull() bool { return n == nil || (n.Kind == Scalar && n.Scalar == nil) }

// AsString returns n's text if n is a string.
func (n *Node) AsString() (string, bool) {
	if n == nil {
		return "", false
	}
	text, ok := n.Scalar.(string)
	return text, ok
}

// Pairs returns the entries of a mapping, and none for anything else.
func (n *Node) Pairs() []Entry {
	if n == nil {
		return nil
	}
	return n.Entries
}

// Elements returns the items of a list, and none for anything else.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Find returns the entry with the given key. Its Value is nil if there is none.
func (n *Node) Find(key string) Entry {
	for _, entry := range n.Pairs() {
		if entry.Key == key {
			return entry
		}
	}
	return Entry{}
}

// Get returns the value under key, or nil if there is none.
func (n *Node) Get(key string) *Node { return n.Find(key).Value }

// Keys yields a mapping's keys in order.
func (n *Node) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, entry := range n.Pairs() {
			if !yield(entry.Key) {
				return
			}
		}
	}
}

// Value returns a fresh copy of n's data, in the form of package value.
func (n *Node) Value() any {
	switch {
	case n == nil:
		return nil
	case n.Kind == List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case n.Kind == Mapping:
		mapping := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			mapping[entry.Key] = entry.Value.Value()
		}
		return mapping
	}
	return n.Scalar
}

// LosesText tells whether n reads differently once it is turned back into a
// string, as 1.10, 0644 and no do.
func (n *Node) LosesText() bool {
	if n.IsNull() || n.Kind != Scalar || n.Text == "" || n.Text == "true" || n.Text == "false" {
		return false
	}
	return value.Text(n.Scalar) != n.Text
}

// Size counts the values in n, itself included, with aliases expanded.
func (n *Node) Size() int {
	size := 1
	for _, item := range n.Elements() {
		size += item.Size()
	}
	for _, entry := range n.Pairs() {
		size += entry.Value.Size()
	}
	return size
}

// Places returns the positions of e and of all that its value holds.
func (e Entry) Places() []diag.Pos {
	if e.Value == nil {
		return nil
	}
	places := []diag.Pos{e.Pos, e.Value.Pos}
	for _, item := range e.Value.Items {
		places = append(places, Entry{Pos: item.Pos, Value: item}.Places()...)
	}
	for _, entry := range e.Value.Entries {
		places = append(places, entry.Places()...)
	}
	return places
}
