package planner

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// substitute returns a node with what replace gives for each dependent part of
// its properties, and of the inputs that form it.
func substitute(node *plan.Node, replace func(place, any) any) *plan.Node {
	var descend func(at place, v any) any
	descend = func(at place, v any) any {
		mapping, isMapping := v.(map[string]any)
		if !isMapping {
			if isDependent(v) {
				return replace(at, v)
			}
			return v
		}
		if !hasCall(mapping) {
			return mapping
		}
		replaced := make(map[string]any, len(mapping))
		for key, item := range mapping {
			replaced[key] = descend(place{at.operation, append(slices.Clip(at.path), key)}, item)
		}
		return replaced
	}
	resolved := *node
	resolved.Tainted = nil
	resolved.Properties = descend(place{}, map[string]any(node.Properties)).(map[string]any)
	resolved.Operations = maps.Clone(node.Operations)
	for _, name := range formative {
		if operation, mapped := node.Operations[name]; mapped {
			operation.Inputs = descend(place{operation: name}, map[string]any(operation.Inputs)).(map[string]any)
			resolved.Operations[name] = operation
		}
	}
	return &resolved
}

// present returns what an expression comes to now, or itself if that cannot be told.
func present(facts Facts, outlook Outlook, self plan.InstanceID, expression any) any {
	if v, err := facts.Evaluate(outlook, self, expression); err == nil {
		return v
	}
	return expression
}

// Values returns what an instance's model.Instance.Values would be if it were made now.
func Values(facts Facts, t *topology.Topology, id plan.InstanceID) value.Map {
	return valuesOf(facts, t.NodeOf(id),
		func(r reading) any { return present(facts, Outlook{Topology: t}, id, r.expression) })
}

func valuesOf(facts Facts, node *plan.Node, valueOf func(reading) any) (values value.Map) {
	_, judgesInputs := facts.Reviser(node).(plugins.InputReviser)
	for _, r := range readingsOf(node) {
		if r.operation != "" && (!judgesInputs || len(r.nodes) == 0) {
			continue
		}
		if v := valueOf(r); !hasCall(v) {
			if values == nil {
				values = value.Map{}
			}
			values[r.key()] = v
		}
	}
	return values
}

// UpdatedValues is Values after an update in place, which cannot have applied
// what takes a replacement.
func UpdatedValues(facts Facts, t *topology.Topology, record *model.Instance) value.Map {
	node := t.NodeOf(record.ID)
	c := &nodeChange{node: node, reviser: facts.Reviser(node)}
	return valuesOf(facts, node, func(r reading) any {
		now := present(facts, Outlook{Topology: t}, record.ID, r.expression)
		before, known := record.Values[r.key()]
		if !known || record.Basis != nil { // with a Basis, it has been judged just now
			return now
		}
		differences(r.path, before, now, func(path []string, a, b any) {
			if c.remedyAt(place{r.operation, path}, a, b) >= plugins.Replace {
				now = before
			}
		})
		return now
	})
}

// digested stands for a value of which only the digest is known.
const digested = "digested"

// Digest tells a value from any other.
func Digest(v any) string {
	sum := sha256.Sum256([]byte(value.SpacedJSON(v)))
	return hex.EncodeToString(sum[:12])
}

// IsApplied tells whether a dependent property came to v when it was last applied.
func IsApplied(record *model.Instance, path []string, v any) bool {
	key := place{path: path}.key()
	if before, known := record.Values[key]; known {
		return value.Equal(before, v)
	}
	return record.Digests[key] == Digest(v)
}

// appliedAt returns what a dependent part came to when it was last applied.
func appliedAt(facts Facts, t *topology.Topology, record *model.Instance, at place, expression any) any {
	if v, known := record.Values[at.key()]; known {
		return v
	}
	v := present(facts, Outlook{Topology: t}, record.ID, expression)
	if sum, known := record.Digests[at.key()]; known && !hasCall(v) && Digest(v) != sum {
		return &value.Call{Name: digested, Args: sum}
	}
	return v
}

// applied returns the node that a generation was last made or updated from, with values for its calls.
func applied(facts Facts, t *topology.Topology, record *model.Instance) *plan.Node {
	if record.Basis != nil {
		return record.Basis.Node
	}
	return substitute(t.Node(record.Node), func(at place, expression any) any {
		return appliedAt(facts, t, record, at, expression)
	})
}

// difference is a place at which two nodes differ.
type difference struct {
	place
	old, wanted any
}

func differencesOf(a, b *plan.Node) (found []difference) {
	compare := func(operation string, a, b value.Map) {
		differences(nil, map[string]any(a), map[string]any(b), func(path []string, a, b any) {
			if call, isCall := a.(*value.Call); !isCall || call.Name != digested || call.Args != Digest(b) {
				found = append(found, difference{place{operation, path}, a, b})
			}
		})
	}
	compare("", a.Properties, b.Properties)
	for _, name := range formative {
		if a.Operations[name].Function == b.Operations[name].Function {
			compare(name, a.Operations[name].Inputs, b.Operations[name].Inputs)
		}
	}
	return found
}

// cause shows expressions and never what they came to, which may be made from a secret.
func (d difference) cause(was, node *plan.Node) graph.Cause {
	was, node = was.WithSecrets(), node.WithSecrets()
	at := d.outsideSecrets(was).outsideSecrets(node)
	cause := graph.Cause{Path: at.String(), Old: at.in(was), New: at.in(node)}
	ids, attributes := Reads(cause.New)
	switch {
	case cause.Path == sourcesPath:
		return graph.Cause{Path: sourcesPath, Note: "its files, its settings or what is read from it have changed"}
	case !value.Equal(cause.Old, cause.New) && value.Equal(value.Mask(cause.Old), value.Mask(cause.New)):
		cause.Note = secretChanges
		return cause
	case !value.Equal(cause.Old, cause.New):
		return cause
	case hasCall(d.wanted) && len(ids) > 0:
		return reading{place: d.place}.cause(ids[0])
	case len(ids)+len(attributes) == 0 && len(secretsIn(cause.New)) > 0:
		return graph.Cause{Path: cause.Path, Note: secretChanges}
	case hasCall(value.Reveal(cause.New)):
		return graph.Cause{Path: cause.Path, Note: "what it reads has changed"}
	}
	return graph.Cause{Path: cause.Path, Note: "it has not been applied yet"}
}

// weigh adds what a difference takes to n, unless both values name the same resource.
func (c *nodeChange) weigh(facts Facts, record *model.Instance, d difference, cause graph.Cause, n *need) error {
	remedy := c.remedyAt(d.place, d.old, d.wanted)
	if remedy != plugins.Nothing && c.reviser != nil && d.operation == "" && !hasCall(d.old) && !hasCall(d.wanted) {
		same, err := facts.Same(record, plugins.Change{Node: c.node, Path: d.path, Old: d.old, New: d.wanted})
		if same || err != nil {
			return err
		}
	}
	n.add(remedy, cause)
	return nil
}
