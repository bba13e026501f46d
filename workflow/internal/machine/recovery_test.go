package machine

import (
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

func TestARecoveryStartsLateAndOnceAndIsCalledOffByAResume(t *testing.T) {
	d := drive(graph.Task{Operation: "work", Step: []string{"one"}})
	d.answer(Outcome{Err: plugins.Fatalf("broken")})
	d.now = d.now.Add(2 * time.Hour)
	d.next()
	if failed := d.Recovery().Unanswered(); len(failed) != 1 {
		t.Fatalf("%d failures are unanswered, want 1", len(failed))
	}
	d.Recovery().Add(graph.Graph{Tasks: []graph.Task{{Operation: "mend"}}})
	if started := d.next(); len(started) != 1 || started[0].Spec.Operation != "mend" {
		t.Fatalf("past the wait after a failure, %v began", started)
	}
	if d.restore(false); len(d.Recovery().Unanswered()) != 0 {
		t.Error("after a crash the failure is answered again")
	}
	d.restore(true)
	if calls := d.answer(Outcome{}); calls != 1 || !d.Complete() {
		t.Errorf("a resume made %d calls, want only that of the task that failed", calls)
	}
}

func TestWhatAGuardDeclinesKeepsItsPlaceThroughACrash(t *testing.T) {
	d := drive(
		graph.Task{Operation: "test", Continuation: &graph.Continuation{Guard: &graph.Guard{Covers: []graph.TaskID{2}}}},
		graph.Task{Operation: "slow"},
		graph.Task{After: []graph.TaskID{0, 1}, Operation: "declined", Edit: &graph.Edit{}},
		graph.Task{After: []graph.TaskID{2}, Operation: "last"},
	)
	d.Report(d.next()[0].Task, Outcome{Declined: true}, d.now)
	if early := d.next(); len(early) > 0 {
		t.Fatalf("%s began before the slow task ended", early[0].Spec.Operation)
	}
	d.restore(false)
	if calls := d.answer(Outcome{}); calls != 2 || d.edits != 0 || !d.Complete() {
		t.Errorf("%d calls and %d edits, want the slow task and the last", calls, d.edits)
	}
}
