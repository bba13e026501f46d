package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/datadir"
)

func blueprintsCommand(a *app) *cobra.Command {
	list := listing[client.Blueprint]{
		noun:    "blueprints",
		sortBy:  "created_at",
		fetch:   (*client.Client).Blueprints,
		columns: "id description main_file_name created_at",
		row: func(b client.Blueprint) []string {
			return []string{b.ID, clip(b.Description, 50), b.MainFile, b.CreatedAt.String()}
		},
	}
	return group("blueprints", "Check, upload and keep blueprints",
		a.founding(uploadBlueprintCommand(a)),
		validateCommand(a),
		compileCommand(a),
		graphCommand(a),
		list.searching(a, (*client.Client).SearchBlueprints), filtersCommand(a, client.FilteredBlueprints),
		getter(a, "blueprint", (*client.Client).Blueprint),
		labelsCommand(a, "blueprint", (*client.Client).Blueprint, (*client.Client).ChangeBlueprint,
			func(b *client.Blueprint) []client.Label { return b.Labels }),
		setOwnerCommand(a, "blueprint", func(ctx context.Context, id, user string) (*client.Blueprint, error) {
			return a.api.ChangeBlueprint(ctx, id, client.DetailsChange{Creator: user})
		}),
		setVisibilityCommand(a, "blueprint", func(ctx context.Context, id, visibility string) (any, error) {
			return a.api.ChangeBlueprint(ctx, id, client.DetailsChange{Visibility: visibility})
		}),
		setIconCommand(a),
		summaryCommand(a, "blueprints", "visibility or created_by"),
		blueprintInputsCommand(a),
		downloadBlueprintCommand(a),
		deleter(a, "blueprint", "even if other blueprints import it", (*client.Client).DeleteBlueprint))
}

func getter[T any](a *app, noun string, get func(*client.Client, context.Context, string) (*T, error)) *cobra.Command {
	return a.online("get ID", "Show one "+noun, oneArgument, func(ctx context.Context, args []string) error {
		record, err := get(a.api, ctx, args[0])
		return show(a, record, err)
	})
}

// deleter has a --force flag if forced says what that does.
func deleter(
	a *app, noun, forced string, remove func(*client.Client, context.Context, string, bool) error,
) *cobra.Command {
	var force bool
	command := a.online("delete ID", "Delete a "+noun, oneArgument, func(ctx context.Context, args []string) error {
		if err := remove(a.api, ctx, args[0], force); err != nil {
			return err
		}
		return conclude(a, map[string]string{"id": args[0]}, "Deleted %s %s", noun, args[0])
	})
	if forced != "" {
		command.Flags().BoolVarP(&force, "force", "f", false, "delete it "+forced)
	}
	return command
}

// readLabels reads KEY:VALUE pairs.
func readLabels(pairs []string) (labels []client.Label, err error) {
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, ":")
		key, text = strings.Trim(key, " "), strings.Trim(text, " ")
		if !ok || key == "" || strings.ContainsFunc(pair, diag.IsInvisible) {
			return nil, usagef("the label %q is not KEY:VALUE", pair)
		}
		labels = append(labels, client.Label{Key: key, Value: text})
	}
	return labels, nil
}

func uploadBlueprintCommand(a *app) *cobra.Command {
	var flags sourceFlags
	var id, visibility string
	var labels []string
	run := func(ctx context.Context, args []string) error {
		s, err := flags.locate(ctx, args[0])
		if err != nil {
			return err
		}
		upload, err := a.pack(ctx, s)
		if err != nil {
			return err
		}
		if upload.Labels, err = readLabels(labels); err != nil {
			return err
		}
		upload.Visibility = visibility
		blueprint, err := a.api.UploadBlueprint(ctx, cmp.Or(id, s.defaultID()), upload)
		if err != nil {
			return err
		}
		a.noteWarnings(blueprint, args[0])
		return conclude(a, blueprint, "Uploaded blueprint %s", blueprint.ID)
	}
	command := a.online("upload PATH", "Upload a main file's folder, a folder, an archive or a URL", oneArgument, run)
	flags.register(command)
	registerVisibility(command, &visibility)
	command.Flags().StringVarP(&id, "blueprint-id", "b", "", "the blueprint's `id` (default: from its folder's name)")
	command.Flags().StringSliceVar(&labels, "labels", nil, "labels, as `KEY:VALUE`,...")
	command.Flags().Bool("validate", true, "an upload is always validated")
	return command
}

func (c *console) noteWarnings(blueprint *client.Blueprint, location string) {
	if c.verbosity > 0 {
		c.printDiagnostics(blueprint.Warnings)
	} else if len(blueprint.Warnings) > 0 && !c.quiet {
		c.warn("\"cfy-go blueprints validate\" has %s about %s", plural(len(blueprint.Warnings), "warning"), location)
	}
}

func blueprintInputsCommand(a *app) *cobra.Command {
	return a.online("inputs ID", "List a blueprint's inputs", oneArgument, func(ctx context.Context, args []string) error {
		blueprint, err := a.api.Blueprint(ctx, args[0])
		if err != nil {
			return err
		}
		if a.json {
			return printJSON(a, blueprint.Plan.Inputs)
		}
		rows := [][]string{{"name", "type", "default", "description"}}
		for _, name := range slices.Sorted(maps.Keys(blueprint.Plan.Inputs)) {
			input, fallback := blueprint.Plan.Inputs[name], "-"
			if input.Default != nil {
				fallback = value.Legible(input.Default.V)
			}
			rows = append(rows, []string{name, input.Type, clip(fallback, 40), clip(input.Description, 60)})
		}
		printTable(a.Out, rows)
		return nil
	})
}

func downloadBlueprintCommand(a *app) *cobra.Command {
	var output string
	run := func(ctx context.Context, args []string) error {
		return saveDownload(a, cmp.Or(output, args[0]+".zip"), func(to io.Writer) error {
			return a.saveBlueprint(ctx, args[0], to)
		})
	}
	command := a.online("download ID", "Save a blueprint as a zip archive", oneArgument, run)
	command.Flags().StringVarP(&output, "output-path", "o", "", "the `file` to make (default ID.zip)")
	return command
}

func saveDownload(a *app, name string, download func(io.Writer) error) error {
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s exists, and a download replaces no file", name)
	}
	if err := datadir.CreateFile(name, download); err != nil {
		return err
	}
	return conclude(a, map[string]string{"path": name}, "Saved %s", name)
}
