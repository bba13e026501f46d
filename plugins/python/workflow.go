package python

import (
	"path"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	// StepsRoute takes the steps that a workflow asks for, and tells how earlier ones have ended.
	StepsRoute = "/cfy-go/steps"
	// StepHeader has the key of a workflow's request, which is the same when its function is run again.
	StepHeader = "Cfy-Go-Step"

	// runScript is the SDK's own function for a workflow that is a script.
	runScript = "script_runner.tasks.execute_workflow"
)

// InBlueprint tells whether a workflow's code is among its blueprint's files, so that it needs only the SDK.
func InBlueprint(declared plan.Plugin, function string) bool {
	return function == runScript || bundleOf(declared) != ""
}

// bundleOf returns the folder of a plugin that comes with its blueprint, or "".
func bundleOf(declared plan.Plugin) string {
	if declared.Source == "" || AtURL(declared) {
		return ""
	}
	return path.Join("plugins", declared.Source)
}

func (r *Runtime) resolveWorkflow(declared plan.Plugin, function string) plugins.Operation {
	if Packaged(declared) || InBlueprint(declared, function) {
		return r.Run
	}
	return nil
}

func (op *operation) isWorkflow() bool { return op.call.Self == nil }
