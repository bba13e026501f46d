package manager

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/internal/store"
)

// DeleteExecutions removes those that a query finds, with their events, and
// counts them. What a deployment still works with stays.
func (a *Access) DeleteExecutions(ctx context.Context, q store.Query) (deleted int, err error) {
	const batch = 100 // which keeps running executions from waiting for the writer
	found, _, err := a.FindExecutions(ctx, q)
	if err != nil {
		return 0, err
	}
	for some := range slices.Chunk(found, batch) {
		var count int
		err := a.store.Update(ctx, func(tx *store.Tx) error {
			count = 0
			for _, listed := range some {
				e, err := optional(tx.Executions().Get(store.ExecutionID(listed.ID)))
				needs := store.Needs{Record: true}
				if e != nil {
					needs, err = tx.Executions().Needs(e)
				}
				if err != nil {
					return err
				}
				if !needs.Record {
					tx.Executions().Delete(e)
					count++
				}
			}
			return nil
		})
		if err != nil {
			return deleted, err
		}
		deleted += count
	}
	return deleted, nil
}
