package dsl

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// References returns what the calls in v read at run time.
func References(v any) (references []plan.Reference) {
	value.Walk(v, func(call *value.Call) {
		f := functions()[call.Name]
		if f.Reads == 0 {
			return
		}
		reference := plan.Reference{Referent: f.Reads, Path: expr.AsList(call.Args), Call: call}
		name, _ := reference.Name()
		reference.Own = f.Own != "" && name == f.Own
		references = append(references, reference)
	})
	return references
}

// Reads returns the nodes whose run-time state the calls in v read.
func Reads(v any) (nodes []plan.NodeID) {
	for _, reference := range References(v) {
		if node, known := reference.Node(); known && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
