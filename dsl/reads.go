package dsl

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Reads returns the nodes whose run-time state the calls in v read. SELF,
// SOURCE and TARGET stand in it as they are written.
func Reads(v any) (nodes []plan.NodeID) {
	value.Walk(v, func(call *value.Call) {
		if !strings.HasPrefix(call.Name, "get_attr") && call.Name != "get_resource" {
			return
		}
		first := call.Args
		if args, _ := call.Args.([]any); len(args) > 0 {
			first = args[0]
		}
		if name, ok := first.(string); ok && !slices.Contains(nodes, plan.NodeID(name)) {
			nodes = append(nodes, plan.NodeID(name))
		}
	})
	return nodes
}
