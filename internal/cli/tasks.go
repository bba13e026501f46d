package cli

import (
	"context"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

// listOf prints all that a listing has for one value of a field.
func (l listing[T]) listOf(ctx context.Context, a *app, query url.Values) error {
	query.Set("_get_all_results", "true")
	page, err := l.fetch(a.api, ctx, query)
	if err != nil {
		return err
	}
	return l.print(a, page.Items, page.Metadata.Pagination.Total)
}

func operationsCommand(a *app) *cobra.Command {
	var states []string
	list := a.online("list EXECUTION", "List an execution's operations, with how each stands", oneArgument,
		func(ctx context.Context, args []string) error {
			return listing[client.Operation]{
				noun: "operations", fetch: (*client.Client).Operations, columns: "id name state retries message",
				row: func(o client.Operation) []string {
					return []string{o.ID, o.Name, o.State, strconv.Itoa(o.Retries), clip(o.Message, 80)}
				},
			}.listOf(ctx, a, url.Values{"execution_id": args, "state": states})
		})
	list.Flags().StringSliceVar(&states, "state", nil,
		"keep those in this `state`: pending, started, rescheduled, succeeded or failed")
	return group("operations", "Read the operations of an execution",
		list, getter(a, "operation", (*client.Client).Operation))
}

func graphsCommand(a *app) *cobra.Command {
	return group("graphs", "Read the graph of an execution",
		a.online("list EXECUTION", "List an execution's one graph", oneArgument,
			func(ctx context.Context, args []string) error {
				return listing[client.TasksGraph]{
					noun: "graphs", fetch: (*client.Client).TasksGraphs, columns: "id name created_at",
					row: func(g client.TasksGraph) []string { return []string{g.ID, g.Name, g.CreatedAt.String()} },
				}.listOf(ctx, a, url.Values{"execution_id": args})
			}))
}
