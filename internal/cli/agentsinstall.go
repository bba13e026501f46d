package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/workflow/model"
)

func installAgentsCommand(a *app) *cobra.Command {
	var flags runFlags
	var deployments []string
	install := func(ctx context.Context, deployment string) (*client.Execution, error) {
		request, err := flags.request(deployment, "install_new_agents")
		if err != nil {
			return nil, err
		}
		execution, err := continueRepeated(ctx, a, request)
		if err != nil {
			return nil, err
		} else if execution != nil {
			return follow(ctx, a, execution, execution.Events, flags.followFlags)
		}
		if execution, err = a.api.StartExecution(ctx, request); err != nil {
			return nil, err
		}
		return follow(ctx, a, execution, 0, flags.followFlags)
	}
	run := func(ctx context.Context, _ []string) (err error) {
		if len(deployments) == 0 {
			if deployments, err = deploymentsWithAgents(ctx, a); err != nil {
				return err
			} else if len(deployments) == 0 {
				a.tell("No deployment has an agent")
			}
		}
		executions, failures := []*client.Execution{}, []error{}
		for i := 0; i < len(deployments) && ctx.Err() == nil; i++ {
			execution, err := install(ctx, deployments[i])
			if execution != nil {
				executions = append(executions, execution)
			}
			if err != nil {
				failures = append(failures, fmt.Errorf("deployment %s: %w", deployments[i], err))
			}
		}
		if a.json {
			failures = append(failures, printJSON(a, executions))
		}
		return errors.Join(failures...)
	}
	command := a.online("install", "Give hosts this manager's agent, in place of an older one or of Cloudify's",
		cobra.NoArgs, run)
	command.Flags().StringArrayVarP(&deployments, "deployment-id", "d", nil,
		"a deployment's `id` (default: each of the tenant's that has an agent)")
	flags.register(a, command)
	return command
}

func deploymentsWithAgents(ctx context.Context, a *app) (deployments []string, err error) {
	query := url.Values{"state": {"started"}, "_size": {"1000"}}
	for offset := 0; ; {
		query.Set("_offset", strconv.Itoa(offset))
		page, err := a.api.NodeInstances(ctx, query)
		if err != nil || len(page.Items) == 0 {
			slices.Sort(deployments)
			return slices.Compact(deployments), err
		}
		for _, instance := range page.Items {
			if model.HasNamedAgent(instance.Runtime) {
				deployments = append(deployments, instance.Deployment)
			}
		}
		offset += len(page.Items)
	}
}
