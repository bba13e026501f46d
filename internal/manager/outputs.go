package manager

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Outputs holds the present values of a deployment's outputs or capabilities.
type Outputs struct {
	Deployment string
	Values     value.Map
	// Stale names those that have their last known values, as the cloud could not be asked.
	Stale []string
	// Errors says, by name, why each is null that cannot be worked out.
	Errors map[string]string
	// Warning says both for people, or is "".
	Warning string
}

// Outputs evaluates a deployment's outputs. They are what the blueprint chose
// to publish, so secrets in them are shown, but for those that the principal
// could not read from the secret store.
func (s *Deployments) Outputs(ctx context.Context, who auth.Principal, id string) (Outputs, error) {
	return s.evaluate(ctx, who, id, func(p *plan.Plan) map[string]plan.Output { return p.Outputs })
}

// Capabilities evaluates a deployment's capabilities, as Outputs does.
func (s *Deployments) Capabilities(ctx context.Context, who auth.Principal, id string) (Outputs, error) {
	return s.evaluate(ctx, who, id, func(p *plan.Plan) map[string]plan.Output { return p.Capabilities })
}

// section picks the outputs or the capabilities.
type section func(*plan.Plan) map[string]plan.Output

func (s *Deployments) evaluate(ctx context.Context, who auth.Principal, id string, of section) (Outputs, error) {
	d, err := s.open(ctx, who, id)
	if err != nil {
		return Outputs{}, err
	}
	found := d.Outputs(ctx, expressionsOf(of(d.Topology().Plan())))
	values, err := s.publish(ctx, who, found.Values)
	if err != nil {
		return Outputs{}, err
	}
	warning := warningOf(found)
	if warning == "" && len(values) > 0 && isUninstalled(d.Record()) {
		warning = "the deployment has been uninstalled, so what these values name is gone"
	}
	return Outputs{id, values, found.Stale, found.Errors, warning}, nil
}

// isUninstalled tells that instances have been deleted and none is left. They keep their runtime properties.
func isUninstalled(d *store.Deployment) bool {
	live, known := d.LiveInstances()
	return known && live == 0 && d.Size.States[lifecycle.Deleted] > 0
}

func warningOf(found workflow.Outputs) string {
	var warnings []string
	if len(found.Stale) > 0 {
		const warning = "the cloud could not be asked, so these outputs have their last known values: %s (%s)"
		warnings = append(warnings, fmt.Sprintf(warning, abridge(found.Stale), found.Cause))
	}
	for _, name := range slices.Sorted(maps.Keys(found.Errors)) {
		warnings = append(warnings, fmt.Sprintf("%q has no value: %s", name, found.Errors[name]))
	}
	return strings.Join(warnings, "; ")
}

func expressionsOf(outputs map[string]plan.Output) value.Map {
	expressions := make(value.Map, len(outputs))
	for name, output := range outputs {
		expressions[name] = output.Value.V
	}
	return expressions
}
