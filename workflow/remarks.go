package workflow

import (
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Remark returns an event that tells of an instance, and of no change in it.
func Remark(about plan.Instance, format string, args ...any) model.Event {
	return model.Event{
		Time: time.Now(), Type: model.NodeEvent, Operation: lifecycle.Remark, Instance: about.ID, Node: about.Node,
		Message: fmt.Sprintf(format, args...),
	}
}

// AddEvents adds some to an execution, which need not be running here, or at all. A transaction may call it once.
func AddEvents(tx *store.Tx, id store.ExecutionID, events ...model.Event) error {
	execution, err := tx.Executions().Get(id)
	if err == nil {
		tx.Events().Append(execution, events...)
		tx.Executions().PutProgress(execution)
	}
	return err
}
