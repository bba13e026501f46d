package cloudify

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// taskRoutes show an execution's operations. An execution has one graph, which has its id.
type taskRoutes struct{ *manager.Manager }

func addTasks(r *router, m *manager.Manager) {
	routes := taskRoutes{m}
	routeList(r, auth.View, "/tasks_graphs", routes.graphs)
	routeList(r, auth.View, "/operations", routes.operations)
	route(r, auth.View, "GET /operations/{id}", http.StatusOK, routes.operation)
}

func executionAsked(c caller) (string, error) {
	id := cmp.Or(sole(c.query["execution_id"]), sole(c.query["graph_id"]))
	if id == "" {
		return "", fault.New(fault.Invalid, "give one execution_id")
	}
	return id, nil
}

func (m taskRoutes) graphs(ctx context.Context, c caller) ([]client.TasksGraph, error) {
	id, err := executionAsked(c)
	if err != nil {
		return nil, err
	}
	e, err := m.Executions.Get(ctx, c.principal, id)
	if err != nil {
		return nil, err
	}
	return []client.TasksGraph{{ID: id, Name: e.Workflow, Execution: id, CreatedAt: timeOf(e.CreatedAt)}}, nil
}

func (m taskRoutes) operations(ctx context.Context, c caller) ([]client.Operation, error) {
	c.query.Del("skip_internal") // what only orders operations, or sets a state, is no operation here
	id, err := executionAsked(c)
	if err != nil {
		return nil, err
	}
	all, err := m.Events.Operations(ctx, c.principal, id)
	return describeAll(all, describeOperation), err
}

func (m taskRoutes) operation(ctx context.Context, c caller, in *byID) (client.Operation, error) {
	execution, number, _ := strings.Cut(in.ID, ".")
	all, err := m.Events.Operations(ctx, c.principal, execution)
	for _, o := range all {
		if strconv.Itoa(o.Number) == number {
			return describeOperation(o), nil
		}
	}
	return client.Operation{}, cmp.Or(err, fmt.Errorf("operation %q %w", in.ID, store.ErrNotFound))
}

func describeOperation(o manager.Operation) client.Operation {
	return client.Operation{
		ID: fmt.Sprint(o.Execution, ".", o.Number), Execution: string(o.Execution), Graph: string(o.Execution),
		Name: o.Name, Type: "operation", State: string(o.State), Instance: string(o.Instance), Target: string(o.Target),
		Operation: o.Operation, Message: o.Message, Retries: o.Retries,
		StartedAt: timeOf(o.StartedAt), EndedAt: timeOf(o.EndedAt),
	}
}
