package planner

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// SkipHooks is the parameter of an uninstall or an update that only takes back what has failed.
const SkipHooks = "skip_hooks"

// hookPair holds the hooks that count before and after an instance's chain. Either may be "".
type hookPair struct{ pre, post plan.Hook }

var (
	creationHooks = hookPair{plan.PreCreate, plan.PostCreate}
	deletionHooks = hookPair{plan.PreDelete, plan.PostDelete}
)

// hooker has chains that have been put in order wait at the hooks of their nodes.
type hooker struct {
	*builder
	chains map[plan.InstanceID]*chain
	// inside holds the chains of all that is in each nested template that is part of the same plan.
	inside map[plan.NodeID][]*chain
}

func (b *builder) waitAtHooks(chains map[plan.InstanceID]*chain, counting func(*chain) hookPair) {
	var hooked []*chain
	for _, c := range chains {
		if len(c.node.Hooks) > 0 {
			hooked = append(hooked, c)
		}
	}
	if len(hooked) == 0 {
		return
	}
	h := hooker{b, chains, map[plan.NodeID][]*chain{}}
	for _, id := range slices.Sorted(maps.Keys(chains)) {
		for outer := chains[id].node.ID.Outer(); outer != ""; outer = outer.Outer() {
			h.inside[outer] = append(h.inside[outer], chains[id])
		}
	}
	// What is inside comes first, so that its hooks wait for those around it.
	slices.SortFunc(hooked, func(a, b *chain) int {
		return cmp.Or(cmp.Compare(b.node.ID, a.node.ID), cmp.Compare(a.record.ID, b.record.ID))
	})
	for _, c := range hooked {
		hooks := counting(c)
		if slices.Contains(c.node.Hooks, hooks.pre) {
			h.before(c, hooks.pre)
		}
		if slices.Contains(c.node.Hooks, hooks.post) {
			h.after(c, hooks.post)
		}
	}
}

func (h hooker) wait(c *chain, hook plan.Hook, after []graph.TaskID) graph.TaskID {
	return h.add(continuationTask(after, c.record.ID, graph.Continuation{Kind: graph.AwaitHook, Hook: hook}))
}

// before also holds up what is inside, which a nested template's own chain may follow.
func (h hooker) before(c *chain, hook plan.Hook) {
	inner := map[graph.TaskID]bool{}
	for _, member := range h.inside[c.node.ID] {
		inner[member.last] = true
	}
	outer := slices.DeleteFunc(slices.Clone(h.graph.Tasks[c.first].After), func(id graph.TaskID) bool { return inner[id] })
	gate := h.wait(c, hook, outer)
	h.order(gate, c.first)
	for _, member := range h.inside[c.node.ID] {
		h.order(gate, member.first)
	}
	c.first = gate
}

// after leaves the id of the chain's last task to one that follows the hook, as others wait for that.
func (h hooker) after(c *chain, hook plan.Hook) {
	if hook == plan.PostDelete && len(h.inside[c.node.ID]) > 0 {
		h.afterInside(c, hook)
		return
	}
	gate := h.wait(c, hook, []graph.TaskID{h.add(h.graph.Tasks[c.last])})
	h.graph.Tasks[c.last] = graph.Task{After: []graph.TaskID{gate}, Instance: c.record.ID}
}

// afterInside is for a nested template whose chain comes before all that is in it.
func (h hooker) afterInside(c *chain, hook plan.Hook) {
	ends := []graph.TaskID{c.last}
	for _, member := range h.inside[c.node.ID] {
		ends = append(ends, member.last)
	}
	gate := h.wait(c, hook, ends)
	h.tails = append(h.tails, gate)
	for _, link := range c.record.Links {
		if target := h.chains[link.Target]; target != nil && target.node.ID.Outer() != c.node.ID {
			h.order(gate, target.first)
		}
	}
}

func whereUnmade(selected selection) func(*chain) hookPair {
	return func(c *chain) hookPair {
		if !selected[c.record.ID] || c.record.State == lifecycle.Started {
			return hookPair{}
		}
		return creationHooks
	}
}

func wherePresent(selected selection) func(*chain) hookPair {
	return func(c *chain) hookPair {
		if !selected[c.record.ID] || c.record.State.Absent() {
			return hookPair{}
		}
		return deletionHooks
	}
}

// hooked returns the instances at which an update may pause even if they have no turn.
func (s *succession) hooked(after *topology.Topology) (hooked []*model.Instance) {
	if s.options.Aside || s.options.SkipHooks {
		return nil
	}
	var changing map[plan.NodeID]bool
	for _, survivor := range s.survivors {
		node := survivor.change.node
		if len(node.Hooks) == 0 {
			continue
		} else if changing == nil {
			changing = s.changing()
		}
		if slices.Contains(node.Hooks, plan.PreUpdate) || changing[node.ID] {
			hooked = append(hooked, after.Record(survivor.record.ID))
		}
	}
	return hooked
}

// changing holds the nodes whose resources stay and change, with the nested templates in which anything does.
func (s *succession) changing() map[plan.NodeID]bool {
	changing := map[plan.NodeID]bool{}
	for _, action := range s.graph.Actions {
		for outer := action.Node.Outer(); outer != ""; outer = outer.Outer() {
			changing[outer] = true
		}
	}
	for _, t := range s.turns {
		changing[t.present.Node] = changing[t.present.Node] || t.expected().remedy != plugins.Replace
	}
	return changing
}

// hooksThatCount follows Heat, where they go by what is done to the stack that a resource is in.
func (s *succession) hooksThatCount() func(*chain) hookPair {
	changing, turns := sync.OnceValue(s.changing), selection{}
	for _, t := range s.turns {
		turns[t.present.ID] = true
	}
	exists := func(node plan.NodeID) bool {
		return slices.ContainsFunc(s.whole.InstancesOf(node), func(instance *plan.Instance) bool {
			return s.whole.Record(instance.ID).State == lifecycle.Started
		})
	}
	return func(c *chain) hookPair {
		switch outer := c.node.ID.Outer(); {
		case s.limits != nil, s.options.SkipHooks, s.options.Aside && !turns[c.record.ID]:
		case exists(c.node.ID) && changing()[c.node.ID]:
			return hookPair{plan.PreUpdate, plan.PostUpdate}
		case exists(c.node.ID):
			return hookPair{pre: plan.PreUpdate}
		case outer != "" && !exists(outer) && turns[c.record.ID]:
			return creationHooks
		}
		return hookPair{}
	}
}
