package cli

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// summaryCommand counts what the API knows by a noun. Fields are examples for the help.
func summaryCommand(a *app, noun, fields string) *cobra.Command {
	var allTenants bool
	run := func(ctx context.Context, args []string) error {
		page, err := a.api.Summary(ctx, noun, url.Values{
			"_target_field": args[:1], "_sub_field": args[1:],
			"_all_tenants": {strconv.FormatBool(allTenants)}, "_get_all_results": {"true"},
		})
		if err != nil {
			return err
		} else if a.json {
			return printJSON(a, page.Items)
		}
		rows := [][]string{append(args, noun)}
		for _, item := range page.Items {
			rows = append(rows, summaryRows(item, noun, args)...)
		}
		printTable(a.Out, rows)
		return nil
	}
	command := a.online("summary FIELD [FIELD]",
		"Count "+strings.ReplaceAll(noun, "_", " ")+" by a field, such as "+fields, cobra.RangeArgs(1, 2), run)
	command.Flags().BoolVarP(&allTenants, "all-tenants", "a", false, "count those of each tenant that you may enter")
	return command
}

func summaryRows(item map[string]any, noun string, fields []string) (rows [][]string) {
	name := value.Text(item[fields[0]])
	if len(fields) == 1 {
		return [][]string{{name, value.Text(item[noun])}}
	}
	within, _ := item["by "+fields[1]].([]any)
	for _, inner := range within {
		counted, _ := inner.(map[string]any)
		rows = append(rows, append([]string{name}, summaryRows(counted, noun, fields[1:])[0]...))
	}
	return rows
}
