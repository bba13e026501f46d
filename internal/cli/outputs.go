package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// fetchOutputs fetches those of a deployment, and says if any is not current.
func fetchOutputs(ctx context.Context, a *app, id string) (*client.Outputs, error) {
	outputs, err := a.api.Outputs(ctx, id)
	if err == nil && outputs.Warning != "" {
		a.warn("%s", outputs.Warning)
	}
	return outputs, err
}

func showOutputs(ctx context.Context, a *app, args []string) error {
	outputs, err := a.api.Outputs(ctx, args[0])
	if err != nil {
		return err
	}
	if len(outputs.Stale) > 0 || outputs.Warning != "" && len(outputs.Errors) == 0 { // errors are told below
		a.warn("%s", outputs.Warning)
	}
	err = showPublished(ctx, a, args[0], outputs, outputs.Outputs, func(d *client.Deployment) declarations {
		return d.Outputs
	})
	return errors.Join(err, unevaluated(outputs.Errors))
}

func showCapabilities(ctx context.Context, a *app, args []string) error {
	found, err := a.api.Capabilities(ctx, args[0])
	if err != nil {
		return err
	}
	err = showPublished(ctx, a, args[0], found, found.Capabilities, func(d *client.Deployment) declarations {
		return d.Capabilities
	})
	return errors.Join(err, unevaluated(found.Errors))
}

type declarations = map[string]plan.Output

func showPublished(
	ctx context.Context, a *app, id string, reply any, values value.Map, declared func(*client.Deployment) declarations,
) error {
	if a.json {
		return printJSON(a, reply)
	}
	deployment, err := a.api.Deployment(ctx, id)
	if err == nil {
		a.printValues(values, declared(deployment))
	}
	return err
}

// unevaluated fails a command that has printed the other values, so that no script takes a null for the truth.
func unevaluated(reasons map[string]string) error {
	var all []error
	for _, name := range slices.Sorted(maps.Keys(reasons)) {
		all = append(all, fmt.Errorf("%q has no value: %s", name, reasons[name]))
	}
	return errors.Join(all...)
}
