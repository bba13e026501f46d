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

const (
	// heldAtOnce is how many deployments are confirmed or dropped at once. They share their commits.
	heldAtOnce = 128
	heldPage   = 1000
)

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

// holdEnder confirms or drops one deployment.
type holdEnder func(ctx context.Context, api *client.Client, id string) error

func heldCommand(a *app, name, done, summary string, end holdEnder) *cobra.Command {
	var all bool
	run := func(ctx context.Context, ids []string) (err error) {
		if all == (len(ids) > 0) {
			return usagef("give either ids or --all")
		}
		r := &holdRound{app: a, end: end, ended: []heldDeployment{}, tried: map[heldDeployment]bool{}}
		if all {
			err = r.endAll(ctx)
		} else {
			err = r.endNamed(ctx, ids)
		}
		if err := cmp.Or(ctx.Err(), errors.Join(append(r.failures, err)...)); err != nil {
			if len(r.ended) > 0 {
				a.tell("%s %s", done, plural(len(r.ended), "deployment"))
			}
			return err
		}
		return conclude(a, r.ended, "%s %s", done, plural(len(r.ended), "deployment"))
	}
	command := a.online(name+" ID...", summary, cobra.ArbitraryArgs, run)
	command.Flags().BoolVar(&all, "all", false, "all that are held: in the tenant of -t, or else in every tenant")
	return command
}

// holdRound is one run of "adopt confirm" or "adopt drop". It goes on past a deployment that fails.
type holdRound struct {
	*app
	end      holdEnder
	tried    map[heldDeployment]bool
	ended    []heldDeployment
	failures []error
}

func (r *holdRound) endEach(ctx context.Context, chosen []heldDeployment) {
	// A commit writes fewer pages if it is about one tenant.
	slices.SortStableFunc(chosen, func(a, b heldDeployment) int { return cmp.Compare(a.Tenant, b.Tenant) })
	var workers errgroup.Group
	workers.SetLimit(heldAtOnce)
	failures := make([]error, len(chosen))
	for i, d := range chosen {
		api := *r.api
		api.Tenant = d.Tenant
		workers.Go(func() error {
			failures[i] = r.end(ctx, &api, d.ID)
			return nil
		})
	}
	_ = workers.Wait() // each failure is kept
	for i, d := range chosen {
		r.tried[d] = true
		if failures[i] == nil {
			r.ended = append(r.ended, d)
		} else {
			r.failures = append(r.failures, fmt.Errorf("%s/%s: %w", d.Tenant, d.ID, failures[i]))
		}
	}
}

// endAll asks each time for the front of the list, which those that have ended leave. Paging through it all
// would take quadratic time. Those that failed stay at the front, and are skipped.
func (r *holdRound) endAll(ctx context.Context) error {
	for skipped := 0; ; {
		page, err := r.listHeld(ctx, url.Values{"_all_tenants": {strconv.FormatBool(r.tenant == "")}}, skipped)
		if err != nil || len(page) == 0 {
			return err
		}
		var fresh []heldDeployment
		for _, listed := range page {
			if d := (heldDeployment{listed.Tenant, listed.ID}); !r.tried[d] {
				fresh = append(fresh, d)
			} else if len(fresh) == 0 {
				skipped++
			}
		}
		r.endEach(ctx, fresh)
	}
}

// endNamed takes in the held deployments of their Components.
func (r *holdRound) endNamed(ctx context.Context, ids []string) error {
	var chosen []heldDeployment
	for ; len(ids) > 0; ids = ids[1:] {
		d, err := r.api.Deployment(ctx, ids[0])
		if err != nil {
			return err
		} else if slices.Contains(chosen, heldDeployment{d.Tenant, d.ID}) {
			continue
		}
		chosen = append(chosen, heldDeployment{d.Tenant, d.ID})
		owned, err := r.heldComponentsOf(ctx, d.ID)
		if err != nil {
			return err
		}
		ids = append(ids, owned...)
	}
	r.endEach(ctx, chosen)
	return nil
}

func (r *holdRound) heldComponentsOf(ctx context.Context, id string) (owned []string, _ error) {
	for offset := 0; ; offset += heldPage {
		children, err := r.listHeld(ctx, url.Values{"_label": {component.ParentLabel + ":" + id}}, offset)
		for _, child := range children {
			if slices.ContainsFunc(child.Labels, func(label client.Label) bool { return label.Key == component.OwnerLabel }) {
				owned = append(owned, child.ID)
			}
		}
		if len(children) < heldPage {
			return owned, err
		}
	}
}

// listHeld returns a page, in order of creation.
func (r *holdRound) listHeld(ctx context.Context, query url.Values, offset int) ([]client.Deployment, error) {
	query.Set("deployment_status", "held")
	query.Set("_size", strconv.Itoa(heldPage))
	query.Set("_offset", strconv.Itoa(offset))
	page, err := r.api.Deployments(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("list the held deployments: %w", err)
	}
	return page.Items, nil
}
