package cloudify

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// groupReader reads groups and policies, and how many instances each node and group has.
type groupReader struct{ *compiler }

func (c *compiler) groupReader() groupReader { return groupReader{c} }

func (c groupReader) readGroups() {
	policyTypes, triggerTypes := c.policySchemas("policy_types", "properties"), c.policySchemas(
		"policy_triggers",
		"parameters",
	)
	c.Draft.Groups = map[string]plan.Group{}
	for _, d := range c.section("groups").all {
		body := c.Fields(d.Entry, "members", "policies")
		if c.nodes[plan.NodeID(d.Key)] != nil {
			c.Errorf(d.Pos, "a group and a node are both named %q", d.Key)
			continue
		}
		group := plan.Group{Members: c.members(d), Policies: map[string]plan.Policy{}}
		for _, entry := range c.Entries(body.Find("policies")) {
			group.Policies[d.in.qualify(entry.Key)] = c.policy(d.in, entry, policyTypes, triggerTypes)
		}
		c.Draft.Groups[d.Key] = group
	}
	c.readScalingGroups()
}

// policySchemas reads the policy types or the trigger types.
func (c groupReader) policySchemas(sectionName, key string) map[string]schema {
	schemas := map[string]schema{}
	for _, d := range c.section(sectionName).all {
		schemas[d.Key] = c.typeReader().schema(d.in, c.Fields(d.Entry, "source", key).Find(key))
		if d.in.origin == own {
			c.Text(c.Require(d.Entry, "source"))
		}
	}
	return schemas
}

// listOf returns the items of a list that owner must have, and not empty.
func (c groupReader) listOf(owner yaml.Entry, key string) []yaml.Entry {
	field := c.Require(owner, key)
	if field.Value != nil && field.Value.Kind == yaml.List && len(field.Value.Items) == 0 {
		c.Errorf(field.Pos, "%q needs at least one of %s", owner.Key, key)
	}
	return c.Items(field)
}

func (c groupReader) members(d *definition) (members []string) {
	nodes, groups := c.section("node_templates"), c.section("groups")
	listed := map[string]bool{}
	for _, item := range c.listOf(d.Entry, "members") {
		name := d.in.qualify(c.Text(item))
		if nodes.byName[name] == nil && groups.byName[name] == nil {
			c.unknown(item.Pos, "node or group", name, nodes.names())
		} else if !listed[name] {
			listed[name], members = true, append(members, name)
		}
	}
	return members
}

func (c groupReader) policy(in *document, entry yaml.Entry, policyTypes, triggerTypes map[string]schema) plan.Policy {
	body := c.Fields(entry, "type", "properties", "triggers")
	policy := plan.Policy{Triggers: map[string]plan.Trigger{}}
	if t := c.lookup(in, c.Require(entry, "type"), "policy_types", "policy type"); t != nil {
		policy.Type = t.Key
		policy.Properties = asWritten(
			c.typeReader().properties(in, entry, "properties", "the policy "+quoted(entry.Key), policyTypes[t.Key]))
	}
	for _, trigger := range c.Entries(body.Find("triggers")) {
		c.Fields(trigger, "type", "parameters")
		if t := c.lookup(in, c.Require(trigger, "type"), "policy_triggers", "trigger type"); t != nil {
			parameters := c.typeReader().properties(in, trigger, "parameters",
				"the trigger "+quoted(trigger.Key), triggerTypes[t.Key])
			policy.Triggers[in.qualify(trigger.Key)] = plan.Trigger{Type: t.Key, Parameters: asWritten(parameters)}
		}
	}
	return policy
}

const scalingPolicy = "cloudify.policies.scaling"

func (c groupReader) readScalingGroups() {
	c.Draft.ScalingGroups = map[string]plan.ScalingGroup{}
	for _, d := range c.section("policies").all {
		body := c.Fields(d.Entry, "type", "properties", "targets")
		if field := c.Require(d.Entry, "type"); c.Text(field) != scalingPolicy {
			if name, isText := field.Value.AsString(); isText {
				c.Errorf(shape.At(field), "the only type of a top-level policy is %s, not %q", scalingPolicy, name)
			}
			continue
		}
		written := c.readCounts(d.in, body.Find("properties"), d.Pos)
		for _, item := range c.listOf(d.Entry, "targets") {
			if name := d.in.qualify(c.Text(item)); c.nodes[plan.NodeID(name)] != nil {
				c.Errorf(item.Pos, "a scaling policy targets groups, but %q is a node", name).
					Hint = "give the node capabilities.scalable instead"
			} else if group := c.lookup(d.in, item, "groups", "group"); group != nil {
				c.Draft.ScalingGroups[name] = plan.ScalingGroup{Members: slices.Clone(c.Draft.Groups[name].Members), Pos: group.Pos}
				c.counts[name] = written
			}
		}
	}
	if !c.looped {
		c.nestScalingGroups()
	}
}
