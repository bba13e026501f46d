package lower

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

var countProperties = []string{"min_instances", "max_instances", "default_instances"}

// scaler makes the scaling groups.
type scaler struct{ *lowering }

func (l *lowering) scaler() scaler { return scaler{l} }

// build lets a policy win over the capabilities of its targets.
func (l scaler) build(policies []service.Policy) {
	l.plan.ScalingGroups = map[string]plan.ScalingGroup{}
	for _, policy := range policies {
		if l.takesEffect(policy) {
			l.group(policy.Name, policy.Pos, l.counts(policy.Name, policy.Pos, policy.Properties), policy.Targets)
		}
	}
	for _, n := range l.all {
		for _, capability := range inOrder(n.Capabilities) {
			if !capability.Types.Is("tosca.capabilities.Scalable") || unitOf(n).group != "" {
				continue
			}
			if counts := l.counts(string(n.ID), n.Pos, capability.Properties); counts != exactlyOne {
				l.group(string(n.ID)+".group", n.Pos, counts, []plan.NodeID{n.ID})
			}
		}
	}
	for _, n := range l.all {
		n.inheritGroup()
	}
}

func (n *node) inheritGroup() {
	if n.group == "" && n.container != nil && !n.placed {
		n.container.inheritGroup()
		n.group = n.container.group
	}
	n.placed = true
}

func (l scaler) takesEffect(policy service.Policy) bool {
	for _, name := range slices.Sorted(maps.Keys(policy.Triggers)) {
		l.obstacle(policy.Triggers[name], "the trigger %q of the policy %q would never fire", name, policy.Name).
			Hint = "cfy-go watches no events for a template: start the workflow from outside"
	}
	counted := slices.ContainsFunc(countProperties, func(name string) bool { return policy.Properties[name] != nil })
	if !policy.Types.Is("tosca.policies.Scaling") || !counted || len(policy.Targets) == 0 {
		l.obstacle(policy.Pos, "the policy %q, which is a %s, would have no effect", policy.Name, policy.Types.Type()).
			Hint = "cfy-go follows scaling policies that have targets, and min_instances, max_instances or default_instances"
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(policy.Properties)) {
		if !slices.Contains(countProperties, name) && policy.Properties[name] != nil {
			l.obstacle(policy.Pos, "the property %s of the policy %q would have no effect", name, policy.Name)
		}
	}
	return true
}

func (l scaler) counts(owner string, pos diag.Pos, properties value.Map) plan.Counts {
	read := func(name string, otherwise int) int {
		number, known := value.Reveal(properties[name]).(int64)
		if known {
			return int(number)
		} else if properties[name] != nil {
			l.obstacle(pos, "the %s of %q must be an integer that is known before anything is made", name, owner)
		}
		return otherwise
	}
	c := plan.Counts{Min: read("min_instances", min(read("default_instances", 1), 1))}
	c.Default, c.Max = read("default_instances", c.Min), read("max_instances", plan.Unbounded)
	if c.Min < 0 || c.Default < c.Min || properties["max_instances"] != nil && c.Max < c.Default {
		l.obstacle(pos, "%q cannot begin with %d instances, as it has a min_instances of %d and a max_instances of %s",
			owner, c.Default, c.Min, value.Text(properties["max_instances"]))
		return exactlyOne
	}
	return c
}

// unitOf returns what is copied when a node is scaled: the Compute whose server it needs, or else itself.
func unitOf(n *node) *node {
	if n.machine != nil && n.machine.origin != existing {
		return n.machine.compute
	} else if n.attachedTo != nil {
		return n.attachedTo
	}
	return n
}

func (l scaler) group(name string, pos diag.Pos, counts plan.Counts, targets []plan.NodeID) {
	var units []*node
	chosen := map[*node]bool{}
	for _, id := range targets {
		if unit := unitOf(l.byID[id]); !chosen[unit] {
			units, chosen[unit] = append(units, unit), true
		}
	}
	units = slices.DeleteFunc(units, func(n *node) bool {
		for n = n.container; n != nil && !chosen[n]; {
			n = n.container
		}
		return n != nil
	})
	group, id := plan.ScalingGroup{Counts: counts, NamedByMembers: true, Pos: pos}, l.freeName(name)
	for _, unit := range units {
		switch {
		case unit.group != "":
			l.obstacle(pos, "%q is scaled by %q already", unit.ID, unit.group)
		case unit.container != units[0].container:
			l.obstacle(pos, "%q and %q cannot be scaled together, as they are on different hosts", unit.ID, units[0].ID)
		default:
			group.Members = append(group.Members, l.members(unit, id)...)
		}
	}
	if group.Members != nil {
		l.plan.ScalingGroups[id] = group
	}
}

// members returns the outermost nodes of the plan that a copy of a unit takes.
func (l scaler) members(unit *node, group string) (members []string) {
	switch m := unit.machine; {
	case unit.isMachine() && m.server != nil:
		for _, attached := range m.attached {
			attached.group = group
			if nonEmpty(attached.Properties["volume_id"]) != nil || nonEmpty(attached.Properties["ip_address"]) != nil {
				l.obstacle(attached.Pos, "%q is scaled with %q, so it cannot have a fixed volume_id or ip_address",
					attached.ID, unit.ID)
			}
		}
		for _, n := range m.copied {
			members = append(members, string(n.ID))
		}
	case unit.resource != nil:
		l.obstacle(unit.Pos, "%q cannot be scaled: of a cloud's resources, only a Compute can", unit.ID)
		return nil
	case unit.isMachine() && m.origin == existing && m.public != localhost:
		l.obstacle(unit.Pos, "%q cannot be scaled, as it is an existing host", unit.ID)
		return nil
	default:
		members = []string{string(unit.ID)}
	}
	unit.group = group
	return members
}
