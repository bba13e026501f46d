package workflow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// batch is what has happened in memory and is not durable yet.
type batch struct {
	entry graph.Entry
	// touched may name an instance more than once.
	touched []plan.InstanceID
	events  []model.Event
	edited  bool
	// parents are those whose children have a new plan, with "" for the deployment.
	parents []plan.InstanceID
	// abandons tells that an edit has given up the resources, and abandoned are their marks.
	abandons  bool
	abandoned []string
	// redelegated tells that one of those depends on the deployment's grant.
	redelegated bool
	// needed asks for a transaction even if there is nothing to write.
	needed bool
	// letGo leaves the execution with no owner.
	letGo bool
	// waiters are the checkpoints that this batch makes good.
	waiters []chan<- error
}

func (b *batch) empty() bool {
	return !b.needed && !b.letGo && !b.edited &&
		len(b.entry.Progress)+len(b.entry.Segments)+len(b.touched)+len(b.events) == 0
}

func (b *batch) acknowledge(err error) {
	for _, waiter := range b.waiters {
		waiter <- err
	}
	clear(b.events)
	*b = batch{touched: b.touched[:0], events: b.events[:0]}
}

// ending is how an execution ends. The commit fills in next and took.
type ending struct {
	status store.Status
	reason string
	undone bool
	next   store.ExecutionID
	took   time.Duration
}

// committer gathers what a run has decided, and stores it in one transaction.
type committer struct{ *run }

func (r *run) committer() committer { return committer{r} }

// absorb applies the machine's decisions to the topology and the batch, and
// returns the dispatches that may go out once the batch is committed.
func (r committer) absorb() []machine.Dispatch {
	out := r.machine.Take()
	r.batch.entry.Segments = append(r.batch.entry.Segments, out.Entry.Segments...)
	r.batch.entry.Progress = append(r.batch.entry.Progress, out.Entry.Progress...)
	r.batch.entry.Results = append(r.batch.entry.Results, out.Entry.Results...)
	for _, change := range out.Changes {
		switch {
		case change.Edit != nil:
			r.batch.abandons = r.batch.abandons || len(change.Edit.Abandon) > 0
			r.batch.abandoned = append(r.batch.abandoned, r.marksOf(change.Edit.Abandon)...)
			r.batch.redelegated = r.batch.redelegated || slices.ContainsFunc(change.Edit.Abandon, r.isRedelegated)
			touched := r.topology.Apply(change.Edit)
			r.touch(touched.Instances...)
			r.batch.edited, r.batch.parents = true, append(r.batch.parents, touched.Parents...)
		case change.Converges:
			r.converge(change.Instance)
		case change.Milestone != "":
			r.pass(change.Instance, change.Milestone)
		case change.Task != nil:
			r.reporter().noteTask(change)
			r.noteSetback(change)
		case change.IfPresent && r.topology.Record(change.Instance).State.Absent():
		default:
			r.topology.Update(change.Instance, func(record *model.Instance) {
				if record.State != change.State {
					record.Setback = nil
				}
				record.State, record.Suspension = change.State, ""
			})
			r.touch(change.Instance)
			r.reporter().noteState(change.Instance, change.State)
		}
	}
	return out.Dispatches
}

func (r committer) converge(id plan.InstanceID) {
	if was := r.topology.Record(id); was.Owed.Update || was.Basis != nil || was.Broken != "" ||
		len(was.Owed.Links)+len(was.Drift) > 0 {
		r.topology.Update(id, func(record *model.Instance) {
			record.Owed, record.Basis, record.Broken, record.Drift = graph.Debt{}, nil, "", nil
		})
		r.touch(id)
	}
}

func (r committer) pass(id plan.InstanceID, milestone lifecycle.Milestone) {
	r.reporter().emit(model.Event{Type: model.NodeEvent, Instance: id, Message: milestone.Message()})
	switch milestone {
	case lifecycle.Resumed:
		milestone = ""
		fallthrough
	case lifecycle.Suspending, lifecycle.Suspended, lifecycle.Resuming:
		r.topology.Update(id, func(record *model.Instance) { record.Suspension = milestone })
		r.touch(id)
	}
}

// commit makes the batch durable, if the run still holds its lease. It goes
// ahead while the executor closes, so that finished work is not done again.
func (r committer) commit(end *ending) error {
	var err error
	if unsaved := r.takeUnsaved(); end != nil || len(unsaved) > 0 || !r.batch.empty() {
		slices.Sort(r.batch.touched)
		r.batch.touched = slices.Compact(r.batch.touched)
		err = r.executor.config.Store.Update(context.WithoutCancel(r.executor.ctx), func(tx *store.Tx) error {
			tx.Deployments().Conceal(r.lease.Deployment, unsaved...)
			return r.write(tx, end)
		})
		if err == nil && end != nil {
			r.reporter().observeEnd(end.status, end.took)
		}
		r.executor.announce(r.execution.ID)
	}
	r.batch.acknowledge(err)
	return err
}

