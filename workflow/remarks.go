package workflow

import (
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Remark adds an event about an instance to an execution, which need not be running here, or at all.
func Remark(tx *store.Tx, id store.ExecutionID, about plan.Instance, format string, args ...any) error {
	execution, err := tx.Executions().Get(id)
	if err != nil {
		return err
	}
	tx.Events().Append(execution, model.Event{
		Time: time.Now(), Type: model.NodeEvent, Operation: lifecycle.Remark, Instance: about.ID, Node: about.Node,
		Message: fmt.Sprintf(format, args...),
	})
	tx.Executions().PutProgress(execution)
	return nil
}
