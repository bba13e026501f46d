package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// partsRead returns the nodes whose ids an instance has found in the attributes of sources.
func partsRead(record *model.Instance, sources []plan.NodeID) (parts []plan.NodeID) {
	for path, reading := range record.Readings {
		for _, source := range sources {
			if len(reading.Parts) > 0 && strings.HasPrefix(path, "["+value.SpacedJSON(string(source))) {
				parts = slices.AppendSeq(parts, maps.Values(reading.Parts))
			}
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}
