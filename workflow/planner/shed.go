package planner

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// failedFirst lists what a scale-in prefers: what is not started, then what was
// found broken, and the newest first among equals.
func failedFirst(t *topology.Topology) []plan.InstanceID {
	var unstarted, broken []plan.InstanceID
	for _, record := range t.Records() {
		if record.State != lifecycle.Started {
			unstarted = append(unstarted, record.ID)
		} else if record.Broken != "" {
			broken = append(broken, record.ID)
		}
	}
	failed := slices.Concat(broken, unstarted)
	slices.Reverse(failed)
	return failed
}

// shed returns the instances that are left once each count which an update
// lowers has been scaled in. Left alone, the update would take the newest.
func (u *updater) shed(current []*plan.Instance, kept map[string]int) ([]*plan.Instance, error) {
	failed := failedFirst(u.before)
	if len(failed) == 0 || u.wanted.Order != plan.DeleteFirst || !sameGroups(u.before.Plan(), u.wanted) {
		return current, nil
	}
	old, wanted := countsOf(u.before.Plan(), u.before.Counts()), countsOf(u.wanted, kept)
	for _, entity := range slices.Sorted(maps.Keys(wanted)) {
		if wanted[entity] >= old[entity] {
			continue
		}
		request := plan.ScaleRequest{Entity: entity, Count: wanted[entity], Counts: old, Prefer: failed}
		change, err := plan.Rescale(u.before.Plan(), current, request, u.suffix)
		if err != nil {
			return nil, err
		}
		old[entity] = wanted[entity]
		gone, relinked := selectIDs(idsOf(change.Removed)), map[plan.InstanceID]*plan.Instance{}
		for _, instance := range change.Relinked {
			relinked[instance.ID] = instance
		}
		current = slices.DeleteFunc(current, func(instance *plan.Instance) bool { return gone[instance.ID] })
		for i, instance := range current {
			if successor := relinked[instance.ID]; successor != nil {
				current[i] = successor
			}
		}
	}
	return current, nil
}

// countsOf returns the count of each node and scaling group, with scaled in the place of the defaults.
func countsOf(p *plan.Plan, scaled map[string]int) map[string]int {
	counts := map[string]int{}
	for _, node := range p.Nodes {
		counts[string(node.ID)] = node.Counts.Default
	}
	for name, group := range p.ScalingGroups {
		counts[name] = group.Counts.Default
	}
	maps.Copy(counts, scaled)
	return counts
}

// sameGroups tells that a count means the same in both plans.
func sameGroups(a, b *plan.Plan) bool {
	return maps.EqualFunc(a.ScalingGroups, b.ScalingGroups, func(x, y plan.ScalingGroup) bool {
		return slices.Equal(x.Members, y.Members)
	})
}
