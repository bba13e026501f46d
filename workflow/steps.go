package workflow

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// maxAnswered bounds the reads that one execution keeps. A function that is run again makes later ones anew.
const maxAnswered = 64 << 20

var (
	// ErrNotNow tells that the same request is to be made again shortly.
	ErrNotNow = errors.New("the step cannot be taken just now")
	// ErrStopping refuses a step of an execution that is to end.
	ErrStopping = errors.New("the execution is stopping")
)

// Steps is what the function of a custom workflow may ask for. Each method returns once
// what it has done and seen is durable, and may be repeated. One is called at a time.
type Steps struct{ inv *invocation }

// StepsOf returns the Steps of a call, if it is of a workflow's function.
func StepsOf(call *plugins.Call) (Steps, bool) {
	e, ours := call.Engine.(*engine)
	if !ours || !e.callbacks.Spec.RunsWorkflow() {
		return Steps{}, false
	}
	return Steps{e.callbacks.invocation}, true
}

// Step asks for an operation, or else for a new State of Instance.
type Step struct {
	Key string
	planner.Invocation
	State lifecycle.State
	// Inputs overlay those that the blueprint gives.
	Inputs value.Map
	// Retries is nil for as many as the operation has in any workflow.
	Retries *int
	// Handled has a failure told as soon as one that is to be ignored would be.
	Handled bool
}

// StepOutcome is how a step has ended.
type StepOutcome struct {
	Key    string
	Result any
	// Error is "" for a success.
	Error       string
	Recoverable bool
}

// StepReport is the news for a workflow's function.
type StepReport struct {
	Ended []StepOutcome
	// Stopping tells that no more operations begin, so that the function is to end.
	Stopping bool
}

// Run asks for steps, and reports on those and on earlier ones. It waits for none.
func (s Steps) Run(asked []Step, awaited []string) (StepReport, error) {
	var report StepReport
	err := s.durably(func() error {
		requests := s.inv.run.machine.Requests()
		report.Stopping = requests.Stopping()
		if report.Stopping {
			return nil
		}
		for _, step := range asked {
			if err := s.ask(step); err != nil {
				report.Ended = append(report.Ended, StepOutcome{Key: step.Key, Error: err.Error()})
			} else {
				awaited = append(awaited, step.Key)
			}
		}
		for _, key := range awaited {
			switch step, known := requests.Find(key); {
			case !known:
				report.Ended = append(report.Ended, StepOutcome{Key: key, Error: "nothing has asked for this step"})
			case step.Status == graph.Done:
				report.Ended = append(report.Ended, StepOutcome{Key: key, Result: step.Result.Value.V})
			case step.Status == graph.Failed:
				report.Ended = append(report.Ended,
					StepOutcome{Key: key, Error: step.Error, Recoverable: step.Result.Recoverable})
			}
		}
		return nil
	})
	if err != nil {
		return StepReport{}, err
	}
	return report, nil
}

// ask takes other inputs for the same step, as they may hold the time of day. On a
// detour they are more likely to be what tells a failure's sequel from a success's.
func (s Steps) ask(asked Step) error {
	r := s.inv.run
	requests := r.machine.Requests()
	earlier, repeated := requests.Find(asked.Key)
	repeated = repeated && (!earlier.Request.Detour || value.Equal(earlier.Inputs, asked.Inputs))
	if repeated && earlier.Status != graph.Abandoned {
		return nil
	}
	task, err := asked.plan(r.topology)
	if err != nil {
		return err
	}
	if repeated {
		requests.Revive(asked.Key)
		return nil
	}
	if err := weight.Check(asked.Inputs, weight.MaxProperties); err != nil {
		return fmt.Errorf("the operation's inputs: %w", err)
	}
	task.Inputs, task.IgnoreFailure = asked.Inputs, asked.Handled
	task.Request = &graph.Request{Key: asked.Key, Retries: asked.Retries}
	requests.Add(task)
	return nil
}

func (s Step) plan(t *topology.Topology) (graph.Task, error) {
	if s.Operation == "" {
		return planner.SetState(t, s.Instance, s.State)
	}
	return planner.Invoke(t, s.Invocation)
}

// Announce adds an event about an instance, or with "" about the workflow.
func (s Steps) Announce(about plan.InstanceID, text string) {
	if text == model.InstanceStarted || text == model.InstanceDeleted {
		return // the change of state tells that
	}
	event := model.Event{Type: model.WorkflowStage}
	if s.inv.view.Record(about) != nil {
		event = model.Event{Type: model.NodeEvent, Instance: about}
	}
	s.inv.callbacks().tell(event, text)
}

// Log adds a line about an instance, or with "" about the workflow.
func (s Steps) Log(about plan.InstanceID, level slog.Level, text string) {
	event := model.Event{Type: model.Log, Level: level}
	if s.inv.view.Record(about) != nil {
		event.Instance = about
	}
	s.inv.callbacks().tell(event, text)
}

// Recall returns the answer that is on record under a key, or nil.
func (s Steps) Recall(key string) (*graph.Answer, error) {
	var answer *graph.Answer
	err := s.durably(func() error {
		if step, known := s.inv.run.machine.Requests().Find(key); known {
			answer = step.Request.Answer
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return answer, nil
}

// Record keeps an answer for Recall.
func (s Steps) Record(key string, answer graph.Answer) error {
	return s.durably(func() error {
		requests := s.inv.run.machine.Requests()
		if !answer.Read || requests.Answered()+len(answer.Body) <= maxAnswered {
			requests.Add(graph.Task{Request: &graph.Request{Key: key, Answer: &answer}})
		}
		return nil
	})
}

// durably has work done on the loop's goroutine, and waits for the commit that follows.
func (s Steps) durably(work func() error) error {
	r, refused, committed := s.inv.run, make(chan error, 1), make(chan error, 1)
	r.post(func() {
		if r.leaving() || r.machine.Halted() && !r.stopped() {
			refused <- ErrNotNow
		} else if err := work(); err != nil {
			refused <- err
		} else {
			r.batch.waiters = append(r.batch.waiters, committed)
		}
	})
	select {
	case err := <-refused:
		return err
	case err := <-committed:
		if err == nil {
			return nil
		}
	case <-r.gone:
	}
	return ErrNotNow
}
