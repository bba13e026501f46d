package manager

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// checkBounds refuses a plan whose inputs have put a count outside its bounds.
// The compiler only warns of that, as Cloudify's accepts it.
func checkBounds(p *plan.Plan) error {
	for _, name := range slices.Sorted(maps.Keys(p.ScalingGroups)) {
		if err := checkCounts("scaling group", name, p.ScalingGroups[name].Counts); err != nil {
			return err
		}
	}
	for _, node := range p.Nodes {
		if err := checkCounts("node", string(node.ID), node.Counts); err != nil {
			return err
		}
	}
	return nil
}

func checkCounts(noun, name string, c plan.Counts) error {
	const outside = "%s %q cannot have %d instances: its %s is %d"
	switch {
	case c.Default < c.Min:
		return fault.New(fault.BrokenConstraint, outside, noun, name, c.Default, "min_instances", c.Min)
	case c.Max != plan.Unbounded && c.Default > c.Max:
		return fault.New(fault.BrokenConstraint, outside, noun, name, c.Default, "max_instances", c.Max)
	}
	return nil
}
