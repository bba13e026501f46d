package planner

import (
	"errors"
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

var continuationTitles = map[graph.ContinuationKind]string{
	graph.FollowValues:     "follow changed values",
	graph.Decide:           "change it if its values ask for that",
	graph.CleanUp:          "delete what has been replaced or removed",
	graph.Pause:            "pause",
	graph.AwaitHook:        "wait at a hook",
	graph.Restrict:         "keep to its restricted actions",
	graph.RestoreCopies:    "bring back the data of the snapshot",
	graph.BeginRelease:     "see that Heat can release the stack",
	graph.RedirectTaken:    "have alarms call this manager",
	graph.Release:          "have Heat release the stack",
	graph.ClaimTaken:       "mark what has been taken over",
	graph.HealBroken:       "heal what is broken",
	graph.ReinstallBroken:  "reinstall what is still broken",
	graph.ReportBroken:     "report status",
	graph.ReportDrift:      "report drift",
	graph.TestFilter:       "test the filter",
	graph.TestPrecondition: "test a precondition",
	graph.ReportLeft:       "see that nothing is left",
	graph.RecordAdopted:    "record what the instances were made from",
}

// continuationTask returns a task that plans more when it is reached.
func continuationTask(after []graph.TaskID, instance plan.InstanceID, continuation graph.Continuation) graph.Task {
	return graph.Task{
		After:        after,
		Instance:     instance,
		Operation:    continuationTitles[continuation.Kind],
		Continuation: &continuation,
	}
}

// maxRounds ends an update whose values feed each other and never come to rest.
const maxRounds = 100

// then adds a task that plans more once all that is in the graph has ended.
func (b *builder) then(kind graph.ContinuationKind, continuation graph.Continuation) {
	b.nextPhase(nil)
	continuation.Kind = kind
	b.tails = []graph.TaskID{b.add(continuationTask(b.phase, "", continuation))}
}

// Continue plans a task's continuation. r needs no Workflow or Parameters.
func Continue(r Request, task *graph.Task) (graph.Graph, error) {
	b, continuation := newBuilder(r.Topology), task.Continuation
	b.suffix, b.facts = r.Suffix, r.Facts
	p := &parameters{values: continuation.Parameters}
	var err error
	switch continuation.Kind {
	case graph.FollowValues:
		return b.followValues(continuation)
	case graph.Decide:
		err = b.decide(task.Instance, continuation)
	case graph.CleanUp:
		b.cleanUp(continuation)
	case graph.Pause:
	case graph.RestoreCopies:
		err = b.restoreCopies(p.text(RestoreParameter))
	case graph.ClaimTaken:
		b.runOnTaken(lifecycle.Claim, plugins.Heir.ClaimFunction)
	case graph.RedirectTaken:
		b.runOnTaken(lifecycle.Redirect, plugins.Heir.RedirectFunction)
	case graph.HealBroken:
		err = b.healer().healBroken(p, selectIDs(continuation.Instances))
	case graph.ReinstallBroken:
		err = b.healer().reinstallBroken(p, selectIDs(continuation.Instances))
	case graph.ReportBroken:
		err = b.sweeper().report(continuation.Instances, "not healthy", describeBroken)
	case graph.ReportDrift:
		err = b.sweeper().report(continuation.Instances, "drifted", describeDrift)
	case graph.ReportLeft:
		err = b.reportLeft(continuation.Instances)
	case graph.RecordAdopted:
		b.recordAdopted()
	default:
		err = fmt.Errorf("this release cannot %s", task.Operation)
	}
	return b.graph, err
}

// followValues updates the resources whose properties now come to other values. It
// leaves alone what is not installed.
func (b *builder) followValues(continuation *graph.Continuation) (graph.Graph, error) {
	if continuation.Round > maxRounds {
		return b.graph, errors.New("properties that read each other keep changing")
	}
	u := newUpdater(UpdateRequest{
		Topology: b.topology, To: b.healer().unchanged(continuation.Parent), Facts: b.facts, Suffix: b.suffix,
		Options: UpdateOptions{SkipDrift: true, SkipInstall: true, Aside: true},
	})
	u.limits, u.round = continuation.Limits, continuation.Round
	return u.plan()
}
