package store

import (
	"time"

	"github.com/cfy-go/cfy-go/workflow/model"
)

// queues has the executions that wait, by deployment, turn and id. They are not in
// the deployment's record, as each commit of a running execution reads that.
var queues = table[struct{}]{"queues", "queued execution"}

// Enqueue has an execution wait for d. The caller stores both.
func (in QueueTx) Enqueue(d *Deployment, id ExecutionID) {
	d.Enqueued++
	queues.put(in.tx, d.prefix()+join(ordinal(d.Enqueued), string(id)), struct{}{})
}

// scan visits those that wait, in turn, until visit returns false.
func (in QueueView) scan(k DeploymentKey, visit func(key string, id ExecutionID) bool) error {
	return in.v.reader.Scan(queues.name, k.prefix(), "", func(key string, _ []byte) (bool, error) {
		return visit(key, ExecutionID(lastPart(key))), nil
	})
}

// List returns the executions that wait for a deployment, in turn.
func (in QueueView) List(k DeploymentKey) (ids []ExecutionID, err error) {
	err = in.scan(k, func(_ string, id ExecutionID) bool {
		ids = append(ids, id)
		return true
	})
	return ids, err
}

// Withdraw takes an execution out of its deployment's queue.
func (in QueueTx) Withdraw(e *Execution) {
	in.tx.fail(in.scan(e.Deployment, func(key string, id ExecutionID) bool {
		if id == e.ID {
			queues.delete(in.tx, key)
		}
		return id != e.ID
	}))
}

// Clear forgets which executions wait for a deployment.
func (in QueueTx) Clear(k DeploymentKey) { queues.deleteAll(in.tx, k.prefix()) }

// Dequeue takes out the execution whose turn it is, or returns nil. On the way it
// cancels those whose users have been shut out since they asked.
func (in QueueTx) Dequeue(d *Deployment, now time.Time) (*Execution, error) {
	for from := ""; d.Enqueued > 0; {
		var key string
		err := in.tx.reader.Scan(queues.name, d.prefix(), from, func(first string, _ []byte) (bool, error) {
			key = first
			return false, nil
		})
		if key == "" || err != nil {
			return nil, err
		}
		queues.delete(in.tx, key)
		e, err := in.tx.Executions().Get(ExecutionID(lastPart(key)))
		if err != nil || e.Parent != "" { // it is a part of a workflow that has started already
			return e, err
		}
		reason, err := in.tx.Users().ShutOut(e.CreatedBy, d)
		if reason == "" {
			return e, err
		}
		e.Status, e.EndedAt, e.Error = Cancelled, now, "It was not started, as "+reason
		in.tx.Events().Append(e, model.Event{Time: now, Type: model.WorkflowCancelled, Message: e.Error})
		in.tx.Executions().Put(e)
		from = key + separator
	}
	return nil, nil
}
