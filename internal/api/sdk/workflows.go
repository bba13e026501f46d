package sdk

import (
	"bytes"
	"errors"
	"net/http"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// forWorkflows makes the handler of a route that only a workflow's function may call.
func forWorkflows(handle func(http.ResponseWriter, *http.Request, workflow.Caller, workflow.Steps) error) handler {
	return func(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
		steps, isWorkflow := workflow.StepsOf(c.Call())
		if !isWorkflow {
			return fault.New(fault.Invalid, "%s %s is for a workflow, and not for an operation", r.Method, r.URL.Path)
		}
		err := handle(w, r, c, steps)
		if _, refused := errors.AsType[*workflow.Refusal](err); refused || errors.Is(err, workflow.ErrStopping) {
			return fault.New(fault.Invalid, "%v", err)
		} else if errors.Is(err, workflow.ErrNotNow) {
			w.WriteHeader(python.AwayStatus)
			return nil
		}
		return err
	}
}

// replay answers a workflow's request as it was answered before, if it was. So a function that
// is run again sees what it saw, comes to the same steps, and changes nothing twice.
func replay(r *http.Request, serve func() plugins.Response) plugins.Response {
	key := "answer to " + r.Header.Get(python.StepHeader)
	steps, isWorkflow := workflow.StepsOf(workflow.CallerOf(r.Context()).Call())
	if !isWorkflow || r.Header.Get(python.StepHeader) == "" {
		return serve()
	}
	answer, err := steps.Recall(key)
	if err != nil {
		return plugins.Response{Status: python.AwayStatus}
	} else if answer != nil {
		header := http.Header{"Content-Type": {"application/json"}}
		return plugins.Response{Status: answer.Status, Header: header, Body: bytes.Clone(answer.Body)}
	}
	response := serve()
	isDocument := len(response.Body) == 0 || strings.HasPrefix(response.Header.Get("Content-Type"), "application/json")
	if response.Status < http.StatusMultipleChoices && isDocument {
		// If it cannot be kept the process is still better off with it, as it would else ask again.
		_ = steps.Record(key, graph.Answer{Status: response.Status, Body: response.Body, Read: repeatable(r)})
	}
	return response
}

// repeatable tells whether a request would change nothing if it came again. A modification is a step with its own key.
func repeatable(r *http.Request) bool {
	return r.Method == http.MethodGet || strings.HasPrefix(r.URL.Path, modificationsPath) || r.URL.Path == evaluationPath
}

type askedSteps struct {
	Asked []struct {
		Key       string          `json:"key"`
		Instance  plan.InstanceID `json:"instance"`
		Target    plan.InstanceID `json:"target"`
		OnTarget  bool            `json:"on_target"`
		Operation string          `json:"operation"`
		Inputs    value.Map       `json:"inputs"`
		Retries   *int            `json:"retries"`
		Handled   bool            `json:"handled"`
		State     lifecycle.State `json:"state"`
	} `json:"asked"`
	Awaited []string `json:"awaited"`
}

type stepReport struct {
	Ended    []stepOutcome `json:"ended"`
	Stopping bool          `json:"stopping"`
}

type stepOutcome struct {
	Key         string    `json:"key"`
	Result      value.Box `json:"result"`
	Error       string    `json:"error,omitempty"`
	Recoverable bool      `json:"recoverable,omitempty"`
}

func takeSteps(w http.ResponseWriter, r *http.Request, _ workflow.Caller, steps workflow.Steps) error {
	sent, err := read[askedSteps](r.Body)
	if err != nil {
		return err
	}
	asked := make([]workflow.Step, len(sent.Asked))
	for i, s := range sent.Asked {
		asked[i] = workflow.Step{
			Key: s.Key, Inputs: s.Inputs, Retries: s.Retries, Handled: s.Handled, State: s.State,
			Invocation: planner.Invocation{Instance: s.Instance, Target: s.Target, OnTarget: s.OnTarget, Operation: s.Operation},
		}
	}
	report, err := steps.Run(asked, sent.Awaited)
	if err != nil {
		return err
	}
	described := stepReport{make([]stepOutcome, len(report.Ended)), report.Stopping}
	for i, o := range report.Ended {
		described.Ended[i] = stepOutcome{o.Key, value.Box{V: value.Portable(o.Result)}, o.Error, o.Recoverable}
	}
	return reply(w, http.StatusOK, described)
}
