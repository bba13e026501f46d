package cli

import (
	"context"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/datadir"
)

// completionPatience is how long a shell is kept waiting.
const completionPatience = 2 * time.Second

// offerCompletions lets a shell complete the ids of what the manager has.
func offerCompletions(a *app, root *cobra.Command) {
	deployments := completer(a, (*client.Client).Deployments, func(d client.Deployment) string { return d.ID })
	blueprints := completer(a, (*client.Client).Blueprints, func(b client.Blueprint) string { return b.ID })
	tenants := completer(a, (*client.Client).Tenants, func(t client.Tenant) string { return t.Name })
	users := completer(a, (*client.Client).Users, func(u client.User) string { return u.Name })
	byGroup := map[string]cobra.CompletionFunc{
		"cfy-go":      deployments,
		"deployments": deployments,
		"blueprints":  blueprints,
		"tenants":     tenants,
		"users":       users,
		"profiles":    completeProfiles,
		"executions":  completer(a, (*client.Client).Executions, func(e client.Execution) string { return e.ID }),
		"plugins":     completePlugins(a),
		"secrets":     completer(a, (*client.Client).Secrets, func(s client.Secret) string { return s.Key }),
		"tokens":      completer(a, (*client.Client).Tokens, func(t client.Token) string { return t.ID }),
	}
	byFlag := map[string]cobra.CompletionFunc{"deployment-id": deployments, "blueprint-id": blueprints}
	cobra.CheckErr(root.RegisterFlagCompletionFunc("tenant-name", tenants))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("manager", completeProfiles))
	var walk func(parent *cobra.Command)
	walk = func(parent *cobra.Command) {
		for _, command := range parent.Commands() {
			switch verb, argument, _ := strings.Cut(command.Use, " "); {
			case argument == "BLUEPRINT":
				command.ValidArgsFunction = blueprints
			case argument == "USER":
				command.ValidArgsFunction = users
			case verb != "create" && slices.Contains([]string{"ID", "KEY", "NAME", "URL|NAME"}, argument):
				command.ValidArgsFunction = byGroup[parent.Name()]
			}
			for flag, complete := range byFlag {
				if command.Flags().Lookup(flag) != nil {
					cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
				}
			}
			walk(command)
		}
	}
	walk(root)
}

func completer[T any](
	a *app, list func(*client.Client, context.Context, url.Values) (*client.List[T], error), nameOf func(T) string,
) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionPatience)
		defer cancel()
		if !a.hasManager() || a.connect(ctx) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if page, err := list(a.api, ctx, url.Values{"_search": {typed}}); err == nil {
			for _, item := range page.Items {
				if name := nameOf(item); strings.HasPrefix(name, typed) {
					names = append(names, name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// completePlugins asks for all, as a search would look in the names of packages.
func completePlugins(a *app) cobra.CompletionFunc {
	all := func(c *client.Client, ctx context.Context, _ url.Values) (*client.List[client.Plugin], error) {
		return c.Plugins(ctx, nil)
	}
	return completer(a, all, func(p client.Plugin) string { return p.ID })
}

// hasManager keeps a press of the tab key from making a data folder.
func (c *connection) hasManager() bool {
	if remote, _ := c.remote(); remote != nil {
		return true
	}
	config, err := c.managerConfig(slog.LevelWarn)
	if err == nil {
		_, err = os.Stat(config.Dir.Path(datadir.KeyFile))
	}
	return err == nil || c.keyFile != ""
}

func completeProfiles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	all, err := readProfiles()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return append(slices.Sorted(maps.Keys(all.ByName)), localProfile), cobra.ShellCompDirectiveNoFileComp
}
