package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// formative lists the operations that make an instance what it is. A change to
// any other takes effect when that one next runs.
var formative = []string{
	lifecycle.Precreate, lifecycle.Create, lifecycle.Configure, lifecycle.Start, lifecycle.Poststart,
	lifecycle.InstallMonitor, lifecycle.StartMonitor, lifecycle.StartMonitoring,
	lifecycle.Preconfigure, lifecycle.Postconfigure, lifecycle.Establish,
}

// need is what an instance must undergo, and why.
type need struct {
	remedy plugins.Remedy
	causes []graph.Cause
	// refused are the changes that nothing can carry out. They are not in remedy.
	refused []graph.Cause
}

func (n *need) add(remedy plugins.Remedy, cause graph.Cause) {
	switch remedy {
	case plugins.Nothing:
	case plugins.Refuse:
		n.refused = append(slices.Clip(n.refused), cause)
	default:
		cause.Forces, n.remedy = remedy == plugins.Replace, max(n.remedy, remedy)
		told := func(other graph.Cause) bool {
			return other.Path == cause.Path && other.Note == cause.Note && other.Forces == cause.Forces
		}
		if cause.Note == "" || !slices.ContainsFunc(n.causes, told) {
			n.causes = append(slices.Clip(n.causes), cause)
		}
	}
}

func (n need) with(other need) need {
	return need{
		max(n.remedy, other.remedy),
		slices.Concat(n.causes, other.causes),
		slices.Concat(n.refused, other.refused),
	}
}

// refusal names the changes that cannot be made. A property can always be
// changed by a replacement that has been asked for.
func (n need) refusal(id plan.InstanceID, node *plan.Node, asked bool) error {
	var problems []error
	for _, cause := range n.refused {
		problem := fmt.Sprintf("%s (%s): an update cannot change its %s", node.ID, node.Types.Type(), short(cause.Path))
		if name, isProperty := strings.CutPrefix(cause.Path, "properties."); isProperty && asked {
			continue
		} else if isProperty {
			problem = fmt.Sprintf("%s (%s): an update cannot change its property %s; to replace it, give -r %s",
				node.ID, node.Types.Type(), name, id)
		}
		if node.Pos.File != "" {
			problem = node.Pos.String() + ": " + problem
		}
		problems = append(problems, UnchangeableError(problem))
	}
	return errors.Join(problems...)
}

// nodeChange compares a node as it was with the same node as it is wanted.
type nodeChange struct {
	was, node *plan.Node
	// reviser is nil for a node that is made by its blueprint's own code.
	reviser plugins.Reviser
	// need is that of all its instances, whatever their values.
	need
	// rewritten holds the differences in what is written.
	rewritten []difference
	// successor maps each old relationship that stays as it is to its new index.
	successor map[int]int
	readings  []reading
}

// differences visits the paths at which two values differ, as deep as both are mappings.
func differences(path []string, a, b any, visit func(path []string, a, b any)) {
	first, firstIsMap := a.(map[string]any)
	second, secondIsMap := b.(map[string]any)
	if (!firstIsMap && a != nil) || (!secondIsMap && b != nil) || len(first)+len(second) == 0 {
		if !value.Equal(a, b) {
			visit(path, a, b)
		}
		return
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(first)), maps.Keys(second))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		differences(append(slices.Clip(path), key), first[key], second[key], visit)
	}
}

// Differences lists the values that differ between two mappings, under prefix.
func Differences(prefix string, a, b value.Map) (causes []graph.Cause) {
	differences([]string{prefix}, map[string]any(a), map[string]any(b), func(path []string, a, b any) {
		causes = append(causes, graph.Cause{Path: strings.Join(path, "."), Old: a, New: b})
	})
	return causes
}

