package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

// labelled is a kind of record that has labels.
type labelled struct {
	noun   string
	read   func(ctx context.Context, id string) ([]client.Label, error)
	change func(ctx context.Context, id string, change client.DetailsChange) ([]client.Label, error)
}

func labelsCommand[Record any](
	a *app, noun string, get func(*client.Client, context.Context, string) (*Record, error),
	change func(*client.Client, context.Context, string, client.DetailsChange) (*Record, error),
	labelsOf func(*Record) []client.Label,
) *cobra.Command {
	pick := func(record *Record, err error) ([]client.Label, error) {
		if err != nil {
			return nil, err
		}
		return labelsOf(record), nil
	}
	l := labelled{
		noun: noun,
		read: func(ctx context.Context, id string) ([]client.Label, error) { return pick(get(a.api, ctx, id)) },
		change: func(ctx context.Context, id string, c client.DetailsChange) ([]client.Label, error) {
			return pick(change(a.api, ctx, id, c))
		},
	}
	return group("labels", "Read and change the labels of a "+noun,
		a.online("list ID", "List a "+noun+"'s labels", oneArgument, a.bind(l.list)),
		a.online("add KEY:VALUE,... ID", "Give a "+noun+" more labels", cobra.ExactArgs(2), a.bind(l.add)),
		a.online("delete KEY[:VALUE],... ID", "Take labels from a "+noun+", or with no VALUE all of a key",
			cobra.ExactArgs(2), a.bind(l.remove)),
		a.online("keys [KEY]", "List the keys that any "+noun+" has, or the values of one", cobra.MaximumNArgs(1),
			a.bind(l.keys)))
}

func (l labelled) list(ctx context.Context, a *app, args []string) error {
	labels, err := l.read(ctx, args[0])
	if err != nil {
		return err
	}
	return listing[client.Label]{
		noun: "labels", columns: "key value", row: func(l client.Label) []string { return []string{l.Key, l.Value} },
	}.print(a, labels, len(labels))
}

func (l labelled) add(ctx context.Context, a *app, args []string) error {
	added, err := readLabels(strings.Split(args[0], ","))
	if err != nil {
		return err
	}
	labels, err := l.change(ctx, args[1], client.DetailsChange{AddLabels: added})
	if err != nil {
		return err
	}
	return conclude(a, labels, "The %s %s has %s", l.noun, args[1], plural(len(labels), "label"))
}

func (l labelled) remove(ctx context.Context, a *app, args []string) error {
	present, err := l.read(ctx, args[1])
	if err != nil {
		return err
	}
	var change client.DetailsChange
	for named := range strings.SplitSeq(args[0], ",") {
		key, text, hasValue := strings.Cut(named, ":")
		matching := slices.DeleteFunc(slices.Clone(present), func(label client.Label) bool {
			return !strings.EqualFold(label.Key, strings.TrimSpace(key)) || hasValue && label.Value != strings.TrimSpace(text)
		})
		if len(matching) == 0 {
			a.warn("the %s %s has no label %s", l.noun, args[1], named)
		}
		change.RemoveLabels = append(change.RemoveLabels, matching...)
	}
	labels, err := l.change(ctx, args[1], change)
	if err != nil {
		return err
	}
	return conclude(a, labels, "The %s %s has %s", l.noun, args[1], plural(len(labels), "label"))
}

func (l labelled) keys(ctx context.Context, a *app, args []string) (err error) {
	var page *client.List[string]
	column := "key"
	if len(args) == 0 {
		page, err = a.api.LabelKeys(ctx, l.noun+"s")
	} else {
		column = "value"
		page, err = a.api.LabelValues(ctx, l.noun+"s", args[0])
	}
	if err != nil {
		return err
	}
	return listing[string]{
		noun: column + "s", columns: column, row: func(text string) []string { return []string{text} },
	}.print(a, page.Items, page.Metadata.Pagination.Total)
}
