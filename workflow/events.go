package workflow

import (
	"fmt"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

const maxMessageSize = 16 << 10

// reporter turns what happens in a run into events and measurements.
type reporter struct{ *run }

func (r *run) reporter() reporter { return reporter{r} }

// emitQuoting ends an event's message with what a script, a plugin or a cloud has said. Only
// that is searched for secrets: a weak one would match our own words, and so give itself away.
func (r reporter) emitQuoting(event model.Event, said string) {
	event.Message += r.redactor.Text(said)
	r.emit(event)
}

// emit is the one way into the event log.
func (r reporter) emit(event model.Event) {
	event.Time = time.Now()
	if len(event.Message) > maxMessageSize {
		event.Message = strings.ToValidUTF8(event.Message[:maxMessageSize], "") + " [cut]"
	}
	if record := r.topology.Record(event.Instance); record != nil {
		event.Node = record.Node
	}
	r.batch.events = append(r.batch.events, event)
}

func (r reporter) announce(kind model.EventType, format string, args ...any) {
	r.emit(model.Event{Type: kind, Message: fmt.Sprintf(format, args...)})
}

func taskEvent(task *graph.Task, kind model.EventType, message string) model.Event {
	event := model.Event{Type: kind, Message: message, Instance: task.Instance, Operation: task.Operation}
	if task.Link != nil {
		event.Target = task.Link.Target
	} else if task.Instance == "" {
		event.Operation = ""
	}
	return event
}

var taskPhrases = map[model.EventType]struct{ verb, link string }{
	model.TaskStarted:     {"started", ""},
	model.TaskWaiting:     {"waiting", " for "},
	model.TaskRescheduled: {"rescheduled", " -> "},
	model.TaskSucceeded:   {"succeeded", ""},
	model.TaskFailed:      {"failed", " -> "},
}

func (r reporter) noteTask(change machine.Change) {
	if next := change.Task.Continuation; next != nil && !next.Kind.AsksHeat() && change.Notice != model.TaskWaiting {
		return // what it plans speaks for itself, and its failure is the workflow's
	}
	if change.Task.RunsWorkflow() && change.Notice != model.TaskRescheduled {
		return // the execution's own events tell that
	}
	mapping, _ := r.topology.Mapping(change.Task)
	if change.Task.Adopts != "" {
		mapping.Function = "adopt in place of " + mapping.Function
	}
	phrase := taskPhrases[change.Notice]
	event := taskEvent(change.Task, change.Notice, "Task "+phrase.verb+" '"+mapping.Function+"'"+phrase.link)
	event.Task, event.After = change.Number, change.After
	r.emitQuoting(event, change.Detail)
}

func (r reporter) noteState(id plan.InstanceID, state lifecycle.State) {
	switch state {
	case lifecycle.Started:
		r.emit(model.Event{Type: model.NodeEvent, Instance: id, Message: model.InstanceStarted})
	case lifecycle.Deleted:
		r.emit(model.Event{Type: model.NodeEvent, Instance: id, Message: model.InstanceDeleted})
	}
}
