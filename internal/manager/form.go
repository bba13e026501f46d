package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
)

// Form is what must be known of a blueprint to ask for its inputs.
type Form struct {
	Inputs map[string]plan.Parameter
	Groups []plan.InputGroup
	// TakesEnvironments holds for a template.
	TakesEnvironments bool
}

// Form reads a blueprint's files, as its record has only the inputs.
func (s *Blueprints) Form(ctx context.Context, who auth.Principal, id string) (Form, error) {
	_, parsed, err := s.compiler.parseStored(ctx, who, id, nil, pinOrder{})
	if err != nil {
		return Form{}, err
	}
	return Form{showParameters(parsed.Inputs), parsed.InputGroups, parsed.IsTemplate}, nil
}
