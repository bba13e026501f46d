package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/plugins"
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
}

func (n *need) add(remedy plugins.Remedy, cause graph.Cause) {
	if remedy == plugins.Nothing {
		return
	}
	cause.Forces = remedy == plugins.Replace
	n.remedy, n.causes = max(n.remedy, remedy), append(slices.Clip(n.causes), cause)
}

// nodeChange compares a node as it was with the same node as it is wanted.
type nodeChange struct {
	was, node *plan.Node
	// reviser is nil for a node that is made by its blueprint's own code.
	reviser plugins.Reviser
	// need is that of all its instances.
	need
	// successor maps each old relationship that stays as it is to its new index.
	successor map[int]int
	readings  []reading
}

// reading is a part of a node whose value depends on other nodes.
type reading struct {
	// path is within the properties, unless label names an operation.
	path       []string
	label      string
	expression any
	nodes      []plan.NodeID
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

// sourcesPath stands for all of dsl.Inside, which no user wrote and none could read.
const sourcesPath = "contents"

func propertyPath(path []string) string {
	if len(path) > 0 && path[0] == dsl.Inside {
		return sourcesPath
	}
	return "properties." + strings.Join(path, ".")
}

func short(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (u *updater) compare(was, node *plan.Node) *nodeChange {
	c := &nodeChange{was: was, node: node, reviser: u.facts.Reviser(node), successor: map[int]int{}}
	if was.Types.Type() != node.Types.Type() {
		c.add(plugins.Replace, graph.Cause{Path: "type", Old: was.Types.Type(), New: node.Types.Type()})
	}
	differences(nil, map[string]any(was.Properties), map[string]any(node.Properties), func(path []string, a, b any) {
		cause := graph.Cause{Path: propertyPath(path), Old: a, New: b}
		if cause.Path == sourcesPath {
			cause = graph.Cause{Path: sourcesPath, Note: "its files, its settings or what is read from it have changed"}
		}
		if cause.Path != sourcesPath || !slices.ContainsFunc(c.causes, func(told graph.Cause) bool { return told.Path == sourcesPath }) {
			c.add(c.remedyFor(plugins.Change{Path: path, Old: a, New: b}), cause)
		}
	})
	for _, cause := range u.compareOperations(was.Operations, node.Operations) {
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
	return c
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

func (u *updater) compareOperations(was, wanted plan.Operations) (causes []graph.Cause) {
	for _, name := range formative {
		old, operation, path := was[name], wanted[name], "operations."+short(name)
		script, _ := operation.Inputs["script_path"].(string)
		changes := Differences(path+".inputs", old.Inputs, operation.Inputs)
		switch {
		case old.Function != operation.Function:
			causes = append(causes, graph.Cause{Path: path, Old: old.Function, New: operation.Function})
		case len(changes) > 0:
			causes = append(causes, changes...)
		case script != "" && u.facts.FileChanged(script):
			causes = append(causes, graph.Cause{Path: path, Note: "the script " + script + " has changed"})
		}
	}
	return causes
}

func (u *updater) sameRelationship(a, b plan.Relationship) bool {
	return a.Target == b.Target && a.Types.Type() == b.Types.Type() && value.Equal(a.Properties, b.Properties) &&
		len(u.compareOperations(a.SourceOperations, b.SourceOperations))+len(u.compareOperations(a.TargetOperations, b.TargetOperations)) == 0
}
