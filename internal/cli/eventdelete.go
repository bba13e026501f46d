package cli

import (
	"context"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

func deleteEventsCommand(a *app) *cobra.Command {
	var from, to string
	var noLogs bool
	run := func(ctx context.Context, args []string) error {
		query := url.Values{"deployment_id": args}
		if from+to != "" {
			query.Set("_range", "timestamp,"+from+","+to)
		}
		if noLogs {
			query.Set("type", client.TypeEvent)
		}
		deleted, err := a.api.DeleteEvents(ctx, query)
		if err != nil {
			return err
		}
		return conclude(a, client.Truncated{Deleted: deleted}, "Deleted %s", plural(deleted, "event"))
	}
	command := a.online("delete DEPLOYMENT", "Delete a deployment's events, but for an execution that may go on",
		oneArgument, run)
	command.Flags().StringVar(&from, "from", "", "only those from this UTC `time` on, such as 2030-01-31 12:00")
	command.Flags().StringVar(&to, "to", "", "only those before this UTC `time`")
	command.Flags().BoolVar(&noLogs, "no-logs", false, "keep what operations have logged")
	return command
}
