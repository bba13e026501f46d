package manager

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/workflow"
)

// StackOutput is one of a template's.
type StackOutput struct {
	Name, Description string
	Value             value.Box
	// Error says why it has no value, or is "".
	Error string
}

// Outputs lists those of a stack, by name. Their values may cost requests to the cloud.
// A reader is not shown the secrets in them, among which are the URLs that change a stack.
func (s *Stacks) Outputs(ctx context.Context, who auth.Principal, ref StackRef, valued bool) ([]StackOutput, error) {
	view, err := s.view(ctx, who, ref)
	if err != nil {
		_, err = s.deleted(ctx, who, ref, err)
		return nil, err
	}
	declared := view.Topology().Plan().Outputs
	if view.path != "" {
		source, err := s.compiler.recompile(ctx, who, view, view.path)
		if err != nil {
			return nil, err
		}
		declared = source.Outputs
	}

	var found workflow.Outputs
	if valued {
		found = view.Outputs(ctx, expressionsOf(declared))
		if !who.May(auth.Author) {
			found.Values = view.Redactor().ShowMap(found.Values)
		} else if found.Values, err = s.deployments.publish(ctx, who, found.Values); err != nil {
			return nil, err
		}
	}
	return mapSlice(slices.Sorted(maps.Keys(declared)), func(name string) StackOutput {
		output := StackOutput{Name: name, Description: declared[name].Description, Value: value.Box{V: found.Values[name]}}
		if valued {
			output.Error = cmp.Or(found.Errors[name], view.Redactor().Text(declared[name].Failure))
		}
		return output
	}), nil
}

// outputReader gives the outputs of nested stacks, which are the attributes of the resources that stand for them.
type outputReader struct {
	compiler *compiler
	who      auth.Principal
	view     *stackView
	// compiled spares the compiler all but the first of the stacks that it compiles together.
	compiled plan.Stacks
}

func (r *outputReader) read(ctx context.Context, path plan.NodeID) (_ value.Map, err error) {
	if _, known := r.compiled[path]; !known {
		if r.compiled, err = r.compiler.recompileAround(ctx, r.who, r.view, path); err != nil {
			return nil, err
		}
	}
	outputs := value.Map{}
	for name, output := range r.compiled[path].Outputs {
		evaluated, _ := r.view.Evaluate(ctx, value.Map{name: output.Value.V}) // one that has no value yet is null
		outputs[name] = r.view.Redactor().Show(evaluated[name])
	}
	return outputs, nil
}
