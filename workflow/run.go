package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const (
	storeRetry = 2 * time.Second
	// stopGrace is how long operations get to return once told to stop. It
	// exceeds the 5 s after which a script is killed.
	stopGrace = 8 * time.Second
	// linger lets quick operations that began together end in one commit.
	linger = 2 * time.Millisecond
	// inboxSize bounds one transaction, and what a fast logger can queue.
	inboxSize = 1024
)

var errForceCancelled = errors.New("the execution was cancelled by force")

// run is the loop around one execution's machine: it commits what the machine
// decides, and only then acts on it. Invocations read its Deployment and
// execution, and reach the rest through inbox alone.
type run struct {
	*Deployment
	execution  *store.Execution
	lease      store.Lease
	machine    *machine.Machine
	membership store.Membership
	// ctx ends with the executor or the membership. It is set while the loop runs.
	ctx  context.Context
	stop context.CancelCauseFunc

	// inbox holds what invocations want done on the loop's goroutine.
	inbox chan func()
	// spare is where the goroutines wait whose operations have ended.
	spare chan machine.Dispatch
	// gone is closed when the loop takes no more.
	gone chan struct{}

	// status and windsDown are the stored ones as of the last commit.
	status    store.Status
	windsDown bool
	// deadline is the stored one as last read, and missed the one that stopped the run, if any.
	deadline, missed store.Deadline
	// unattended tells that nobody would ask again, so only what is fatal refuses it.
	unattended bool
	// room bounds the large values that operations hold copies of.
	room *semaphore.Weighted
	// planError fails a queued execution that could not be planned.
	planError error
	batch     batch
	stock     stock
}

func (e *Executor) newRun(d *Deployment, execution *store.Execution) *run {
	r := &run{
		Deployment: d,
		execution:  execution,
		membership: e.membership(),
		inbox:      make(chan func(), inboxSize),
		spare:      make(chan machine.Dispatch),
		gone:       make(chan struct{}),
	}
	r.machine, r.room = machine.New(r.limits()), semaphore.NewWeighted(maxCarried)
	return r
}

func (r *run) limits() machine.Limits {
	return machine.Limits{Workers: r.executor.config.Workers, WaitAfterFail: r.execution.WaitAfterFail}
}

// plan makes the execution's graph, and checks that it can be run.
func (r *run) plan(ctx context.Context) (g graph.Graph, err error) {
	defer r.executor.survive(&err)
	if err := r.checkTakeover(r.execution.Workflow); err != nil { // one that was queued finds the adoption ended
		return g, err
	}
	g, err = r.draw(ctx)
	if err != nil {
		return g, err
	}
	refusal := r.unfit(r.preflight(ctx, g))
	if r.execution.DryRun {
		r.execution.Warnings = append(r.wouldRefuse(refusal),
			planner.DescribeHandlers(r.topology.Plan(), r.execution.Workflow, g)...)
		if isCustom(g) {
			r.execution.Warnings = append(r.execution.Warnings, unforeseen)
		}
		return g, nil
	}
	return g, refusal
}

// draw makes the execution's graph. It previews a dry run's, and one that is held to a preview.
func (r *run) draw(ctx context.Context) (graph.Graph, error) {
	execution, request := r.execution, r.planning(ctx)
	request.Workflow, request.Parameters = execution.Workflow, execution.Parameters
	request.Execution, request.Revision = string(execution.ID), r.record.Revision
	request.Preview = execution.DryRun || execution.Digest != ""
	g, err := planner.Plan(request)
	if err != nil || !request.Preview {
		return g, r.unfit(err)
	}
	members, err := r.nestedPreview("scale", nil).ofResizes(ctx, g)
	if err != nil {
		return g, r.unfit(err)
	}
	if err := planner.LookInsideHeal(request, &g); err != nil {
		return g, r.unfit(err)
	}
	planner.ShowChoices(request, &g)
	g.Actions = planner.NameContents(request, append(g.Actions, members...))
	given := execution.Digest
	if execution.Digest, err = r.digester().previewDigest(ctx, g, execution.Workflow, execution.Parameters); err != nil {
		return g, err
	}
	return g, checkDigest(given, execution.Digest)
}

// wouldRefuse words for a preview why the run itself would not start, if it would not.
func (d *Deployment) wouldRefuse(refusal error) (warnings []string) {
	if refusal != nil {
		warnings = append(warnings, "the run would be refused: "+refusal.Error())
	}
	if d.record.Busy() && !d.executor.interrupted(d.record) {
		warnings = append(warnings, fmt.Sprintf("the run could not start now, as execution %s is running", d.record.Latest))
	}
	return warnings
}

// unfit turns what is wrong with a plan, if anything, into a refusal.
func (d *Deployment) unfit(err error) error {
	if err == nil {
		return nil
	} else if errors.Is(err, planner.ErrSuspended) {
		return &Refusal{WrongStatus, err}
	}
	return refusef(BadParameters, "%s", d.redactor.Text(err.Error()))
}

