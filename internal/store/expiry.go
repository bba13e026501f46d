package store

import (
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/workflow/model"
)

// ExecutionsAfter visits all tenants' executions in order of creation, from the
// one after an id, until visit returns false.
func (v *View) ExecutionsAfter(id ExecutionID, visit func(*Execution) bool) error {
	return executions.scan(v, "", string(id)+separator, func(_ string, e *Execution) bool { return visit(e) })
}

// Needs is what of an execution the manager still works with.
type Needs struct{ Record, Events bool }

// Needs tells what of e must be kept, however old it is.
func (v *View) Needs(e *Execution) (Needs, error) {
	d, err := v.Deployment(e.Deployment)
	switch {
	case err != nil:
		return Needs{}, err
	case !e.Status.Final():
		return Needs{Record: true, Events: true}, nil
	case d.Latest == e.ID: // unless it succeeded it can be resumed, and its events say why
		return Needs{Record: true, Events: e.Status != Terminated}, nil
	}
	if _, err = v.Update(e.Deployment, e.ID); errors.Is(err, ErrNotFound) {
		return Needs{}, nil
	}
	return Needs{Record: true}, err // a rollback reads how each update ended
}

// ExpireEvents replaces the events of an execution that has ended with one that
// says so, and stores e.
func (tx *Tx) ExpireEvents(e *Execution, now time.Time) {
	events.deleteAll(tx, under(string(e.ID)))
	e.Events, e.EventsExpired = 0, true
	tx.AppendEvents(e, model.Event{Time: e.EndedAt, Message: "The events were deleted for their age on " + now.UTC().Format(time.DateOnly)})
	tx.PutExecution(e)
}

// DeleteExecution removes an execution that has ended, with its events.
func (tx *Tx) DeleteExecution(e *Execution) {
	executions.set(tx, string(e.ID), nil)
	history.delete(tx, e.Deployment.prefix()+string(e.ID))
	events.deleteAll(tx, under(string(e.ID)))
	tx.DeleteJournal(e.ID)
}
