package workflow

import (
	"strings"

	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// maxSetbackSize keeps instances small. The execution's events have all of a reason.
const maxSetbackSize = 1 << 10

// noteSetback keeps on an instance why its operation has failed, until that succeeds.
func (r committer) noteSetback(change machine.Change) {
	task, record := change.Task, r.topology.Record(change.Task.Instance)
	if record == nil {
		return
	}
	setback := model.Setback{Execution: string(r.execution.ID), Operation: task.Operation}
	if task.Link != nil {
		setback.Target = task.Link.Target
	}
	old := record.Setback
	same := old != nil && old.Operation == setback.Operation && old.Target == setback.Target
	switch {
	case change.Notice == model.TaskSucceeded, change.Ignored:
		if !same {
			return
		}
		r.topology.SetSetback(record.ID, nil)
	case change.Notice == model.TaskFailed, change.Notice == model.TaskRescheduled:
		setback.Reason, setback.Retrying = r.redactor.Text(change.Detail), change.Notice == model.TaskRescheduled
		if len(setback.Reason) > maxSetbackSize {
			setback.Reason = strings.ToValidUTF8(setback.Reason[:maxSetbackSize], "") + " [cut]"
		}
		r.topology.SetSetback(record.ID, new(setback))
	case same && (!old.Retrying || old.Execution != setback.Execution): // it is tried again, after all
		setback.Reason, setback.Retrying = old.Reason, true
		r.topology.SetSetback(record.ID, new(setback))
	default:
		return
	}
	r.touch(record.ID)
}
