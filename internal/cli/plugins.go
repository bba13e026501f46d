package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/download"
)

func pluginsCommand(a *app) *cobra.Command {
	list := listing[client.Plugin]{
		noun: "plugins", sortBy: "uploaded_at", fetch: (*client.Client).Plugins,
		columns: "id package_name package_version supported_py_versions visibility allow_confined uploaded_at",
		row: func(p client.Plugin) []string {
			return []string{
				p.ID, p.Package, p.Version, strings.Join(p.Pythons, ","), p.Visibility,
				strconv.FormatBool(p.AllowConfined), p.UploadedAt.String(),
			}
		},
	}.command(a)
	list.Flags().Lookup("search").Usage = "keep those whose package's name holds this `text`"
	return group("plugins", "Upload and keep Cloudify's Python plugins",
		a.founding(uploadPluginCommand(a)),
		list,
		getter(a, "plugin", (*client.Client).Plugin),
		downloadPluginCommand(a),
		updatePluginsCommand(a),
		allowPluginCommand(a, "allow", "Let confined tenants run a plugin on the manager", true),
		allowPluginCommand(a, "disallow", "Keep confined tenants from running a plugin on the manager", false),
		setOwnerCommand(a, "plugin", func(ctx context.Context, id, user string) (*client.Plugin, error) {
			return a.api.ChangePlugin(ctx, id, client.PluginChange{Creator: user})
		}),
		setVisibilityCommand(a, "plugin", func(ctx context.Context, id, visibility string) (any, error) {
			return a.api.ChangePlugin(ctx, id, client.PluginChange{Visibility: visibility})
		}),
		deleter(a, "plugin", "", func(c *client.Client, ctx context.Context, id string, _ bool) error {
			return c.DeletePlugin(ctx, id)
		}))
}

func uploadPluginCommand(a *app) *cobra.Command {
	var upload client.PluginUpload
	var typeFiles []string
	run := func(ctx context.Context, args []string) (err error) {
		if upload.Content, err = packPlugin(ctx, args[0], typeFiles); err != nil {
			return err
		}
		p, err := a.api.UploadPlugin(ctx, upload)
		if err != nil {
			return err
		}
		return conclude(a, p, "Uploaded %s %s as plugin %s", p.Package, p.Version, p.ID)
	}
	command := a.online("upload WAGON", "Upload a wagon with its plugin.yaml, or a zip archive of both", oneArgument, run)
	flags := command.Flags()
	flags.StringArrayVarP(&typeFiles, "yaml-path", "y", nil,
		"the plugin's plugin.yaml, as a `file` or a URL; repeat it for plugin_1_4.yaml and the like")
	flags.StringVar(&upload.Title, "title", "", "the plugin's `title` (default: its package's name)")
	flags.BoolVar(&upload.AllowConfined, "allow-confined", false, "let confined tenants run it on the manager")
	registerVisibility(command, &upload.Visibility)
	return command
}

// packPlugin makes one archive of files or URLs, which lasts as long as the process.
func packPlugin(ctx context.Context, wagon string, typeFiles []string) (*io.SectionReader, error) {
	if len(typeFiles) == 0 {
		return openPluginFile(ctx, wagon)
	}
	files := archive.Tree{}
	for i, location := range append([]string{wagon}, typeFiles...) {
		content, err := openPluginFile(ctx, location)
		if err != nil {
			return nil, err
		}
		name := filepath.Base(location)
		if parsed, err := url.Parse(location); err == nil && download.IsURL(location) {
			name = path.Base(parsed.Path)
		}
		if ext := path.Ext(name); i > 0 && ext != ".yaml" && ext != ".yml" {
			name += ".yaml"
		}
		if files.Has(name) {
			return nil, usagef("two of the files are named %s", name)
		}
		files.Add(name, content)
	}
	zipped, err := files.Zipped("", "")
	if err != nil {
		return nil, err
	}
	return zipped.Content(), nil
}

func openPluginFile(ctx context.Context, location string) (*io.SectionReader, error) {
	if info, err := os.Stat(location); err == nil && (info.IsDir() || info.Size() > archive.MaxSize) {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", location, archive.MaxSize>>20)
	}
	return source{location: location}.archive(ctx)
}

func downloadPluginCommand(a *app) *cobra.Command {
	var output string
	run := func(ctx context.Context, args []string) error {
		p, err := a.api.Plugin(ctx, args[0])
		if err != nil {
			return err
		}
		return saveDownload(a, cmp.Or(output, filepath.Base(p.ArchiveName)), func(to io.Writer) error {
			wagon, err := a.api.OpenWagon(ctx, p.ID)
			if err != nil {
				return err
			}
			defer wagon.Close()
			_, err = io.Copy(to, wagon)
			return err
		})
	}
	command := a.online("download ID", "Save a plugin's wagon", oneArgument, run)
	command.Flags().StringVarP(&output, "output-path", "o", "", "the `file` to make (default: the wagon's own name)")
	return command
}

func allowPluginCommand(a *app, verb, summary string, allow bool) *cobra.Command {
	return a.online(verb+" ID", summary, oneArgument, func(ctx context.Context, args []string) error {
		p, err := a.api.ChangePlugin(ctx, args[0], client.PluginChange{AllowConfined: new(client.Flag(allow))})
		if err != nil {
			return err
		}
		return conclude(a, p, "%s %s is %sed for confined tenants", p.Package, p.Version, verb)
	})
}
