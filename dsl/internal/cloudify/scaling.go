package cloudify

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
)

// maxGroupDepth bounds scaling groups inside scaling groups.
const maxGroupDepth = 100

// nestScalingGroups checks that the groups form a forest, and drops each member
// that scales anyway because a fellow member contains it.
func (c groupReader) nestScalingGroups() {
	groups := c.Draft.ScalingGroups
	names := slices.Sorted(maps.Keys(groups))
	before := c.Failures()
	shape.Sort(names, func(name string) []string { return groups[name].Members }, func(from, _, loop string) {
		c.Errorf(groups[from].Pos, "scaling groups contain each other in a loop: %s", loop)
	})
	groupOf := map[string]string{}
	for _, name := range names {
		for _, member := range groups[name].Members {
			if other, taken := groupOf[member]; taken {
				c.Errorf(groups[name].Pos, "%q is a member of two scaling groups, %q and %q", member, other, name)
			}
			groupOf[member] = name
		}
	}
	if c.Failures() > before {
		return
	}
	// around lists the groups that hold each node, innermost first.
	around := map[plan.NodeID][]string{}
	for _, n := range c.Draft.Nodes {
		for group := groupOf[string(n.ID)]; group != ""; group = groupOf[group] {
			around[n.ID] = append(around[n.ID], group)
			if len(around[n.ID]) > maxGroupDepth {
				c.Errorf(groups[group].Pos, "scaling groups nest past the limit of %d levels", maxGroupDepth)
				return
			}
		}
	}
	redundant, leaders := map[string]bool{}, map[string]*plan.Node{}
	for _, n := range c.Draft.Nodes {
		own := around[n.ID]
		if len(own) == 0 {
			continue
		}
		outermost := own[len(own)-1]
		if shared := c.sharedWithContainer(n, around); shared >= 0 {
			redundant[append([]string{string(n.ID)}, own...)[shared]] = true
		} else if leader := leaders[outermost]; leader == nil {
			leaders[outermost] = n
		} else if isContained(leader) != isContained(n) && !c.flawed[leader.ID] && !c.flawed[n.ID] {
			c.Errorf(groups[outermost].Pos,
				"%q and %q are in the scaling group %q, but only one of them is contained in another node",
				leader.ID, n.ID, outermost).
				Hint = "contain both in the same node, or make the container a member too"
		}
	}
	for name, group := range groups {
		group.Members = slices.DeleteFunc(group.Members, func(member string) bool { return redundant[member] })
		groups[name] = group
	}
}

// sharedWithContainer returns the index, among the groups around n, of the
// innermost that also holds one of its containers, or -1.
func (c groupReader) sharedWithContainer(n *plan.Node, around map[plan.NodeID][]string) int {
	for id, contained := n.Container(); contained; id, contained = c.nodes[id].Container() {
		shared := func(group string) bool { return slices.Contains(around[id], group) }
		if i := slices.IndexFunc(around[n.ID], shared); i >= 0 {
			return i
		}
	}
	return -1
}

func isContained(n *plan.Node) bool {
	_, contained := n.Container()
	return contained
}
