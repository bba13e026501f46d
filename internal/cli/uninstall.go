package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// removal is one run of the uninstall command.
type removal struct {
	*app
	run                runFlags
	workflow           string
	recursive, preview bool
	// builtIn passes over a workflow of the same name that the blueprint brings.
	builtIn bool
}

func uninstallCommand(a *app) *cobra.Command {
	r := &removal{app: a}
	run := func(ctx context.Context, args []string) error {
		if r.preview {
			return r.showVictims(ctx, args[0])
		}
		if err := r.remove(ctx, args); err != nil {
			return err
		}
		return conclude(a, map[string]string{"deployment_id": args[0]}, "Uninstalled deployment %s", args[0])
	}
	command := a.online("uninstall ID", "Uninstall a deployment and delete it; repeat it to continue", oneArgument, run)
	r.run.register(a, command)
	command.Flags().StringVarP(&r.workflow, "workflow-id", "w", "uninstall", "the `workflow` to run")
	command.Flags().BoolVar(&r.recursive, "recursive", false,
		"first uninstall the deployments labelled "+component.ParentLabel+":ID")
	command.Flags().BoolVar(&r.preview, "preview", false, "print what would be removed, and change nothing")
	registerDigest(command, &r.run.digest)
	command.MarkFlagsMutuallyExclusive("digest", "recursive") // a preview does not list the children
	return command
}

func (r *removal) showVictims(ctx context.Context, id string) error {
	request, err := r.run.request(id, r.workflow)
	if err != nil {
		return err
	}
	request.DryRun = true
	execution, err := r.api.StartExecution(ctx, request)
	if err != nil {
		return err
	}
	return conclude(r.app, execution, "%sNothing was changed.%s",
		describeChanges(execution.Graph.Changes), describeDigest(execution.Digest))
}

// remove acts on the last of lineage, which holds it and its parents.
func (r *removal) remove(ctx context.Context, lineage []string) error {
	id := lineage[len(lineage)-1]
	deployment, err := r.api.Deployment(ctx, id)
	if gone, ok := errors.AsType[*client.Error](err); ok && gone.Deleted {
		return nil
	} else if err != nil {
		return err
	}
	if r.recursive {
		if err := r.removeChildren(ctx, lineage); err != nil {
			return err
		}
	}
	if err := r.runWorkflow(ctx, deployment); err != nil {
		return err
	}
	if err := r.api.DeleteDeployment(ctx, id, false); err != nil {
		if !r.run.force || !client.DependentExists.Is(err) {
			return err
		}
		if err := r.deleteDespiteConsumers(ctx, id); err != nil {
			return err
		}
	}
	// A blueprint that others use stays, and so does one that the user may not delete.
	err = r.api.DeleteBlueprint(ctx, deployment.Blueprint, false)
	if client.DependentExists.Is(err) || client.BlueprintInUse.Is(err) || client.NotFound.Is(err) ||
		client.Forbidden.Is(err) {
		return nil
	}
	return err
}

func (r *removal) runWorkflow(ctx context.Context, deployment *client.Deployment) error {
	request, err := r.run.request(deployment.ID, r.workflowOf(deployment))
	if err != nil {
		return err
	}
	execution, err := startOrContinue(ctx, r.app, deployment, request)
	if client.UnavailableWorkflow.Is(err) {
		return nil // nothing is installed, or else the deletion is refused
	} else if err != nil {
		return err
	}
	ended, err := follow(ctx, r.app, execution, execution.Events, r.run.followFlags)
	return withAdvice(ended, err, "The deployment is kept. Repeat the command to go on from there")
}

func (r *removal) workflowOf(deployment *client.Deployment) string {
	if !r.builtIn {
		return r.workflow
	}
	return planner.NameOf(declaredBy(deployment), r.workflow)
}

// declaredBy returns a plan that has only the names and the functions of a deployment's workflows.
func declaredBy(deployment *client.Deployment) *plan.Plan {
	declared := &plan.Plan{Workflows: map[string]plan.Workflow{}}
	for _, workflow := range deployment.Workflows {
		declared.Workflows[workflow.Name] = plan.Workflow{Function: workflow.Operation}
	}
	return declared
}

// deleteDespiteConsumers never forgets an instance that a filter left installed.
func (r *removal) deleteDespiteConsumers(ctx context.Context, id string) error {
	page, err := r.api.NodeInstances(ctx, url.Values{"deployment_id": {id}, "_get_all_results": {"true"}})
	if err != nil {
		return err
	}
	for _, instance := range page.Items {
		if instance.State != "deleted" && instance.State != "uninitialized" {
			return fmt.Errorf("deployment %q is kept, as its instance %s is %s", id, instance.ID, instance.State)
		}
	}
	return r.api.DeleteDeployment(ctx, id, true)
}

func (r *removal) removeChildren(ctx context.Context, lineage []string) error {
	children, err := r.api.Deployments(ctx, url.Values{
		"_label": {component.ParentLabel + ":" + lineage[len(lineage)-1]}, "_get_all_results": {"true"},
	})
	if err != nil {
		return err
	}
	for _, child := range children.Items {
		goesWithItsNode := slices.ContainsFunc(child.Labels, func(label client.Label) bool {
			return label.Key == component.OwnerLabel
		})
		if !goesWithItsNode && !slices.Contains(lineage, child.ID) {
			if err := r.remove(ctx, append(lineage, child.ID)); err != nil {
				return err
			}
		}
	}
	return nil
}
