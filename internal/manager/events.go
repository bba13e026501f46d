package manager

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// queuePoll is how often a follower looks at an execution that is not running.
const queuePoll = 100 * time.Millisecond

// Events tells the story of executions.
type Events struct{ records }

// Event is a line of that story, with the execution that it is of. It was redacted when it was stored.
type Event struct {
	model.Event
	Execution                       store.ExecutionID
	Deployment, Blueprint, Workflow string
}

func showEvent(of *store.Execution, e model.Event) Event {
	return Event{Event: e, Execution: of.ID, Deployment: of.Deployment.ID, Blueprint: of.Blueprint, Workflow: of.Workflow}
}

// EventQuery selects a page of events.
type EventQuery struct {
	// Group, which is an execution group, or else Execution, or else Deployment, says whose.
	Group, Execution, Deployment string
	// Match is nil to keep all, and then the page is found with no scan.
	Match        func(Event) bool
	Offset, Size int
	// Descending counts from the newest.
	Descending bool
	// Wait holds back an empty page of an execution that has not ended.
	Wait time.Duration
}

// Find returns a page, and the number of events on all pages.
func (s *Events) Find(ctx context.Context, who auth.Principal, q EventQuery) (page []Event, total int, err error) {
	deadline := time.After(q.Wait)
	for {
		var poll <-chan time.Time
		changed := s.executor.Changed(store.ExecutionID(q.Execution))
		if changed == nil {
			poll = time.After(queuePoll)
		}
		ended := true
		err = s.store.View(ctx, func(v *store.View) error {
			if q.Group != "" {
				page, total, err = pageOfGroupLog(v, who, q)
				return err
			} else if q.Execution == "" && q.Match == nil {
				page, total, err = pageOfHistory(v, who, q)
				return err
			}
			executions, err := executionsOf(v, who, q)
			if err != nil {
				return err
			}
			ended = q.Execution == "" || executions[0].Status.Final()
			if q.Descending {
				page, total, err = readLastEvents(v, executions, q)
			} else {
				page, total, err = readEvents(v, executions, q)
			}
			return err
		})
		if err != nil || ended || len(page) > 0 {
			return page, total, err
		}
		select {
		case <-changed:
		case <-poll:
		case <-deadline:
			return page, total, nil
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		}
	}
}

func executionsOf(v *store.View, who auth.Principal, q EventQuery) ([]*store.Execution, error) {
	if q.Execution == "" {
		return history(v, who, q.Deployment)
	}
	execution, err := readExecution(v, who, q.Execution)
	return []*store.Execution{execution}, err
}

// pageOfHistory answers a query for a deployment's events that has no Match. It
// reads only the executions that have a share in the page.
func pageOfHistory(v *store.View, who auth.Principal, q EventQuery) ([]Event, int, error) {
	if hidden, err := hides(v, who, q.Deployment); hidden || err != nil {
		return nil, 0, err
	}
	span, err := v.Events().Span(deploymentKey(who, q.Deployment), q.Offset, q.Size, q.Descending)
	if err != nil {
		return nil, 0, err
	}
	page, _, err := readEvents(v, span.Executions, EventQuery{Offset: span.Offset, Size: span.Size})
	if q.Descending {
		slices.Reverse(page)
	}
	return page, span.Total, err
}

func readEvents(v *store.View, executions []*store.Execution, q EventQuery) (page []Event, total int, err error) {
	for _, execution := range executions {
		switch {
		case q.Match == nil && (len(page) == q.Size || total+execution.Events <= q.Offset):
			total += execution.Events
		case q.Match == nil:
			err = v.Events().Scan(execution.ID, max(q.Offset-total, 0), func(event model.Event) bool {
				if len(page) < q.Size {
					page = append(page, showEvent(execution, event))
				}
				return len(page) < q.Size
			})
			total += execution.Events
		default:
			err = v.Events().Scan(execution.ID, 0, func(event model.Event) bool {
				if shown := showEvent(execution, event); q.Match(shown) {
					total++
					if total > q.Offset && len(page) < q.Size {
						page = append(page, shown)
					}
				}
				return true
			})
		}
		if err != nil {
			break
		}
	}
	return page, total, err
}

func readLastEvents(v *store.View, executions []*store.Execution, q EventQuery) ([]Event, int, error) {
	_, total, err := readEvents(v, executions, EventQuery{Match: q.Match})
	if err != nil {
		return nil, 0, err
	}
	end := max(total-q.Offset, 0)
	q.Size = min(q.Size, end)
	q.Offset = end - q.Size
	page, _, err := readEvents(v, executions, q)
	slices.Reverse(page)
	return page, total, err
}

// LevelName is "error", "warning", "info" or "debug" for a line of a log, and else "".
func (e Event) LevelName() string {
	switch {
	case e.Type != model.Log:
		return ""
	case e.Level >= slog.LevelError:
		return "error"
	case e.Level >= slog.LevelWarn:
		return "warning"
	case e.Level >= slog.LevelInfo:
		return "info"
	}
	return "debug"
}

// relayed is the event as a line in the log of a parent deployment.
func (e Event) relayed() string {
	subject, operation := string(e.Instance), e.Operation[strings.LastIndexByte(e.Operation, '.')+1:]
	if e.Target != "" {
		subject += "->" + string(e.Target) + "|" + operation
	} else if operation != "" {
		subject += "." + operation
	}
	line := "<" + e.Deployment + "> "
	if subject != "" {
		line += "[" + subject + "] "
	}
	if level := e.LevelName(); level != "" {
		line += strings.ToUpper(level) + ": "
	}
	return line + e.Message
}
