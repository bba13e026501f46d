package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// Layout places a deployment's nodes on a plane.
func (a *Access) Layout(ctx context.Context, id string) (drawing.Layout, error) {
	d, err := a.open(ctx, id)
	if err != nil {
		return drawing.Layout{}, err
	}
	return drawing.LayOut(d.Topology()), nil
}

// Holdups tells why an execution's operations have not begun. One that can no
// longer go on has none.
func (a *Access) Holdups(ctx context.Context, id string) (drawing.Holdups, error) {
	journal, err := store.Read(ctx, a.store, func(v *store.View) ([]*graph.Entry, error) {
		execution, err := a.readExecution(v, id)
		if err != nil {
			return nil, err
		}
		return v.Executions().Journal(execution.ID)
	})
	return drawing.FindHoldups(journal), err
}
