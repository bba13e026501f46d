package cloudify

import (
	"strconv"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// counts is a plan.Counts of which each number may still be a call.
type counts struct{ fallback, least, most located }

func (c groupReader) nodeCounts(d *definition) counts {
	instances, capabilities := d.Value.Find("instances"), c.since(dsl13, d.in, d.Value.Find("capabilities"))
	scalable := c.Fields(c.Fields(capabilities, "scalable").Find("scalable"), "properties")
	all := c.readCounts(d.in, scalable.Find("properties"), d.Pos)
	if instances.Value.IsNull() {
		return all
	}
	if !capabilities.Value.IsNull() {
		c.Errorf(instances.Pos, "the node %q has both instances and capabilities", d.Key).
			Hint = "keep capabilities.scalable alone"
	}
	c.Fields(instances, "deploy")
	deploy := c.Require(instances, "deploy")
	if count, stated := c.Int(deploy); stated && count < 0 {
		c.Errorf(shape.At(deploy), "instances.deploy of %q cannot be negative", d.Key)
	} else if stated {
		all.fallback = located{count, deploy.Pos}
	}
	return all
}

func (c groupReader) readCounts(in *document, field yaml.Entry, owner diag.Pos) counts {
	body := c.Fields(field, "default_instances", "min_instances", "max_instances")
	read := func(key string, otherwise int64) located {
		entry := body.Find(key)
		switch v := c.value(in, entry.Value); {
		case v == nil:
		case expr.IsCall(v), key == "max_instances" && v == "UNBOUNDED":
			return located{v, entry.Pos}
		default:
			if count, stated := c.Int(entry); stated {
				return located{count, entry.Pos}
			}
		}
		return located{otherwise, owner}
	}
	return counts{read("default_instances", 1), read("min_instances", 0), read("max_instances", plan.Unbounded)}
}

// resolveCounts puts a harmless number in the place of one that is unknown.
func (r *resolver) resolveCounts(name string, s scope) plan.Counts {
	written := r.counts[name]
	number := func(key string, l located, lowest int) (int, bool) {
		v := value.Reveal(r.resolve(l.value, s))
		if text, isText := v.(string); isText {
			if parsed, err := strconv.ParseInt(text, 10, 64); err == nil {
				v = parsed
			}
		}
		count, isNumber := v.(int64)
		switch {
		case key == "max_instances" && (v == "UNBOUNDED" || count == plan.Unbounded):
			return plan.Unbounded, false
		case v == unknown:
		case !isNumber:
			r.report.Errorf(l.pos, "%s of %q must be an integer, not %s", key, name, expr.Kind(v))
		case count < int64(lowest):
			r.report.Errorf(l.pos, "%s of %q must be at least %d", key, name, lowest)
		default:
			return int(count), true
		}
		return lowest, false
	}
	fallback, hasDefault := number("default_instances", written.fallback, 0)
	least, hasMin := number("min_instances", written.least, 0)
	most, hasMax := number("max_instances", written.most, 1)
	// Cloudify compares only the numbers that are written out.
	complain := r.report.Errorf
	if r.inputs != nil {
		complain = r.report.Warnf
	}
	switch {
	case hasMin && hasMax && least > most:
		complain(written.least.pos, "min_instances of %q is above its max_instances of %d", name, most)
	case hasDefault && hasMin && fallback < least:
		complain(written.least.pos, "default_instances of %q is %d, below its min_instances", name, fallback)
	case hasDefault && hasMax && fallback > most:
		complain(written.most.pos, "default_instances of %q is %d, above its max_instances", name, fallback)
	}
	return plan.Counts{Default: fallback, Min: least, Max: most}
}
