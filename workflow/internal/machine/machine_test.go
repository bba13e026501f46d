package machine

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// driver is a machine with a clock and a journal.
type driver struct {
	*Machine
	now     time.Time
	journal []*graph.Entry
	edits   int
}

var limits = Limits{Workers: 8, WaitAfterFail: time.Hour}

func drive(tasks ...graph.Task) *driver {
	d := &driver{Machine: New(limits), now: time.Unix(0, 0)}
	d.Add(graph.Graph{Tasks: tasks})
	return d
}

// next moves the clock on until something is dispatched, or nothing ever will be.
func (d *driver) next() []Dispatch {
	for {
		d.Advance(d.now)
		out := d.Take()
		d.journal = append(d.journal, &out.Entry)
		d.edits += len(slices.DeleteFunc(out.Changes, func(c Change) bool { return c.Edit == nil }))
		due, waits := d.NextDue()
		if len(out.Dispatches) > 0 || !waits {
			return out.Dispatches
		}
		d.now = due
	}
}

// answer gives each dispatch the same outcome, and counts them.
func (d *driver) answer(outcome Outcome) (calls int) {
	for dispatches := d.next(); len(dispatches) > 0; dispatches = d.next() {
		for _, dispatch := range dispatches {
			d.Report(dispatch.Task, outcome, d.now)
			calls++
		}
	}
	return calls
}

func (d *driver) restore(resume bool) { d.Machine = Restore(limits, d.journal, resume, d.now) }

func TestAnInstanceIsKeptUntilItsFollowUpHasSucceeded(t *testing.T) {
	for _, edit := range []*graph.Edit{{Remove: []plan.InstanceID{"a"}}, {Renew: []plan.InstanceID{"a"}}} {
		d := drive(graph.Task{Operation: "delete"}, graph.Task{After: []graph.TaskID{0}, Edit: edit})
		d.next()
		d.FollowUp(0, "settle", d.now.Add(time.Minute))
		d.Report(0, Outcome{}, d.now)
		d.answer(Outcome{Err: plugins.Fatalf("forbidden")})
		d.restore(false)
		d.next()
		if d.edits != 0 {
			t.Fatalf("%+v was made though the follow-up failed", edit)
		}
		d.restore(true)
		d.answer(Outcome{})
		if d.edits != 1 || !d.Complete() {
			t.Errorf("the resume made %d edits", d.edits)
		}
	}
}

func TestAResourcesFailureIsRetriedBeforeItIsIgnored(t *testing.T) {
	for ownsResources, want := range map[bool]int{false: 1, true: 1 + retriesBeforeIgnoring} {
		d := drive(graph.Task{Operation: "delete", IgnoreFailure: true})
		if calls := d.answer(Outcome{Err: errors.New("503"), MaxRetries: 60, OwnsResources: ownsResources}); calls != want ||
			!d.Complete() {
			t.Errorf("it was called %d times, not %d", calls, want)
		}
	}
}

func TestACancelFollowsWhatAnAgentWasRunningAtACrash(t *testing.T) {
	d := drive(graph.Task{Operation: "here"}, graph.Task{Operation: "there", OnAgent: true})
	d.next()
	d.restore(false)
	d.Drain()
	if dispatches := d.next(); len(dispatches) != 1 || dispatches[0].Spec.Operation != "there" {
		t.Errorf("it dispatched %+v", dispatches)
	}
}

func TestAResumeRepeatsAnUnansweredCallUnderItsID(t *testing.T) {
	for cause, want := range map[error]int32{plugins.ErrUnanswered: 0, errors.New("exit 1"): 1} {
		d := drive(graph.Task{Operation: "create"})
		d.answer(Outcome{Err: plugins.Fatal(fmt.Errorf("failed: %w", cause))})
		d.restore(true)
		if d.next()[0].Attempt != want {
			t.Errorf("after %q the attempt is not %d", cause, want)
		}
	}
}

func TestALongWaitLeavesAShorterOneItsWholeLimit(t *testing.T) {
	d := drive(graph.Task{Operation: "create"})
	for began := d.now; d.now.Sub(began) < 20*time.Minute; {
		d.Report(d.next()[0].Task, Outcome{Err: plugins.Wait(30*time.Minute, "the build")}, d.now)
	}
	began := d.now
	d.answer(Outcome{Err: plugins.Wait(10*time.Minute, "a link")})
	if d.now.Sub(began) < 10*time.Minute {
		t.Errorf("it gave up after %s", d.now.Sub(began))
	}
}

func TestTimeSpentWaitingForCapacityIsNotTheOperations(t *testing.T) {
	d := drive(graph.Task{Operation: "create"})
	began := d.next()[0].Began
	d.Report(0, Outcome{Err: plugins.Wait(time.Hour, "the build"), Queued: time.Minute}, d.now.Add(time.Minute))
	if moved := d.next()[0].Began.Sub(began); moved != time.Minute {
		t.Errorf("its start moved by %s", moved)
	}
}

func TestACloudThatIsSlowToAnswerIsPolledLess(t *testing.T) {
	polls := func(outcome Outcome) int {
		outcome.Err = plugins.Wait(30*time.Second, "the server")
		return drive(graph.Task{Operation: "create"}).answer(outcome)
	}
	quick, slow := polls(Outcome{OwnsResources: true, Took: time.Millisecond}), polls(
		Outcome{OwnsResources: true, Took: time.Second},
	)
	if dial := polls(Outcome{Took: time.Second}); slow != 11 || quick < 40 || dial != quick {
		t.Errorf("a quick cloud is polled %d times, a slow one %d times, and a slow host %d times", quick, slow, dial)
	}
}

func TestAHugeGraphBeginsInSeveralOutputs(t *testing.T) {
	const chains = 3 * instantsAtOnce
	var tasks []graph.Task
	for i := range chains {
		tasks = append(tasks, graph.Task{}, graph.Task{After: []graph.TaskID{graph.TaskID(2 * i)}})
	}
	d := drive(tasks...)
	d.Advance(d.now)
	first := d.Take().Entry
	if len(first.Progress) != instantsAtOnce || d.Idle() {
		t.Fatalf("the first output ends %d tasks, and idle is %t", len(first.Progress), d.Idle())
	}
	d.journal = append(d.journal, &first)
	d.restore(false)
	d.next()
	if !d.Complete() || !d.Idle() {
		t.Errorf("after a restart, complete is %t and idle %t", d.Complete(), d.Idle())
	}
}
