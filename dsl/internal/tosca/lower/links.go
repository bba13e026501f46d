package lower

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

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
	byTarget := map[plan.NodeID][]linkOperation{}
	for _, r := range n.Relationships {
		for _, operation := range r.Operations {
			byTarget[r.Target] = append(byTarget[r.Target], linkOperation{operation, r.Requirement})
		}
	}
	for i, r := range slices.Backward(n.planned.Relationships) {
		if declared := byTarget[r.Target]; len(declared) > 0 {
			n.planned.Relationships[i].SourceOperations = l.linkOperations(n, l.byID[r.Target], declared)
			delete(byTarget, r.Target)
		}
	}
}

type linkOperation struct {
	service.Operation
	requirement string
}

func (l scripts) linkOperations(source, target *node, declared []linkOperation) plan.Operations {
	byFullName, configuring := map[string][]any{}, map[string][]any{}
	for _, operation := range declared {
		step := map[string]any(l.step(operation.Operation, siteBetween(source, target, operation.Operation)))
		step[scriptInput].(map[string]any)["attributes"] = service.RelationshipAttribute(operation.requirement, "")
		byFullName[operation.FullName()] = append(byFullName[operation.FullName()], step)
		if operation.Role == service.Configure {
			configuring[operation.Name] = append(configuring[operation.Name], step)
		}
	}
	operations, byPhase, first := plan.Operations{}, map[string][]any{}, &declared[0].Operation
	for name, steps := range byFullName {
		operations[name] = own("run", value.Map{stepsInput: steps}, first)
	}
	for phase, names := range phases {
		for _, name := range names {
			byPhase[phase] = append(byPhase[phase], configuring[name]...)
		}
		if byPhase[phase] != nil {
			operations[linkLifecycle+phase] = own("run", value.Map{stepsInput: byPhase[phase]}, first)
		}
	}
	if undo := byPhase["unlink"]; undo != nil {
		steps := append([]any{}, byPhase["establish"]...)
		operations[linkLifecycle+"establish"] = own("establish", value.Map{stepsInput: steps, undoInput: undo}, first)
		operations[linkLifecycle+"unlink"] = own("unlink", value.Map{stepsInput: undo}, first)
	}
	return operations
}
