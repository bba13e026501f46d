package yaml

import (
	"slices"

	library "gopkg.in/yaml.v3"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// builder turns the library's tree into Nodes. It never copies an anchor, but
// counts what a copy would cost.
type builder struct {
	file    string
	report  *diag.Report
	anchors map[*library.Node]*anchor
	// The cost so far, and the greatest depth under the anchor being built.
	values, bytes, deepest int
	overLimit              bool
	// shortForms is set in a CloudFormation template.
	shortForms bool
	// listKeys and coreSchema are set in TOSCA, and the latter only from its version 2.
	listKeys, coreSchema bool
}

// anchor has no node while it is being built.
type anchor struct {
	node                  *Node
	values, bytes, height int
}

func (b *builder) pos(n *library.Node) diag.Pos {
	return diag.Pos{File: b.file, Line: n.Line, Column: n.Column}
}

// spend tells whether the file is still within the limits.
func (b *builder) spend(at *library.Node, values, bytes, depth int) bool {
	b.values, b.bytes, b.deepest = b.values+values, b.bytes+bytes, max(b.deepest, depth)
	switch {
	case b.overLimit:
	case depth > MaxDepth:
		b.report.Errorf(b.pos(at), "values nest deeper than the limit of %d levels", MaxDepth)
	case b.values > MaxValues:
		b.report.Errorf(b.pos(at), "with its aliases expanded the file has more than the limit of %d values", MaxValues)
	case b.bytes > MaxExpandedBytes:
		b.report.Errorf(b.pos(at), "with its aliases expanded the file is larger than the limit of %d MiB",
			MaxExpandedBytes>>20)
	default:
		return true
	}
	b.overLimit = true
	return false
}

func (b *builder) build(n *library.Node, depth int) *Node {
	if n.Kind == library.AliasNode {
		target := b.anchors[n.Alias]
		if b.overLimit {
			return &Node{}
		}
		if target == nil || target.node == nil {
			b.report.Errorf(b.pos(n), "the alias *%s is inside its own anchor", n.Value)
			return &Node{}
		}
		b.spend(n, target.values, target.bytes, depth+target.height)
		return target.node
	}
	if n.Anchor == "" {
		return b.convert(n, depth)
	}
	values, bytes, deepest := b.values, b.bytes, b.deepest
	b.deepest = depth
	node := b.convert(n, depth)
	b.anchors[n] = &anchor{node, b.values - values, b.bytes - bytes, b.deepest - depth}
	b.deepest = max(b.deepest, deepest)
	return node
}

func (b *builder) convert(n *library.Node, depth int) *Node {
	node := &Node{Pos: b.pos(n), Anchored: n.Anchor != ""}
	if !b.spend(n, 1, len(n.Value), depth) {
		return node
	}
	if long := longForm(n); long != nil && b.shortForms {
		return b.convert(long, depth)
	}
	if n.Kind == library.ScalarNode {
		node.Text, node.Scalar = n.Value, b.scalar(n)
		b.warnOfInvisible(n)
		return node
	}
	if n.Style&library.TaggedStyle != 0 &&
		!slices.Contains([]string{"!!map", "!!seq", "!!set", "!!omap", "!!pairs"}, n.Tag) {
		b.report.Errorf(node.Pos, "the YAML tag %s is not supported", n.Tag)
	}
	if n.Kind == library.MappingNode {
		node.Kind, node.Entries = Mapping, b.entries(n, depth)
		return node
	}
	node.Kind, node.Items = List, make([]*Node, len(n.Content))
	for i, item := range n.Content {
		node.Items[i] = b.build(item, depth+1)
	}
	return node
}

func (b *builder) scalar(n *library.Node) any {
	switch {
	case n.Style&library.TaggedStyle != 0:
		meaning, ok := tagged(n.Tag, n.Value)
		if !ok {
			b.report.Errorf(b.pos(n), "cannot read %q with the YAML tag %s", n.Value, n.Tag)
		}
		return meaning
	case n.Style != 0:
		return n.Value
	case b.coreSchema:
		return plainInCore(n.Value)
	}
	return Plain(n.Value)
}

// entries applies merge keys: a mapping's own keys win, then earlier merges.
func (b *builder) entries(n *library.Node, depth int) []Entry {
	entries := make([]Entry, 0, len(n.Content)/2)
	index := map[string]int{}
	var merged []*Node
	for pair := range slices.Chunk(n.Content, 2) {
		key, item := b.build(pair[0], depth+1), b.build(pair[1], depth+1)
		if pair[0].Tag == "!!merge" {
			// Of two merge keys the later wins, like any repeated key.
			merged = append(b.mergeSources(pair[1], item), merged...)
			continue
		}
		if key.Kind == Mapping || key.Kind == List && !b.listKeys {
			b.report.Errorf(key.Pos, "a key must be text or a number").Hint = "quote text that starts with {{"
			continue
		}
		name, isText := key.AsString()
		entry := Entry{Key: name, Pos: b.pos(pair[0]), Value: item}
		if !isText {
			name = value.SpacedJSON(key.Value())
			entry.Key, entry.Written = name, key
		}
		if i, repeated := index[name]; repeated {
			b.report.Warnf(entry.Pos, "the key %q is repeated, so its value on line %d is ignored", name, entries[i].Pos.Line)
			entries[i] = entry
			continue
		}
		index[name] = len(entries)
		entries = append(entries, entry)
	}
	for _, source := range merged {
		for _, entry := range source.Entries {
			if _, present := index[entry.Key]; !present && !b.overLimit {
				index[entry.Key] = len(entries)
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func (b *builder) mergeSources(at *library.Node, n *Node) []*Node {
	sources := []*Node{n}
	if n.Kind == List {
		sources = slices.Clone(n.Items)
	}
	if !b.overLimit && slices.ContainsFunc(sources, func(source *Node) bool { return source.Kind != Mapping }) {
		b.report.Errorf(b.pos(at), "a merge key (<<) takes a mapping or a list of mappings")
	}
	return sources
}
