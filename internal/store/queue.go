package store

import (
	"time"

	"github.com/cfy-go/cfy-go/workflow/model"
)

// queues has the executions that wait, by deployment, turn and id. They are not in
// the deployment's record, as each commit of a running execution reads that.
var queues = table[struct{}]{"queues", "queued execution"}

// Enqueue has an execution wait for d. The caller stores both.
func (tx *Tx) Enqueue(d *Deployment, id ExecutionID) {
	d.Enqueued++
	queues.put(tx, d.prefix()+join(ordinal(d.Enqueued), string(id)), struct{}{})
}

// scanQueue visits those that wait, in turn, until visit returns false.
func (v *View) scanQueue(k DeploymentKey, visit func(key string, id ExecutionID) bool) error {
	return v.reader.Scan(queues.name, k.prefix(), "", func(key string, _ []byte) (bool, error) {
		return visit(key, ExecutionID(lastPart(key))), nil
	})
}

// Queue returns the executions that wait for a deployment, in turn.
func (v *View) Queue(k DeploymentKey) (ids []ExecutionID, err error) {
	err = v.scanQueue(k, func(_ string, id ExecutionID) bool {
		ids = append(ids, id)
		return true
	})
	return ids, err
}

// Withdraw takes an execution out of its deployment's queue.
func (tx *Tx) Withdraw(e *Execution) {
	tx.fail(tx.scanQueue(e.Deployment, func(key string, id ExecutionID) bool {
		if id == e.ID {
			queues.delete(tx, key)
		}
		return id != e.ID
	}))
}

// ClearQueue forgets which executions wait for a deployment.
func (tx *Tx) ClearQueue(k DeploymentKey) { queues.deleteAll(tx, k.prefix()) }

// Dequeue takes out the execution whose turn it is, or returns nil. On the way it
// cancels those whose users have been shut out since they asked.
func (tx *Tx) Dequeue(d *Deployment, now time.Time) (*Execution, error) {
	for from := ""; d.Enqueued > 0; {
		var key string
		err := tx.reader.Scan(queues.name, d.prefix(), from, func(first string, _ []byte) (bool, error) {
			key = first
			return false, nil
		})
		if key == "" || err != nil {
			return nil, err
		}
		queues.delete(tx, key)
		e, err := tx.Execution(ExecutionID(lastPart(key)))
		if err != nil || e.Parent != "" { // it is a part of a workflow that has started already
			return e, err
		}
		reason, err := tx.ShutOut(e.CreatedBy, d)
		if reason == "" {
			return e, err
		}
		e.Status, e.EndedAt, e.Error = Cancelled, now, "It was not started, as "+reason
		tx.AppendEvents(e, model.Event{Time: now, Type: model.WorkflowCancelled, Message: e.Error})
		tx.PutExecution(e)
		from = key + separator
	}
	return nil, nil
}
