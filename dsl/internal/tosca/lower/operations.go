package lower

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

const (
	ownPlugin = "tosca"

	lifecycle     = "cloudify.interfaces.lifecycle."
	linkLifecycle = "cloudify.interfaces.relationship_lifecycle."
)

// What plugins/tosca reads beside a node's own properties and an operation's own inputs. Its comment explains them.
const (
	placeProperty      = "//place"
	hostProperty       = "//host"
	attributesProperty = "//attributes"
	mountsProperty     = "//mounts"
	flavorProperty     = "//flavor"
	needsProperty      = "//needs"
	readsProperty      = "//reads"

	scriptInput    = "//script"
	filesInput     = "//files"
	artifactsInput = "//artifacts"
	stepsInput     = "//steps"
	undoInput      = "//undo"
)

// scripts maps the operations of nodes and relationships.
type scripts struct{ *lowering }

func (l *lowering) scripts() scripts { return scripts{l} }

func own(function string, inputs value.Map, declared *service.Operation) plan.Operation {
	operation := plan.Operation{
		Plugin: ownPlugin, Function: ownPlugin + "." + function, Executor: plan.OnManager, Inputs: inputs,
	}
	if declared != nil {
		operation.Pos = declared.Pos
	}
	return operation
}

func (l scripts) mapOperations(n *node) {
	operations := plan.Operations{}
	steps := map[string]value.Map{}
	for _, operation := range n.Operations {
		inputs := l.step(operation, n.siteOf(operation))
		operations[operation.FullName()] = own("run", inputs, &operation)
		if operation.Role == service.Standard {
			steps[operation.Name] = inputs
		}
	}
	create := value.Map{}
	maps.Copy(create, steps["create"])
	if artifacts := l.deployed(n, create); artifacts != nil {
		create[artifactsInput] = artifacts
	}
	l.mapRelationships(n)
	mapTo := func(name, function string, inputs value.Map) {
		operations[lifecycle+name] = own(function, inputs, n.operation(function))
	}
	mapTo("create", "create", create)
	mapTo("update", "update", nil)
	mapTo("delete", "delete", steps["delete"])
	if steps["configure"] != nil {
		mapTo("configure", "configure", steps["configure"])
	}
	if steps["start"] != nil || steps["stop"] != nil || n.related || l.read[attribute{n, "state"}] {
		mapTo("start", "start", steps["start"])
		mapTo("stop", "stop", steps["stop"])
		mapTo("preupdate", "stop", steps["stop"])
	}
	n.planned.Operations = operations
	l.describe(n)
}

// describe adds the properties that say where a node is, and what it publishes.
func (l scripts) describe(n *node) {
	properties, m := n.planned.Properties, n.machine
	if m != nil && m.access != nil && m.scripted {
		properties[hostProperty] = m.access
	}
	if m != nil && m.server != nil && m.scripted {
		properties[flavorProperty] = published(m.choice, "flavor_id")
	}
	for name, capability := range n.Capabilities {
		property := service.CapabilityAttribute(name, "ip_address")
		if m == nil || !capability.Types.Is(endpointType) || !l.read[attribute{n, property}] || n.published[property] != nil {
			continue
		}
		if n.published[property] = m.private; isPublic(capability) {
			n.published[property] = m.public
		}
	}
	if len(n.published) > 0 {
		properties[attributesProperty] = n.published
	}
	if languages := l.runOnManager(n); languages != nil {
		properties[needsProperty] = value.List(languages)
	}
	if reads := l.hiddenReads(n); len(reads) > 0 {
		properties[readsProperty] = reads
	}
}

// runOnManager returns the languages in which a node and its relationships run something on the manager's machine.
func (l scripts) runOnManager(n *node) (languages []string) {
	note := func(operation service.Operation, where site, owner *node) {
		language := languageOf(operation.Primary)
		if operation.Role != service.Other && (where == onManager || language == ansible || owner.machine.access == nil) {
			languages = append(languages, language)
		}
	}
	for _, operation := range n.Operations {
		note(operation, n.siteOf(operation), n)
	}
	for _, r := range n.Relationships {
		for _, operation := range r.Operations {
			if where := siteBetween(n, l.byID[r.Target], operation); where == onTarget {
				note(operation, where, l.byID[r.Target])
			} else {
				note(operation, where, n)
			}
		}
	}
	slices.Sort(languages)
	return slices.Compact(languages)
}

