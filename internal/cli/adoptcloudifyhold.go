package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/manager/component"
)

// heldAtOnce is how many deployments are confirmed or dropped at once.
const heldAtOnce = 32

// heldDeployment names one that "adopt confirm" or "adopt drop" acts on.
type heldDeployment struct {
	Tenant string `json:"tenant_name"`
	ID     string `json:"id"`
}

func confirmCommand(a *app) *cobra.Command {
	confirm := func(ctx context.Context, api *client.Client, id string) error {
		confirmation, err := api.ConfirmDeployment(ctx, id)
		if err != nil || confirmation.Execution == nil {
			return err
		}
		ended, err := api.Follow(ctx, confirmation.Execution.ID, 1<<31-1, func(*client.Execution, []client.Event) {})
		if err != nil {
			return err
		}
		return withAdvice(ended, verdict(ended), "It is still held. Repeat the command to go on from there")
	}
	return heldCommand(a, "confirm", "Confirmed",
		"End the hold of deployments that Cloudify will not act on again; repeat it to continue", confirm)
}

func dropCommand(a *app) *cobra.Command {
	drop := func(ctx context.Context, api *client.Client, id string) error { return api.DropDeployment(ctx, id) }
	return heldCommand(a, "drop", "Dropped", "Forget held deployments, and leave them to Cloudify untouched", drop)
}

// heldCommand goes on past a deployment that fails.
func heldCommand(
	a *app, name, done, summary string, act func(ctx context.Context, api *client.Client, id string) error,
) *cobra.Command {
	var all bool
	run := func(ctx context.Context, ids []string) error {
		if all == (len(ids) > 0) {
			return usagef("give either ids or --all")
		}
		chosen, err := chooseHeld(ctx, a, ids)
		if err != nil {
			return err
		}
		var workers errgroup.Group
		workers.SetLimit(heldAtOnce)
		failures := make([]error, len(chosen))
		for i, d := range chosen {
			api := *a.api
			api.Tenant = d.Tenant
			workers.Go(func() error {
				failures[i] = act(ctx, &api, d.ID)
				return nil
			})
		}
		_ = workers.Wait() // each failure is kept
		if err := cmp.Or(ctx.Err(), errors.Join(failures...)); err != nil {
			return err
		}
		return conclude(a, chosen, "%s %s", done, plural(len(chosen), "deployment"))
	}
	command := a.online(name+" ID...", summary, cobra.ArbitraryArgs, run)
	command.Flags().BoolVar(&all, "all", false, "all that are held: in the tenant of -t, or else in every tenant")
	return command
}

// chooseHeld returns some deployments with their Components' held ones, or for no ids all that are held.
func chooseHeld(ctx context.Context, a *app, ids []string) ([]heldDeployment, error) {
	if len(ids) == 0 {
		held, err := listHeld(ctx, a, url.Values{"_all_tenants": {strconv.FormatBool(a.tenant == "")}})
		chosen := make([]heldDeployment, len(held))
		for i, d := range held {
			chosen[i] = heldDeployment{d.Tenant, d.ID}
		}
		return chosen, err
	}
	var chosen []heldDeployment
	for ; len(ids) > 0; ids = ids[1:] {
		d, err := a.api.Deployment(ctx, ids[0])
		if err != nil {
			return nil, err
		} else if slices.Contains(chosen, heldDeployment{d.Tenant, d.ID}) {
			continue
		}
		chosen = append(chosen, heldDeployment{d.Tenant, d.ID})
		children, err := listHeld(ctx, a, url.Values{"_label": {component.ParentLabel + ":" + d.ID}})
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			if slices.ContainsFunc(child.Labels, func(label client.Label) bool { return label.Key == component.OwnerLabel }) {
				ids = append(ids, child.ID)
			}
		}
	}
	return chosen, nil
}

func listHeld(ctx context.Context, a *app, query url.Values) (held []client.Deployment, _ error) {
	query.Set("deployment_status", "held")
	query.Set("_size", "1000")
	for {
		query.Set("_offset", strconv.Itoa(len(held)))
		page, err := a.api.Deployments(ctx, query)
		if err != nil {
			return nil, fmt.Errorf("list the held deployments: %w", err)
		} else if len(page.Items) == 0 {
			return held, nil
		}
		held = append(held, page.Items...)
	}
}
