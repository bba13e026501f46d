package cloudify

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const startUpdate = "POST /deployment-updates/{id}/update/initiate"

func addUpdates(r *router, m *manager.Manager) {
	updates := m.Updates
	start := func(ctx context.Context, who auth.Principal, id string, u manager.NewUpdate) (manager.Update, error) {
		u.Inputs.Values = tainted(ctx, u.Inputs.Values)
		return updates.Start(ctx, who, id, u)
	}
	routeChange(r, auth.Operate, startUpdate, http.StatusOK, newUpdateOf, start, describeUpdate)
	r.routeRaw(auth.Author, "POST /deployment-updates/{id}/update/upload", http.StatusOK,
		"Start an update from a form with params and blueprint_archive", receiveUpdate(r, m))
	routeGet(r, auth.View, "/deployment-updates/{id}", updates.Get, describeUpdate)
	routeList(r, auth.View, "/deployment-updates", func(ctx context.Context, c caller) ([]client.Update, error) {
		found, err := updates.List(ctx, c.principal, sole(c.query["deployment_id"]))
		return describeAll(found, describeUpdate), err
	})
	route(r, auth.View, "GET /deployments/{id}/revisions", http.StatusOK,
		func(ctx context.Context, c caller, in *byID) (client.List[client.Revision], error) {
			revisions, err := updates.Revisions(ctx, c.principal, in.ID)
			if err != nil {
				return client.List[client.Revision]{}, err
			}
			return selectPage(describeAll(revisions, describeRevision), c.query)
		})
}

// receiveUpdate is startUpdate for files that may be too large to hold.
func receiveUpdate(s *router, m *manager.Manager) http.HandlerFunc {
	return s.refusing(func(w http.ResponseWriter, r *http.Request) error {
		var params client.NewUpdate
		spool, err := receive(m, w, r, func(to io.Writer) error {
			form, err := r.MultipartReader()
			if err != nil {
				return err
			}
			return readForm(s.bodies, form, &params, to)
		})
		if err != nil {
			return err
		}
		defer spool.Close()
		params.Files = cmp.Or(params.Files, &client.Files{})
		params.Files.Content = spool.Content()
		request, err := newUpdateOf(params)
		if err != nil {
			return err
		}
		update, err := m.Updates.Start(r.Context(), callerOf(r.Context()).principal, r.PathValue("id"), request)
		if err == nil {
			writeJSON(w, http.StatusOK, describeUpdate(update))
		}
		return err
	})
}

func newUpdateOf(u client.NewUpdate) (manager.NewUpdate, error) {
	if u.Workflow != "" && u.Workflow != "update" {
		return manager.NewUpdate{}, fault.New(fault.Invalid,
			"workflow_id %q is not supported: an update runs the plan that its preview shows", u.Workflow)
	}
	request := manager.NewUpdate{
		Blueprint: u.Blueprint, Inputs: dsl.Inputs{Values: u.Inputs, Text: u.TextInputs}, Reset: u.ResetInputs,
		Environments: (*store.Environments)(u.Environments), Rollback: bool(u.Rollback), Revision: u.Revision,
		Preview: bool(u.Preview), Digest: u.Digest, Patience: manager.Patience(u.Patience),
		Options: planner.UpdateOptions{
			SkipInstall: bool(u.SkipInstall), SkipUninstall: bool(u.SkipUninstall), SkipReinstall: bool(u.SkipReinstall),
			SkipDrift: bool(u.SkipDrift), Install: bool(u.Install),
			ForceReinstall: bool(u.ForceReinstall), IgnoreFailure: bool(u.IgnoreFailure),
		},
	}
	for _, id := range u.Reinstall {
		request.Options.Reinstall = append(request.Options.Reinstall, plan.InstanceID(id))
	}
	if u.Files != nil {
		request.Files = new(uploadOf(u.Files.Upload))
		request.Files.Content = cmp.Or(u.Files.Content, archive.Bytes(u.Files.Archive))
	}
	return request, nil
}

func describeUpdate(u manager.Update) client.Update {
	return client.Update{
		ID: string(u.Execution), Execution: string(u.Execution), Deployment: u.Deployment, State: updateState(u.Status),
		OldBlueprint: u.OldBlueprint, NewBlueprint: u.NewBlueprint, OldInputs: u.OldInputs, NewInputs: u.NewInputs,
		Steps: describeSteps(u.Nodes), Returns: u.Returns, Digest: u.Digest, Origin: describeOrigin(u.Origin),
		Inputs: describeAll(u.InputChanges, describeCause), Graph: describeGraph(u.Graph), Warnings: u.Warnings,
	}
}

func describeSteps(nodes map[plan.NodeID]string) []client.UpdateStep {
	steps := []client.UpdateStep{}
	for _, node := range slices.Sorted(maps.Keys(nodes)) {
		entity := []string{"nodes", string(node)}
		steps = append(steps, client.UpdateStep{Action: nodes[node], EntityType: "node", Entity: entity})
	}
	return steps
}

func updateState(s store.Status) string {
	switch {
	case s == "":
		return "preview"
	case s == store.Terminated:
		return "successful"
	case s.Final():
		return "failed"
	}
	return "updating"
}

func describeRevision(r manager.Revision) client.Revision {
	return client.Revision{
		Number: r.Number, Blueprint: r.Blueprint, Inputs: r.Inputs,
		Execution: string(r.Execution), Status: client.Status(r.Status), Origin: describeOrigin(r.Origin),
		Environments: r.Environments, Expired: r.Expired, Returns: r.Returns,
		InputChanges: describeAll(r.InputChanges, describeCause), Steps: describeSteps(r.Nodes),
	}
}
