package cli

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
)

func deploymentsCommand(a *app) *cobra.Command {
	list := listing[client.Deployment]{
		noun: "deployments", sortBy: "created_at", fetch: (*client.Client).Deployments,
		filters: []filter{
			byBlueprint, {"_group_id", "group-id", "g"}, {"site_name", "site-name", ""},
			{"_dependencies_of", "dependencies-of", ""},
		},
		columns: "id display_name blueprint_id installation_status deployment_status condition created_at",
		row: func(d client.Deployment) []string {
			return []string{
				d.ID, d.DisplayName, d.Blueprint, d.InstallationStatus, d.DeploymentStatus, d.Condition, d.CreatedAt.String(),
			}
		},
	}.searching(a, (*client.Client).SearchDeployments)
	list.Flag("group-id").Usage = "keep the members of this `group`"
	list.Flag("dependencies-of").Usage = "keep those that the deployment with this `id` needs, however indirectly"
	return group("deployments", "Make deployments of blueprints, change them and read them",
		createDeploymentCommand(a), updateDeploymentCommand(a), rollbackCommand(a), historyCommand(a), getUpdateCommand(a),
		list, getter(a, "deployment", (*client.Client).Deployment),
		a.online("inputs ID", "Show a deployment's inputs", oneArgument, a.bind(showInputs)),
		a.online("outputs ID", "Show a deployment's outputs", oneArgument, a.bind(showOutputs)),
		a.online("capabilities ID", "Show a deployment's capabilities", oneArgument, a.bind(showCapabilities)),
		deploymentGroupsCommand(a), filtersCommand(a, client.FilteredDeployments), dependenciesCommand(a),
		setSiteCommand(a), schedulesCommand(a), policiesCommand(a), hooksCommand(a),
		deploymentSnapshotsCommand(a), exportCommand(a), abandonCommand(a),
		modificationsCommand(a), summaryCommand(a, "deployments", "blueprint_id or deployment_status"),
		labelsCommand(a, "deployment", (*client.Client).Deployment, (*client.Client).ChangeDeployment,
			func(d *client.Deployment) []client.Label { return d.Labels }),
		setOwnerCommand(a, "deployment", func(ctx context.Context, id, user string) (*client.Deployment, error) {
			return a.api.ChangeDeployment(ctx, id, client.DetailsChange{Creator: user})
		}),
		setVisibilityCommand(a, "deployment", func(ctx context.Context, id, visibility string) (any, error) {
			return a.api.ChangeDeployment(ctx, id, client.DetailsChange{Visibility: visibility})
		}),
		deleter(a, "deployment", "even if it is installed, and leave its resources", (*client.Client).DeleteDeployment))
}

// deploymentFlags are those that make a deployment.
type deploymentFlags struct {
	blueprint, deployment, visibility string
	inputs, labels                    []string
}

func (f *deploymentFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.blueprint, "blueprint-id", "b", "", "the blueprint's `id`")
	flags.StringVarP(&f.deployment, "deployment-id", "d", "", "the deployment's `id` (default: the blueprint's)")
	flags.StringArrayVarP(&f.inputs, "inputs", "i", nil, "inputs, as `K=V`, JSON or a YAML file")
	flags.StringSliceVar(&f.labels, "labels", nil, "the deployment's labels, as `KEY:VALUE`,...")
	registerVisibility(command, &f.visibility)
	flags.Bool("skip-plugins-validation", false, "has no effect, as the plugins are built in")
}

func (f *deploymentFlags) request() (client.NewDeployment, error) {
	inputs, badInputs := dsl.ParseArguments(f.inputs)
	labels, badLabels := readLabels(f.labels)
	request := client.NewDeployment{
		Blueprint: f.blueprint, Inputs: inputs.Values, TextInputs: inputs.Text, Visibility: f.visibility,
	}
	for _, label := range labels {
		request.Labels = append(request.Labels, map[string]string{label.Key: label.Value})
	}
	return request, cmp.Or(badInputs, badLabels)
}

func createDeploymentCommand(a *app) *cobra.Command {
	var flags deploymentFlags
	var environments environmentFlag
	var displayName, site string
	var generateID bool
	run := func(ctx context.Context, args []string) error {
		request, err := flags.request()
		if err != nil {
			return err
		}
		if request.Environments, err = environments.pack(ctx); err != nil {
			return err
		}
		request.DisplayName, request.Site = displayName, site
		id := cmp.Or(cmp.Or(args...), flags.deployment, flags.blueprint)
		if generateID {
			id += "-" + uuid.NewString()
		}
		deployment, err := createDeployment(ctx, a, id, request)
		if err != nil {
			return err
		}
		return conclude(a, deployment, "Created deployment %s", id)
	}
	command := a.online("create [ID]", "Make a deployment, and install nothing", cobra.MaximumNArgs(1), run)
	flags.register(command)
	environments.register(command)
	require(command, "blueprint-id")
	command.Flags().StringVarP(&displayName, "display-name", "n", "", "a `name` for people")
	command.Flags().StringVarP(&site, "site-name", "s", "", "the `site` that it is at")
	command.Flags().BoolVar(&generateID, "generate-id", false, "make the id unique with a random end")
	return command
}

func createDeployment(
	ctx context.Context, a *app, id string, request client.NewDeployment,
) (*client.Deployment, error) {
	deployment, err := a.api.CreateDeployment(ctx, id, request)
	if err != nil {
		return nil, err
	}
	for _, warning := range deployment.Warnings {
		a.warn("%s", warning)
	}
	return deployment, nil
}

func showInputs(ctx context.Context, a *app, args []string) error {
	deployment, err := a.api.Deployment(ctx, args[0])
	if err != nil {
		return err
	}
	return show(a, deployment.Inputs, nil)
}
