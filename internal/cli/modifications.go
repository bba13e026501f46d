package cli

import (
	"context"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
)

func modificationsCommand(a *app) *cobra.Command {
	list := func(ctx context.Context, args []string) error {
		return listing[client.Modification]{
			noun: "modifications", fetch: (*client.Client).Modifications, columns: "id status modified_nodes created_at",
			row: func(m client.Modification) []string {
				return []string{m.ID, m.Status, value.Legible(map[string]any(m.Nodes)), m.CreatedAt.String()}
			},
		}.listOf(ctx, a, url.Values{"deployment_id": args})
	}
	return group("modifications", "Read how a deployment has been scaled",
		a.online("list DEPLOYMENT", "List a deployment's runs of scale", oneArgument, list),
		getter(a, "modification", (*client.Client).Modification))
}
