package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// Delete removes the events of a deployment that match, or with nil all, and counts them. Those of an
// execution that runs, or can be resumed, stay.
func (s *Events) Delete(
	ctx context.Context, who auth.Principal, deployment string, match func(Event) bool,
) (deleted int, err error) {
	if err := who.Require(auth.Operate); err != nil {
		return 0, err
	}
	executions, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.Execution, error) {
		if _, err := readDeployment(v, who, deployment); err != nil {
			return nil, err
		}
		return history(v, who, deployment)
	})
	for i := 0; i < len(executions) && err == nil; i++ { // one by one, as running executions wait for the same writer
		var count int
		err = s.store.Update(ctx, func(tx *store.Tx) (err error) {
			count, err = deleteEvents(tx, executions[i].ID, match)
			return err
		})
		if err == nil {
			deleted += count
		}
	}
	return deleted, err
}

func deleteEvents(tx *store.Tx, id store.ExecutionID, match func(Event) bool) (deleted int, _ error) {
	e, err := optional(tx.Executions().Get(id))
	if e == nil || err != nil {
		return 0, err
	}
	if needs, err := tx.Executions().Needs(e); needs.Events || err != nil {
		return 0, err
	}
	var kept []model.Event
	if match != nil {
		err = tx.Events().Scan(id, 0, func(event model.Event) bool {
			if !match(showEvent(e, event)) {
				kept = append(kept, event)
			}
			return true
		})
	}
	if deleted = e.Events - len(kept); deleted > 0 {
		tx.Events().Replace(e, kept...)
	}
	return deleted, err
}
