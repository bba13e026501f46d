package heat

import (
	"cmp"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
)

type output struct {
	Name        string     `json:"output_key"`
	Description string     `json:"description"`
	Value       *value.Box `json:"output_value,omitempty"`
	Error       string     `json:"output_error,omitempty"`
}

func describeOutput(o manager.StackOutput) output {
	return output{o.Name, cmp.Or(o.Description, "No description given"), &o.Value, o.Error}
}

func (s *server) listOutputs(r *request) (answer, error) {
	outputs, err := s.Stacks.Outputs(r.Context(), r.who, r.stack(), false)
	if err != nil {
		return answer{}, err
	}
	described := describeAll(outputs, describeOutput)
	for i := range described {
		described[i].Value = nil
	}
	return ok(map[string][]output{"outputs": described})
}

func (s *server) showOutput(r *request) (answer, error) {
	outputs, err := s.Stacks.Outputs(r.Context(), r.who, r.stack(), true)
	if err != nil {
		return answer{}, err
	}
	i := slices.IndexFunc(outputs, func(o manager.StackOutput) bool { return o.Name == r.PathValue("output") })
	if i < 0 {
		return answer{}, fault.New(fault.NotFound, "Specified output key %.200s not found.", r.PathValue("output"))
	}
	return ok(map[string]output{"output": describeOutput(outputs[i])})
}
