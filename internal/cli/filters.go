package cli

import (
	"context"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	rules "github.com/cfy-go/cfy-go/internal/filter"
)

// ruleFlags are those that spell a filter out.
type ruleFlags struct{ labels, attributes []string }

func (f *ruleFlags) register(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.labels, "labels-rule", nil,
		"a `rule` on a label, such as env=prod, env!=[dev,test] or \"owner is null\"")
	command.Flags().StringArrayVar(&f.attributes, "attrs-rule", nil,
		"a `rule` on an attribute, such as site_name=paris or \"id starts-with web\"")
}

func (f *ruleFlags) read() (all []client.FilterRule, _ error) {
	for i, texts := range [][]string{f.labels, f.attributes} {
		for _, text := range texts {
			rule, err := rules.Parse([]string{rules.Label, rules.Attribute}[i], text)
			if err != nil {
				return nil, usageError{err}
			}
			all = append(all, client.FilterRule(rule))
		}
	}
	return all, nil
}

// searching returns the command of a listing that also takes rules and a stored filter.
func (l listing[T]) searching(
	a *app, search func(*client.Client, context.Context, url.Values, []client.FilterRule) (*client.List[T], error),
) *cobra.Command {
	var flags ruleFlags
	plain := l.fetch
	l.filters = append(l.filters, filter{"_filter_id", "filter-id", ""})
	l.fetch = func(c *client.Client, ctx context.Context, query url.Values) (*client.List[T], error) {
		given, err := flags.read()
		if err != nil {
			return nil, err
		} else if given == nil {
			return plain(c, ctx, query)
		}
		return search(c, ctx, query, given)
	}
	command := l.command(a)
	flags.register(command)
	command.Flag("filter-id").Usage = "keep those that the stored filter with this `id` keeps"
	return command
}

func filtersCommand(a *app, of client.Filtered) *cobra.Command {
	list := listing[client.Filter]{
		noun: "filters", sortBy: "id", columns: "id rules visibility created_by",
		fetch: func(c *client.Client, ctx context.Context, query url.Values) (*client.List[client.Filter], error) {
			return c.Filters(ctx, of, query)
		},
		row: func(f client.Filter) []string {
			texts := make([]string, len(f.Rules))
			for i, rule := range f.Rules {
				texts[i] = rules.Rule(rule).String()
			}
			return []string{f.ID, strings.Join(texts, " and "), f.Visibility, f.CreatedBy}
		},
	}
	get := func(c *client.Client, ctx context.Context, id string) (*client.Filter, error) {
		return c.Filter(ctx, of, id)
	}
	remove := func(c *client.Client, ctx context.Context, id string, _ bool) error {
		return c.DeleteFilter(ctx, of, id)
	}
	return group("filters", "Keep rules that select "+string(of)+" under a name",
		putFilterCommand(a, of, "create ID", "Store a filter", (*client.Client).CreateFilter),
		putFilterCommand(a, of, "update ID", "Replace a filter's rules, or widen it", (*client.Client).ChangeFilter),
		list.command(a), getter(a, "filter", get), deleter(a, "filter", "", remove))
}

func putFilterCommand(
	a *app, of client.Filtered, use, summary string,
	put func(*client.Client, context.Context, client.Filtered, string, client.FilterChange) (*client.Filter, error),
) *cobra.Command {
	var flags ruleFlags
	var change client.FilterChange
	command := a.online(use, summary, oneArgument, func(ctx context.Context, args []string) (err error) {
		if change.Rules, err = flags.read(); err != nil {
			return err
		}
		stored, err := put(a.api, ctx, of, args[0], change)
		if err != nil {
			return err
		}
		return conclude(a, stored, "Stored filter %s", stored.ID)
	})
	flags.register(command)
	registerVisibility(command, &change.Visibility)
	return command
}
