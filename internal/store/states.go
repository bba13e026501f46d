package store

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// stateField has a list for each state, in which a deployment weighs as much as it has instances
// in that state. While their states may be changing it is in the list uncounted instead,
// so a transition writes no index.
const stateField = "state"

var uncounted = term{stateField, ""}

func (d *Deployment) stateWeights() map[term]int {
	if d.Busy() || d.Size.States == nil {
		return map[term]int{uncounted: 1}
	}
	weights := map[term]int{}
	for state, count := range d.Size.States {
		weights[term{stateField, string(state)}] = count
	}
	return weights
}

func (in InstanceView) countStates(k DeploymentKey) (map[lifecycle.State]int, error) {
	type state struct {
		State lifecycle.State `json:"state"`
	}
	counts := map[lifecycle.State]int{}
	return counts, table[state](instances).scan(in.v, k.prefix(), "", func(_ string, s state) bool {
		counts[s.State]++
		return true
	})
}

// ShareInStates is ShareInstances for those that are in one of q's States.
func (in InstanceView) ShareInStates(q ContentQuery) (shares []Share, total int, err error) {
	private, err := in.v.Deployments().Private(q.Scope)
	if err != nil {
		return nil, 0, err
	}
	states := slices.DeleteFunc(lifecycle.States(), func(s lifecycle.State) bool {
		return !slices.Contains(q.States, string(s))
	})
	weights, err := in.weighUncounted(q.Scope.Tenant, states, private)
	for _, weight := range weights {
		total += weight
	}
	for i := 0; i < len(states) && err == nil; i++ {
		list, counted := term{stateField, string(states[i])}, 0
		if counted, err = in.weigh(list, q.Scope.Tenant, private); err != nil {
			break
		}
		// What comes after this many in one list comes after the page in all of them together.
		wanted := q.Offset + q.Size
		total += counted
		err = in.scanWeights(list, q.Scope.Tenant, func(id string, weight int) bool {
			if !has(private, id) {
				weights[id], wanted = weights[id]+weight, wanted-weight
			}
			return wanted > 0
		})
	}
	for _, id := range slices.Sorted(maps.Keys(weights)) {
		shares = q.take(shares, id, weights[id])
	}
	return shares, total, err
}

func (in InstanceView) weighUncounted(
	tenant string, states []lifecycle.State, except []string,
) (map[string]int, error) {
	weights := map[string]int{}
	changing, err := in.v.index().members(in.v.index().listName(deployments.name, tenant, uncounted))
	for _, m := range changing {
		if has(except, m.id()) {
			continue
		}
		counts, err := in.countStates(DeploymentKey{tenant, m.id()})
		if err != nil {
			return nil, err
		}
		for _, state := range states {
			weights[m.id()] += counts[state]
		}
	}
	return weights, err
}