func (r *run) begin(g graph.Graph) {
	r.machine.Add(g)
	r.reporter().announce(model.WorkflowStarted, "Starting '%s' workflow execution", r.execution.Workflow)
}

// load takes over a stored execution. It returns nil if there is nothing to run.
func (e driver) load(id store.ExecutionID) (*run, error) {
	var execution *store.Execution
	var lease store.Lease
	membership := e.membership()
	err := e.config.Store.Update(e.ctx, func(tx *store.Tx) error {
		a, err := tx.Executions().Assignment(id)
		execution = nil
		if err == nil && owned(a, membership) {
			execution, lease, err = takeLease(tx, id)
		}
		return err
	})
	if err != nil || execution == nil {
		return nil, err
	}
	var journal []*graph.Entry
	d, err := store.Read(e.ctx, e.config.Store, func(v *store.View) (_ *Deployment, err error) {
		if journal, err = v.Executions().Journal(id); err != nil {
			return nil, err
		}
		return e.open(v, execution.Deployment)
	})
	if err != nil {
		return nil, err
	}
	r := e.newRun(d, execution)
	r.lease, r.membership, r.unattended = lease, membership, true
	if len(journal) > 0 {
		r.machine = machine.Restore(r.limits(), journal, execution.Resuming, time.Now())
		if handedOver := len(journal) == 1 && !execution.Resuming; !handedOver {
			r.reporter().announce(model.WorkflowStarted, "Resuming '%s' workflow execution", execution.Workflow)
		}
	} else if g, err := r.plan(e.ctx); err != nil {
		r.planError = err
	} else {
		r.begin(g)
	}
	return r, nil
}

// execute returns when the execution has ended, the executor has closed or the
// store has failed. No operation outlives it by more than it can help.
func (r *run) execute(nudge <-chan struct{}) error {
	r.ctx, r.stop = context.WithCancelCause(r.executor.ctx)
	defer r.stop(nil)
	operations, stopOperations := context.WithCancelCause(r.ctx)
	defer stopOperations(nil)
	defer close(r.gone)
	r.status, r.windsDown, r.deadline = r.execution.Status, r.execution.WindsDown, r.execution.Deadline
	r.timekeeper().noteDeadline(time.Now())
	var abandon <-chan time.Time
	// What agents still run for an earlier owner can be stopped only once it has been found.
	reattaching := r.forced()
	if reattaching {
		defer time.AfterFunc(stopGrace, func() { r.post(func() { reattaching = false }) }).Stop()
	}
	var passedOn, passedOnForce bool
	for {
		r.timekeeper().noteDeadline(time.Now())
		if r.stopped() && !passedOn || r.forced() && !passedOnForce {
			_, err := r.delegator().stopDelegates() // a failing store is met again by the commit, or by finish
			passedOn, passedOnForce = err == nil, err == nil && r.forced()
		}
		switch {
		case abandon == nil && (r.forced() && !reattaching || r.stopping()):
			r.machine.Halt()
			stopOperations(r.stopCause())
			abandon = time.After(stopGrace)
		case r.executor.drains():
			r.machine.Halt()
		case r.status == store.Cancelling && r.windsDown:
			r.machine.WindDown()
		case r.status == store.Cancelling || reattaching:
			r.machine.Drain()
		}
		r.machine.Advance(time.Now())
		dispatches := r.committer().absorb()
		if r.machine.Idle() {
			if r.undo() || r.answerFailures() {
				continue
			}
			return r.finish()
		}
		seen := r.status
		if err := r.committer().commit(nil); err != nil {
			r.abort(err, stopOperations, len(dispatches))
			return err
		}
		for _, dispatch := range dispatches {
			r.dispatch(operations, dispatch)
		}
		began := time.Now()
		if r.status == seen && !r.await(operations, nudge, abandon) {
			return r.finish()
		}
		if len(dispatches) > 1 {
			r.gather(linger - time.Since(began))
		}
		// A cancel that has been acknowledged comes before whatever happened since.
		select {
		case <-nudge:
			r.lookAtStatus()
		default:
		}
	}
}

// dispatch invokes an operation on a spare goroutine, whose stack has grown already, or else on a new one.
func (r *run) dispatch(ctx context.Context, next machine.Dispatch) {
	select {
	case r.spare <- next:
	default:
		go r.work(ctx, next)
	}
}

func (r *run) work(ctx context.Context, next machine.Dispatch) {
	for {
		r.invoke(ctx, next)
		select {
		case next = <-r.spare:
		case <-r.gone:
			return
		}
	}
}

// forced tells that the running operations are to be stopped.
func (r *run) forced() bool { return r.status == store.ForceCancelling || r.timekeeper().overdue() }

func (r *run) stopCause() error {
	if r.timekeeper().overdue() {
		return errOverdue
	}
	return errForceCancelled
}

