package cli

import (
	"context"

	"github.com/cfy-go/cfy-go/client"
)

// outputs fetches those of a deployment, and says if any is not current.
func (a *app) outputs(ctx context.Context, id string) (*client.Outputs, error) {
	outputs, err := a.api.Outputs(ctx, id)
	if err == nil && outputs.Warning != "" {
		a.warn("%s", outputs.Warning)
	}
	return outputs, err
}
