package cloudify

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// modifyingWorkflow is the one whose runs are a deployment's modifications, each under its execution's id.
const modifyingWorkflow = "scale"

func addModifications(r *router, executions *manager.Executions) {
	routeList(r, auth.View, "/deployment-modifications",
		func(ctx context.Context, c caller) ([]client.Modification, error) {
			q := store.Where(c.principal.Tenant, "workflow_id", modifyingWorkflow)
			if ids := c.query["deployment_id"]; ids != nil {
				q.Where = append(q.Where, store.Filter{Field: "deployment_id", Values: ids})
			}
			runs, _, err := executions.Find(ctx, []auth.Principal{c.principal}, q)
			runs = slices.DeleteFunc(runs, func(e manager.Execution) bool { return !modifies(e) })
			return describeAll(runs, describeModification), err
		})
	route(r, auth.View, "GET /deployment-modifications/{id}", http.StatusOK,
		func(ctx context.Context, c caller, in *byID) (client.Modification, error) {
			e, err := executions.Get(ctx, c.principal, in.ID)
			if err == nil && !modifies(e) {
				err = fmt.Errorf("modification %q %w", in.ID, store.ErrNotFound)
			}
			return describeModification(e), err
		})
}

func modifies(e manager.Execution) bool {
	return e.Workflow == modifyingWorkflow && !e.Preview && !e.StartedAt.IsZero()
}

func describeModification(e manager.Execution) client.Modification {
	m := client.Modification{
		ID: string(e.ID), Execution: string(e.ID), Workflow: e.Workflow, Deployment: e.Deployment, Blueprint: e.Blueprint,
		Status: "started", Origin: describeOrigin(e.Origin), Availability: string(e.Visibility),
		Nodes: value.Map{value.Text(e.Parameters["scalable_entity_name"]): map[string]any{"delta": e.Parameters["delta"]}},
	}
	if e.Status == store.Terminated {
		m.Status, m.EndedAt = "finished", timeOf(e.EndedAt)
	} else if e.Undone {
		m.Status, m.EndedAt = "rolledback", timeOf(e.EndedAt)
	}
	return m
}
