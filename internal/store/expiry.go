package store

import (
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/workflow/model"
)

// After visits all tenants' executions in order of creation, from the
// one after an id, until visit returns false.
func (in ExecutionView) After(id ExecutionID, visit func(*Execution) bool) error {
	return executions.scan(in.v, "", string(id)+separator, func(_ string, e *Execution) bool { return visit(e) })
}

// Needs is what of an execution the manager still works with.
type Needs struct{ Record, Events bool }

// Needs tells what of e must be kept, however old it is.
func (in ExecutionView) Needs(e *Execution) (Needs, error) {
	d, err := in.v.Deployments().Get(e.Deployment)
	switch {
	case err != nil:
		return Needs{}, err
	case !e.Status.Final():
		return Needs{Record: true, Events: true}, nil
	case d.Latest == e.ID: // unless it succeeded it can be resumed, and its events say why
		return Needs{Record: true, Events: e.Status != Terminated}, nil
	}
	if _, err = in.v.Revisions().Update(e.Deployment, e.ID); errors.Is(err, ErrNotFound) {
		return Needs{}, nil
	}
	return Needs{Record: true}, err // a rollback reads how each update ended
}

// Expire replaces the events of an execution that has ended with one that
// says so, and stores e.
func (in EventTx) Expire(e *Execution, now time.Time) {
	e.EventsExpired = true
	in.Replace(e,
		model.Event{Time: e.EndedAt, Message: "The events were deleted for their age on " + now.UTC().Format(time.DateOnly)})
}

// Replace gives an execution that has ended other events, and stores e.
func (in EventTx) Replace(e *Execution, with ...model.Event) {
	events.deleteAll(in.tx, under(string(e.ID)))
	e.Events = 0
	in.Append(e, with...)
	in.tx.Executions().Put(e)
}

// Delete removes an execution that has ended, with its events.
func (in ExecutionTx) Delete(e *Execution) {
	executions.set(in.tx, string(e.ID), nil)
	history.delete(in.tx, e.Deployment.prefix()+string(e.ID))
	events.deleteAll(in.tx, under(string(e.ID)))
	in.DeleteJournal(e.ID)
}