// await waits for something to do, and then takes all that is waiting. It
// returns false when the operations that still run are to be abandoned.
func (r *run) await(operations context.Context, nudge <-chan struct{}, abandon <-chan time.Time) bool {
	var due <-chan time.Time
	if at, ok := r.machine.NextDue(); ok {
		due = time.After(time.Until(at))
	}
	closing, ended, draining := operations.Done(), r.membership.Ended(), r.executor.draining
	if abandon != nil {
		closing, ended = nil, nil
	}
	if r.machine.Halted() {
		draining = nil
	}
	select {
	case work := <-r.inbox:
		work()
	case <-nudge:
		r.lookAtStatus()
	case <-due:
	case <-r.timekeeper().untilDeadline():
	case <-closing:
	case <-ended:
	case <-draining:
	case <-abandon:
		return false
	}
	for range len(r.inbox) {
		(<-r.inbox)()
	}
	return true
}

// gather takes what operations post, until none is in flight or patience ends.
func (r *run) gather(patience time.Duration) {
	if patience <= 0 {
		return
	}
	for enough := time.After(patience); r.machine.InFlight() > 0; {
		select {
		case work := <-r.inbox:
			work()
		case <-enough:
			return
		}
	}
}

func (r *run) lookAtStatus() {
	stored, err := store.Read(r.executor.ctx, r.executor.config.Store, func(v *store.View) (*store.Execution, error) {
		return v.Executions().Get(r.execution.ID)
	})
	if err != nil {
		r.batch.needed = true // the commit reads it too, and knows what to do about a failing store
		return
	}
	r.status, r.windsDown, r.deadline = stored.Status, stored.WindsDown, stored.Deadline
}

// abort stops the operations of a run whose commit failed, and waits for them,
// so that none overlaps with its own repeat.
func (r *run) abort(cause error, stopOperations context.CancelCauseFunc, undispatched int) {
	r.machine.Halt()
	stopOperations(fmt.Errorf("%w: %w", plugins.ErrShutdown, cause))
	abandon := time.After(stopGrace)
	for r.machine.InFlight() > undispatched {
		select {
		case work := <-r.inbox:
			work()
			r.batch.acknowledge(cause)
		case <-abandon:
			return
		}
	}
}

// undo turns a failed graph that must leave nothing behind into its removal.
func (r *run) undo() bool {
	edit := r.machine.ToUndo()
	if edit == nil || r.stopped() || r.leaving() {
		return false
	}
	r.reporter().announce(model.WorkflowStage, "Removing all that this execution added")
	r.machine.Undo(planner.Undo(r.planning(r.ctx), edit))
	return true
}

// finish stores how the execution ended, and hands the deployment to the next
// in its queue. If the executor is leaving, it stores only the progress.
func (r *run) finish() error {
	complete := r.machine.Complete() && r.planError == nil
	if !complete && r.stopped() {
		// What the operations have left is durable before a wait that may be long.
		if err := r.committer().commit(nil); err != nil {
			return err
		}
		if err := r.delegator().awaitDelegates(); err != nil {
			return err
		}
	}
	if !complete && r.leaving() {
		r.batch.letGo = true
		return r.committer().commit(nil)
	}
	end := &ending{status: store.Failed, undone: complete && r.machine.Undoing()}
	switch name := r.execution.Workflow; {
	case complete && !end.undone:
		end.status = store.Terminated
		r.reporter().announce(model.WorkflowSucceeded, "'%s' workflow execution succeeded", name)
	case !complete && r.status != store.Started:
		end.status = store.Cancelled
		r.reporter().announce(model.WorkflowCancelled, "'%s' workflow execution cancelled", name)
	default:
		end.reason = r.redactor.Text(r.failure(end.undone))
		end.undone = end.undone || r.machine.Recovery().Deleted()
		r.reporter().announce(model.WorkflowFailed, "'%s' workflow execution failed: %s", name, end.reason)
	}
	if err := r.committer().commit(end); err != nil {
		return err
	}
	if end.next != "" {
		r.executor.driver().own(end.next, nil)
	}
	return nil
}

func (r *run) leaving() bool { return r.stopping() || r.executor.drains() }

func (r *run) failure(undone bool) string {
	switch {
	case r.planError != nil:
		return r.planError.Error()
	case undone:
		return r.machine.Cause() + "\nAll that the execution added has been removed."
	case r.timekeeper().overdue():
		return r.timekeeper().describeOverdue()
	case r.machine.Undoing():
		return r.machine.Cause() + "\nRemoving what the execution added failed too; resume it to try again:\n" +
			r.machine.Failure()
	default:
		return r.machine.Failure()
	}
}

// post has work done on the loop's goroutine, unless the loop is gone.
func (r *run) post(work func()) {
	select {
	case r.inbox <- work:
	case <-r.gone:
	}
}

func (r *run) touch(ids ...plan.InstanceID) { r.batch.touched = append(r.batch.touched, ids...) }

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