// hiddenReads returns the attributes of other nodes that operations read where an update compares no values: beside
// the node's own attributes, and in relationships. They are by the operation that they would have run again.
func (l scripts) hiddenReads(n *node) map[string]any {
	reads, written := map[string]any{}, map[string]bool{}
	add := func(phase string, inputs value.Map, target *node) {
		eachRead(inputs, func(call *value.Call, of, name string) {
			source := l.byID[plan.NodeID(of)]
			if of == service.Target && (target.group == "" || target.group == n.group) {
				source = target
			}
			if source != nil && source != n && !written[name] {
				if reads[phase] == nil {
					reads[phase] = map[string]any{}
				}
				args := []any{string(source.ID), name, nil}
				reads[phase].(map[string]any)[string(source.ID)+"."+name] = &value.Call{Name: call.Name, Args: args}
			}
		})
	}
	for _, r := range n.Relationships {
		for _, operation := range r.Operations {
			for _, destination := range operation.Outputs {
				written[destination.Property] = true
			}
		}
	}
	for _, phase := range []string{"create", "configure", "start"} {
		if operation := n.operation(phase); operation != nil && readsSelf(operation.Inputs) {
			add(phase, operation.Inputs, n)
		}
	}
	for _, r := range n.Relationships {
		for _, operation := range r.Operations {
			if operation.Role == service.Configure {
				add("relationships", operation.Inputs, l.byID[r.Target])
			}
		}
	}
	return reads
}

func readsSelf(v any) (found bool) {
	eachRead(v, func(_ *value.Call, of, _ string) { found = found || of == service.Self })
	return found
}

// phases lists, in order, the operations of the Configure interface that each of a plan's runs.
var phases = map[string][]string{
	"preconfigure":  {"pre_configure_source", "pre_configure_target"},
	"postconfigure": {"post_configure_source", "post_configure_target"},
	"establish":     {"add_target", "add_source", "target_changed"},
	"unlink":        {"remove_target", "remove_source"},
}

// mapRelationships gives the operations of all the relationships with one target to the last of them, as two
// instances have only that one for certain.
func (l scripts) mapRelationships(n *node) {
	byTarget := map[plan.NodeID][]service.Operation{}
	for _, r := range n.Relationships {
		byTarget[r.Target] = append(byTarget[r.Target], r.Operations...)
	}
	for i, r := range slices.Backward(n.planned.Relationships) {
		if declared := byTarget[r.Target]; len(declared) > 0 {
			n.planned.Relationships[i].SourceOperations = l.linkOperations(n, l.byID[r.Target], declared)
			delete(byTarget, r.Target)
		}
	}
}

func (l scripts) linkOperations(source, target *node, declared []service.Operation) plan.Operations {
	byFullName, configuring := map[string][]any{}, map[string][]any{}
	for _, operation := range declared {
		step := map[string]any(l.step(operation, siteBetween(source, target, operation)))
		byFullName[operation.FullName()] = append(byFullName[operation.FullName()], step)
		if operation.Role == service.Configure {
			configuring[operation.Name] = append(configuring[operation.Name], step)
		}
	}
	operations, byPhase := plan.Operations{}, map[string][]any{}
	for name, steps := range byFullName {
		operations[name] = own("run", value.Map{stepsInput: steps}, &declared[0])
	}
	for phase, names := range phases {
		for _, name := range names {
			byPhase[phase] = append(byPhase[phase], configuring[name]...)
		}
		if byPhase[phase] != nil {
			operations[linkLifecycle+phase] = own("run", value.Map{stepsInput: byPhase[phase]}, &declared[0])
		}
	}
	if undo := byPhase["unlink"]; undo != nil {
		steps := append([]any{}, byPhase["establish"]...)
		operations[linkLifecycle+"establish"] = own("establish", value.Map{stepsInput: steps, undoInput: undo}, &declared[0])
		operations[linkLifecycle+"unlink"] = own("unlink", value.Map{stepsInput: undo}, &declared[0])
	}
	return operations
}

// step returns the inputs of an operation, with what says how it is run.
func (l scripts) step(operation service.Operation, where site) value.Map {
	inputs := value.Map{}
	maps.Copy(inputs, operation.Inputs)
	language := languageOf(operation.Primary)
	if language == "" {
		l.obstacle(operation.Primary.Pos, "cfy-go cannot run %s, %s", operation.Primary.File, describeType(operation.Primary)).
			Hint = "it runs shell scripts, Python scripts and Ansible playbooks"
	}
	script := l.file(operation.Primary, inputs)
	script["name"], script["language"], script["on"] = operation.FullName(), language, string(where)
	var dependencies []any
	for _, dependency := range operation.Dependencies {
		dependencies = append(dependencies, l.file(dependency, inputs))
	}
	if dependencies != nil {
		script["dependencies"] = dependencies
	}
	if operation.Timeout > 0 {
		script["timeout"] = operation.Timeout
	}
	outputs := map[string]any{}
	for name, destination := range operation.Outputs {
		outputs[name] = []any{destination.Of, destination.Property}
	}
	if len(outputs) > 0 {
		script["outputs"] = outputs
	}
	for _, name := range filesNamedIn(map[string]any(operation.Inputs)) {
		l.noteDigest(name, inputs)
	}
	inputs[scriptInput] = script
	return inputs
}