func (r committer) write(tx *store.Tx, end *ending) error {
	if !r.membership.Holds() {
		return store.ErrLeaseLost
	}
	d, err := tx.Deployments().Leased(r.lease)
	if err != nil {
		return err
	}
	execution, err := tx.Executions().Get(r.execution.ID)
	if err != nil {
		return err
	}
	r.status, r.windsDown, execution.Resuming = execution.Status, execution.WindsDown, false
	execution.FinishedOperations, execution.TotalOperations = r.machine.Operations()
	for _, id := range r.batch.touched {
		switch record := r.topology.Record(id); {
		case record == nil:
			tx.Instances().Delete(d.DeploymentKey, id)
		case r.batch.edited:
			tx.Instances().Put(d.DeploymentKey, record)
		default:
			tx.Instances().Replace(d.DeploymentKey, record)
		}
	}
	if r.batch.abandons {
		tx.Deployments().Abandon(d, r.batch.abandoned)
		d.Redelegated = d.Redelegated || r.batch.redelegated
	}
	for _, parent := range r.batch.parents {
		if parent != "" {
			tx.Deployments().PutNestedPlan(d.DeploymentKey, parent, r.topology.Nested(parent))
		} else if err := r.revise(tx, d); err != nil {
			return err
		}
	}
	tx.Events().Append(execution, r.batch.events...)
	if end != nil && (end.status == store.Terminated || end.undone) {
		tx.Executions().DeleteJournal(execution.ID)
	} else if len(r.batch.entry.Progress)+len(r.batch.entry.Segments) > 0 {
		tx.Executions().AppendJournal(execution, &r.batch.entry)
	}
	if end != nil {
		err = r.writeEnding(tx, d, execution, end)
	}
	if end != nil || r.batch.edited {
		d.Counts, d.Size = r.topology.Counts(), r.topology.Size()
		tx.Deployments().Put(d)
	}
	if r.batch.letGo {
		tx.Executions().Assign(execution, "")
	}
	if end != nil {
		tx.Executions().Put(execution)
	} else {
		tx.Executions().PutProgress(execution)
	}
	return err
}

// revise stores the new plan, and trades the old one's labels for its own.
func (r committer) revise(tx *store.Tx, d *store.Deployment) error {
	old, err := tx.Deployments().Plan(d.DeploymentKey)
	if err != nil {
		return err
	}
	p, labels := r.topology.Plan(), map[string][]string{}
	for key, values := range d.Labels {
		labels[key] = slices.DeleteFunc(values, func(v string) bool { return slices.Contains(old.Labels[key], v) })
	}
	for key, values := range p.Labels {
		labels[key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(labels[key], values))))
	}
	d.Labels = labels
	update, err := tx.Revisions().Update(d.DeploymentKey, r.execution.ID)
	if err != nil {
		return err
	}
	tx.Revisions().Revise(d, p, update.To)
	if onRevision := r.executor.config.OnRevision; onRevision != nil {
		return onRevision(tx, d, p)
	}
	return nil
}

func (r committer) writeEnding(tx *store.Tx, d *store.Deployment, execution *store.Execution, end *ending) error {
	execution.Status, execution.Error, execution.Undone, execution.EndedAt = end.status, end.reason, end.undone, time.Now()
	end.took = execution.EndedAt.Sub(execution.StartedAt)
	if end.status == store.Terminated && execution.Workflow == UpdateWorkflow {
		// A blueprint's own workflow of that name has no such record.
		if _, err := tx.Revisions().Update(d.DeploymentKey, execution.ID); !errors.Is(err, store.ErrNotFound) {
			d.Next, d.Unfinished = "", false
		}
	}
	if end.status == store.Terminated && d.Adopting() {
		r.endAdoption(tx, d, execution)
	}
	activity := r.topology.Activity()
	d.Unfinished = d.Unfinished && (activity.All || activity.Partial)
	d.LatestStatus, d.Installed = end.status, activity.All
	next, err := tx.Queues().Dequeue(d, execution.EndedAt)
	if next == nil || err != nil {
		return err
	}
	end.next = next.ID
	tx.Executions().Activate(d, next, execution.EndedAt)
	tx.Executions().Assign(next, r.membership.Member())
	tx.Executions().Put(next)
	return nil
}
