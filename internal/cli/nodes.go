package cli

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

func nodesCommand(a *app) *cobra.Command {
	list := listing[client.Node]{
		noun: "nodes", sortBy: "deployment_id", filters: []filter{byDeployment}, fetch: (*client.Client).Nodes,
		columns: "id deployment_id type host_id actual_number_of_instances",
		row: func(n client.Node) []string {
			return []string{string(n.ID), n.Deployment, n.Type, string(n.HostID), strconv.Itoa(n.Actual)}
		},
	}
	runGet := func(ctx context.Context, deployment string, args []string) error {
		page, err := a.api.Nodes(ctx, url.Values{"deployment_id": {deployment}, "id": args})
		if err != nil {
			return err
		}
		if len(page.Items) == 0 {
			return fmt.Errorf("node %q not found in deployment %q", args[0], deployment)
		}
		return show(a, page.Items[0], nil)
	}
	get := a.within("get ID", "Show one node", oneArgument, runGet)
	return group("nodes", "Read deployments' nodes", list.command(a), get,
		summaryCommand(a, "nodes", "deployment_id or type"))
}

func workflowsCommand(a *app) *cobra.Command {
	table := listing[client.Workflow]{
		noun: "workflows", columns: "name is_available parameters", row: func(w client.Workflow) []string {
			return []string{
				w.Name, strconv.FormatBool(w.Available), clip(strings.Join(slices.Sorted(maps.Keys(w.Parameters)), ", "), 80),
			}
		},
	}
	runList := func(ctx context.Context, id string, _ []string) error {
		deployment, err := a.api.Deployment(ctx, id)
		if err != nil {
			return err
		}
		return table.print(a, append([]client.Workflow{}, deployment.Workflows...), len(deployment.Workflows))
	}
	list := a.within("list", "List a deployment's workflows", cobra.NoArgs, runList)
	runGet := func(ctx context.Context, id string, args []string) error {
		deployment, err := a.api.Deployment(ctx, id)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(deployment.Workflows, func(w client.Workflow) bool { return w.Name == args[0] })
		if i < 0 {
			return fmt.Errorf("workflow %q not found in deployment %q", args[0], id)
		}
		return show(a, deployment.Workflows[i], nil)
	}
	get := a.within("get NAME", "Show a workflow's parameters", oneArgument, runGet)
	return group("workflows", "Read deployments' workflows", list, get)
}

func nodeInstancesCommand(a *app) *cobra.Command {
	list := listing[client.NodeInstance]{
		noun:    "node instances",
		sortBy:  "node_id",
		filters: []filter{byDeployment, {"node_id", "node-name", "n"}},
		fetch:   (*client.Client).NodeInstances,
		columns: "id deployment_id node_id host_id state trouble",
		row: func(i client.NodeInstance) []string {
			return []string{string(i.ID), i.Deployment, string(i.NodeID), string(i.HostID), i.State, troubleOf(i)}
		},
	}
	return group("node-instances", "Read and correct node instances",
		list.command(a),

		summaryCommand(a, "node_instances", "state or node_id"),
		getter(a, "node instance", (*client.Client).NodeInstance),
		editRuntimeCommand(a, "update-runtime ID", "Set runtime properties", readParameters,
			func(parent map[string]any, key string, v any) { parent[key] = v }),
		editRuntimeCommand(a, "delete-runtime ID", "Remove runtime properties", readKeys,
			func(parent map[string]any, key string, _ any) { delete(parent, key) }))
}

// troubleOf is the gravest thing that is wrong with an instance. Its own record has the reason.
func troubleOf(i client.NodeInstance) string {
	switch {
	case i.Setback != nil:
		return i.Setback.State
	case lifecycle.State(i.State).Absent():
		return ""
	case i.Broken != "":
		return "broken"
	case len(i.Drift) > 0:
		return "drifted"
	}
	return ""
}

func readKeys(arguments []string) (value.Map, error) {
	keys := value.Map{}
	for key := range strings.SplitSeq(strings.Join(arguments, ";"), ";") {
		keys[strings.TrimSpace(key)] = nil
	}
	return keys, nil
}

func editRuntimeCommand(
	a *app, use, summary string, read func([]string) (value.Map, error),
	edit func(parent map[string]any, key string, v any),
) *cobra.Command {
	var arguments []string
	command := a.online(use, summary, oneArgument, func(ctx context.Context, args []string) error {
		changes, err := read(arguments)
		if err != nil {
			return err
		}
		instance, err := changeRuntime(ctx, a, args[0], func(runtime value.Map) error {
			for _, dotted := range slices.Sorted(maps.Keys(changes)) {
				parent, key, err := descend(runtime, dotted)
				if err != nil {
					return err
				}
				edit(parent, key, changes[dotted])
			}
			return nil
		})
		return show(a, instance, err)
	})
	command.Flags().StringArrayVarP(&arguments, "properties", "p", nil,
		"the `properties`; dots in a key lead into mappings")
	require(command, "properties")
	return command
}

// changeRuntime reads again after each conflict, which means that another writer has got through.
func changeRuntime(ctx context.Context, a *app, id string, edit func(value.Map) error) (*client.NodeInstance, error) {
	for {
		instance, err := a.api.NodeInstance(ctx, id)
		if err != nil {
			return instance, err
		}
		update := client.InstanceUpdate{Version: instance.Version, Runtime: value.CloneMap(instance.Runtime)}
		if err := edit(update.Runtime); err != nil {
			return instance, err
		}
		if instance, err = a.api.UpdateNodeInstance(ctx, id, update); !client.Conflict.Is(err) {
			return instance, err
		}
	}
}

// descend returns the mapping that holds a dotted key's last part, and makes those on the way.
func descend(parent map[string]any, dotted string) (map[string]any, string, error) {
	key, rest, nested := strings.Cut(dotted, ".")
	if !nested {
		return parent, key, nil
	}
	if parent[key] == nil {
		parent[key] = map[string]any{}
	}
	inner, isMapping := parent[key].(map[string]any)
	if !isMapping {
		return nil, "", fmt.Errorf("the runtime property %q is not a mapping", key)
	}
	return descend(inner, rest)
}
