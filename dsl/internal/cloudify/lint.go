package cloudify

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// linter warns of what is valid, but is unlikely to do what was meant.
type linter struct{ *compiler }

func (c *compiler) linter() linter { return linter{c} }

// lint warns of what Cloudify accepts, but is seldom what the author meant.
func (c linter) lint() {
	for _, d := range c.section("inputs").all {
		if !c.usedInputs[d.Key] && !c.usedInputs[""] {
			c.Warnf(d.Pos, "the input %q is never used", d.Key)
		}
	}
	c.warnOfMissingScripts(&c.Draft, c.Report, nil)
	order := ordering{nodes: c.nodes}
	for _, n := range c.Draft.Nodes {
		c.warnOfEarlyReads(n, n.Properties, &order)
		for name, op := range n.Operations {
			if step, isStep := strings.CutPrefix(name, lifecycle+"."); isStep && slices.Contains(installSteps, step) {
				c.warnOfEarlyReads(n, op.Inputs, &order)
			}
		}
		for _, r := range n.Relationships {
			for _, operations := range []plan.Operations{r.SourceOperations, r.TargetOperations} {
				for _, step := range linkSteps {
					c.warnOfEarlyReads(n, operations["cloudify.interfaces.relationship_lifecycle."+step].Inputs, &order)
				}
			}
		}
	}
}

var (
	installSteps = []string{"precreate", "create", "configure", "start", "poststart"}
	linkSteps    = []string{"preconfigure", "postconfigure", "establish"}
)

// warnOfLostText finds scalars such as 1.10, 0644 and no. Where no type is
// declared it takes only the numbers for text: a no is most likely a boolean.
func (c linter) warnOfLostText(n *yaml.Node, typeName string) {
	if n.LosesText() {
		if _, isBool := n.Scalar.(bool); typeName == "string" || (typeName == "" && !isBool) {
			c.Warnf(n.Pos, "%s is read as %s", n.Text, value.Text(n.Scalar)).
				Hint = "put it in quotes to keep it as it is written"
		}
	}
	for _, entry := range n.Pairs() {
		if entry.Key != "concat" {
			c.warnOfLostText(entry.Value, c.dataTypes[typeName][entry.Key].typeName)
			continue
		}
		for _, part := range entry.Value.Elements() {
			c.warnOfLostText(part, "string")
		}
	}
	for _, item := range n.Elements() {
		c.warnOfLostText(item, "")
	}
}

// warnOfMissingScripts checks each script_path that operations hand to a
// plugin, but for those that drafts, if given, already held.
func (b *Blueprint) warnOfMissingScripts(p *plan.Plan, report *diag.Report, drafts []*plan.Node) {
	exists := map[string]bool{}
	for i, n := range p.Nodes {
		sets := operationSets(n)
		var checked []plan.Operations
		if drafts != nil {
			checked = operationSets(drafts[i])
		}
		for j, operations := range sets {
			for name, op := range operations {
				script, isText := value.Reveal(op.Inputs[scriptPath]).(string)
				runsScript := op.Function == runScript || strings.HasSuffix(op.Function, ".run_script")
				if !isText || !runsScript || source.IsURL(script) ||
					(checked != nil && !expr.IsCall(checked[j][name].Inputs[scriptPath])) {
					continue
				}
				if _, known := exists[script]; !known {
					exists[script] = b.script(script).IsFile()
				}
				if !exists[script] {
					d := report.Warnf(op.Pos, "the script %s does not exist", script)
					d.Code, d.Hint = diag.MissingScript, b.scriptHint(script)
				}
			}
		}
	}
}

func operationSets(n *plan.Node) []plan.Operations {
	sets := []plan.Operations{n.Operations}
	for _, r := range n.Relationships {
		sets = append(sets, r.SourceOperations, r.TargetOperations)
	}
	return sets
}

// warnOfEarlyReads finds each get_attribute that an install may evaluate before
// its node has run, when it yields null.
func (c linter) warnOfEarlyReads(reader *plan.Node, v any, order *ordering) {
	value.Walk(v, func(call *value.Call) {
		path, _ := call.Args.([]any)
		if call.Name != "get_attribute" || len(path) < 2 {
			return
		}
		name, _ := path[0].(string)
		read, attribute := c.nodes[plan.NodeID(name)], value.Text(path[1])
		if read == nil || strings.HasPrefix(attribute, "node_instance_") || value.Truthy(read.Properties[attribute]) {
			return
		}
		if !order.precedes(read, reader) {
			c.Warnf(call.Pos, "%q reads an attribute of %q, but nothing makes %q install first", reader.ID, read.ID, read.ID).
				Hint = "add a relationship to it, such as " + plan.DependsOn
		}
	})
}

// ordering answers whether relationships lead from one node to another. Past a
// budget it says yes, so that a warning cannot make a large blueprint slow.
type ordering struct {
	nodes map[plan.NodeID]*plan.Node
	steps int
}

func (o *ordering) precedes(first, then *plan.Node) bool {
	const budget = 1_000_000
	queue, seen := []*plan.Node{then}, map[plan.NodeID]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if queue[0] == first || o.steps > budget {
			return true
		}
		for _, r := range queue[0].Relationships {
			o.steps++
			if !seen[r.Target] {
				seen[r.Target], queue = true, append(queue, o.nodes[r.Target])
			}
		}
	}
	return false
}