func short(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (u *updater) compare(was, node *plan.Node) *nodeChange {
	c := &nodeChange{was: was, node: node, reviser: u.facts.Reviser(node), successor: map[int]int{}}
	if was.Types.Type() != node.Types.Type() {
		c.add(plugins.Replace, graph.Cause{Path: "type", Old: was.Types.Type(), New: node.Types.Type()})
	}
	c.rewritten = differencesOf(was, node)
	for _, cause := range u.compareCode(was.Operations, node.Operations) {
		c.add(c.operationRemedy(), cause)
	}
	if reader, reads := c.reviser.(plugins.FileReader); reads {
		for _, name := range reader.Files(node) {
			if u.facts.FileChanged(name) {
				c.add(plugins.InPlace, graph.Cause{Path: "files", Note: name + " has changed"})
			}
		}
	}
	for i, old := range was.Relationships {
		for j, wanted := range node.Relationships {
			if u.sameRelationship(old, wanted) && !slices.Contains(slices.Collect(maps.Values(c.successor)), j) {
				c.successor[i] = j
				break
			}
		}
	}
	c.readings = readingsOf(node)
	if c.isLiteral() {
		for _, d := range c.rewritten {
			c.add(c.remedyAt(d.place, d.old, d.wanted), d.cause(was, node))
		}
	}
	return c
}

// isLiteral tells that what is written is all there is to compare, and so holds for all instances.
func (c *nodeChange) isLiteral() bool {
	return c.reviser == nil && !slices.ContainsFunc(c.rewritten, func(d difference) bool {
		return hasCall(d.old) || hasCall(d.wanted)
	})
}

func (c *nodeChange) remedyAt(at place, old, wanted any) plugins.Remedy {
	change := plugins.Change{Node: c.node, Path: at.path, Old: old, New: wanted}
	if at.operation == "" {
		return c.remedyFor(change)
	}
	if judge, judges := c.reviser.(plugins.InputReviser); judges {
		return judge.InputRemedy(at.operation, change)
	}
	return c.operationRemedy()
}

func (c *nodeChange) remedyFor(change plugins.Change) plugins.Remedy {
	if c.reviser != nil {
		change.Node = c.node
		return c.reviser.Remedy(change)
	}
	if change.Relationship != nil {
		return plugins.Nothing
	}
	return c.ownRemedy()
}

// ownRemedy is in place for a node that says how it is updated.
func (c *nodeChange) ownRemedy() plugins.Remedy {
	for _, operation := range []string{lifecycle.Update, lifecycle.UpdateConfig, lifecycle.UpdateApply} {
		if _, mapped := c.node.Operations[operation]; mapped {
			return plugins.InPlace
		}
	}
	return plugins.Replace
}

// operationRemedy replaces a plugin's resource, whose update knows only its properties.
func (c *nodeChange) operationRemedy() plugins.Remedy {
	if c.reviser != nil {
		return plugins.Replace
	}
	return c.ownRemedy()
}

// compareCode returns the operations that have another function or script.
func (u *updater) compareCode(was, wanted plan.Operations) (causes []graph.Cause) {
	for _, name := range formative {
		old, operation, path := was[name], wanted[name], "operations."+short(name)
		script, _ := operation.Inputs["script_path"].(string)
		switch {
		case old.Function != operation.Function:
			causes = append(causes, graph.Cause{Path: path, Old: old.Function, New: operation.Function})
		case script != "" && script == old.Inputs["script_path"] && u.facts.FileChanged(script):
			causes = append(causes, graph.Cause{Path: path, Note: "the script " + script + " has changed"})
		}
	}
	return causes
}

func (u *updater) sameOperations(a, b plan.Operations) bool {
	return len(u.compareCode(a, b)) == 0 && len(differencesOf(&plan.Node{Operations: a}, &plan.Node{Operations: b})) == 0
}

func (u *updater) sameRelationship(a, b plan.Relationship) bool {
	return a.Target == b.Target && a.Types.Type() == b.Types.Type() && value.Equal(a.Properties, b.Properties) &&
		u.sameOperations(a.SourceOperations, b.SourceOperations) && u.sameOperations(a.TargetOperations, b.TargetOperations)
}
