package tosca

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// The places at which a step may run, other than the host of the operation's own instance.
const (
	onTarget  = "target"
	onManager = "manager"
)

// step is one operation of the template.
type step struct {
	name, language, on string
	primary            artifact
	dependencies       []artifact
	timeout            time.Duration
	inputs             map[string]any
	// outputs has, for each, the keyword of the instance and the runtime property that keep it.
	outputs cloud.Object
	// attributes goes before the name of one of its node's or relationship's to give the runtime property.
	attributes string
}

func readStep(inputs cloud.Object) step {
	script := inputs.Object(scriptInput)
	s := step{
		name: script.Text("name"), language: script.Text("language"), on: script.Text("on"),
		primary: readArtifact(script), timeout: time.Duration(script.Number("timeout")) * time.Second,
		inputs: ownInputs(inputs), outputs: script.Object("outputs"), attributes: script.Text("attributes"),
	}
	for _, dependency := range script.Objects("dependencies") {
		s.dependencies = append(s.dependencies, readArtifact(dependency))
	}
	return s
}

// ownInputs returns those that are the template's or the user's.
func ownInputs(inputs map[string]any) map[string]any {
	own := value.CloneMap(inputs)
	maps.DeleteFunc(own, func(name string, _ any) bool { return strings.HasPrefix(name, "//") })
	return own
}

func stepsOf(call *plugins.Call) (steps []step) {
	inputs := cloud.Object(call.Inputs)
	if inputs[scriptInput] != nil {
		return []step{readStep(inputs)}
	}
	for _, given := range inputs.Objects(stepsInput) {
		s := readStep(given)
		maps.Copy(s.inputs, ownInputs(inputs))
		steps = append(steps, s)
	}
	return steps
}

// stepPart is what the memo has once one of the call's steps has succeeded.
func stepPart(index int) string { return fmt.Sprint("step ", index) }

// run performs the call's steps in turn.
func (j *job) run(ctx context.Context) error {
	steps := stepsOf(j.call)
	for i, s := range steps {
		part := stepPart(i)
		ran := j.call.Memo[part] != nil
		if err := j.once(ctx, part, func() error { return j.perform(ctx, s, j.hostFor(s)) }); err != nil {
			return err
		}
		// Inputs are evaluated at each invocation, and those that follow may read the outputs.
		if !ran && (len(s.outputs) > 0 || s.language == "ansible") && (i+1 < len(steps) || j.call.Inputs[undoInput] != nil) {
			return plugins.Wait(24*time.Hour, "the outputs of %s to be read", s.name)
		}
	}
	return nil
}

func (j *job) perform(ctx context.Context, s step, access cloud.Object) error {
	if s.on == onManager {
		access = nil
	}
	return j.onHost(ctx, s.name, access, s.on != onTarget && s.on != onManager, func(h host) error {
		if s.timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, s.timeout, errTimeout)
			defer cancel()
		}
		execute := j.runScript
		if s.language == "ansible" {
			execute = j.runPlaybook
		}
		outputs, err := execute(ctx, s, h)
		if err != nil && errors.Is(context.Cause(ctx), errTimeout) {
			return plugins.Fatalf("%s timed out after %v", s.primary.file, s.timeout)
		} else if err == nil {
			j.keep(s, outputs)
		}
		return err
	})
}

var errTimeout = errors.New("the timeout has passed")

// keep stores outputs where the step says. A playbook that is told nothing sets attributes by name, as in xOpera.
func (j *job) keep(s step, outputs map[string]any) {
	for name, output := range outputs {
		if len(s.outputs) == 0 && s.attributes+name != plan.ResourceID {
			j.call.Self.Runtime[s.attributes+name] = output
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.outputs)) {
		destination, holder := value.Strings(s.outputs[name]), j.call.Self
		if destination[0] == "TARGET" && j.call.Target != nil {
			holder = j.call.Target
		}
		if output, set := outputs[name]; set {
			holder.Runtime[destination[1]] = output
		} else {
			j.warn("%s has not set its output %s", s.primary.file, name)
		}
	}
}
