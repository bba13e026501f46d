package cli

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

// listing is a "list" command.
type listing[T any] struct {
	noun    string
	sortBy  string
	filters []filter
	fetch   func(*client.Client, context.Context, url.Values) (*client.List[T], error)
	// row gives one cell for each of columns.
	columns string
	row     func(T) []string
}

// filter is a flag that keeps the items whose field has its value.
type filter struct{ field, flag, shorthand string }

var (
	byDeployment = filter{"deployment_id", "deployment-id", "d"}
	byBlueprint  = filter{"blueprint_id", "blueprint-id", "b"}
)

func (l listing[T]) command(a *app) *cobra.Command {
	var search string
	var descending, allTenants bool
	var offset, size uint
	wanted := make([]string, len(l.filters))
	command := a.online("list", "List "+l.noun, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		query := url.Values{
			"_sort": {l.sortBy}, "_search": {search}, "_offset": {fmt.Sprint(offset)}, "_get_all_results": {"true"},
		}
		if descending {
			query.Set("_sort", "-"+l.sortBy)
		}
		if allTenants {
			query.Set("_all_tenants", "true")
			l.showTenant()
		}
		if size > 0 {
			query.Set("_size", fmt.Sprint(size))
		}
		for i, f := range l.filters {
			if wanted[i] != "" {
				query.Set(f.field, wanted[i])
			}
		}
		page, err := l.fetch(a.api, ctx, query)
		if err != nil {
			return err
		}
		if len(page.Items) == 0 && !allTenants {
			warnOfAbsent(ctx, a, query)
		}
		return l.print(a, page.Items, page.Metadata.Pagination.Total)
	})
	flags := command.Flags()
	flags.StringVar(&l.sortBy, "sort-by", l.sortBy, "the `field` to sort by")
	flags.BoolVar(&descending, "descending", false, "sort from the highest down")
	flags.StringVar(&search, "search", "", "keep those whose id holds this `text`")
	flags.UintVarP(&offset, "pagination-offset", "o", 0, "skip this many")
	flags.UintVarP(&size, "pagination-size", "s", 0, "show at most this many")
	flags.BoolVarP(&allTenants, "all-tenants", "a", false, "list those of each tenant that you may enter")
	for i, f := range l.filters {
		flags.StringVarP(&wanted[i], f.flag, f.shorthand, "", "keep those with this "+f.field)
	}
	return command
}

// warnOfAbsent tells a mistyped id from one that has nothing to list.
func warnOfAbsent(ctx context.Context, a *app, query url.Values) {
	if id := query.Get(byDeployment.field); id != "" {
		if _, err := a.api.Deployment(ctx, id); client.NotFound.Is(err) {
			a.warn("%v", err)
		}
	}
	if id := query.Get(byBlueprint.field); id != "" {
		if _, err := a.api.Blueprint(ctx, id); client.NotFound.Is(err) {
			a.warn("%v", err)
		}
	}
}

// showTenant adds a column for the items that have a tenant.
func (l *listing[T]) showTenant() {
	if _, has := reflect.TypeFor[T]().FieldByName("Tenant"); has && !strings.Contains(l.columns, "tenant_name") {
		row := l.row
		l.columns += " tenant_name"
		l.row = func(item T) []string { return append(row(item), reflect.ValueOf(item).FieldByName("Tenant").String()) }
	}
}

func (l listing[T]) print(a *app, items []T, total int) error {
	if a.json {
		return printJSON(a, items)
	}
	rows := [][]string{strings.Fields(l.columns)}
	for _, item := range items {
		rows = append(rows, l.row(item))
	}
	printTable(a.Out, rows)
	_, err := fmt.Fprintf(a.Out, "Showing %d of %d %s\n", len(items), total, l.noun)
	return err
}

// printTable boxes rows as cfy does, the first of them as the heading.
func printTable(out io.Writer, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = inert(strings.Join(strings.Fields(row[i]), " "))
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	rule := "+"
	for _, width := range widths {
		rule += strings.Repeat("-", width+2) + "+"
	}
	var table strings.Builder
	for number, row := range rows {
		if number < 2 {
			table.WriteString(rule + "\n")
		}
		for i, cell := range row {
			fmt.Fprintf(&table, "| %-*s ", widths[i], cell)
		}
		table.WriteString("|\n")
	}
	fmt.Fprintln(out, table.String()+rule)
}

// clip cuts a text that would make a table or a line too wide.
func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:max(width-1, 0)]) + "…"
	}
	return text
}
