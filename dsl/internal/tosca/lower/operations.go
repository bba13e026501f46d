package lower

import (
	"maps"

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
	phasesProperty     = "//phases"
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
		declared := n.operation(function)
		operations[lifecycle+name] = own(function, inputs, declared)
		if declared != nil && function != "stop" { // which would also unlink the node
			operations[declared.FullName()] = operations[lifecycle+name]
		}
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

// step returns the inputs of an operation, with what says how it is run.
func (l scripts) step(operation service.Operation, where site) value.Map {
	inputs := value.Map{}
	maps.Copy(inputs, operation.Inputs)
	language := languageOf(operation.Primary)
	if language == "" {
		primary := operation.Primary
		l.obstacle(primary.Pos, "cfy-go cannot run %s, %s", primary.File, describeType(primary)).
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
