package workflow

import (
	"fmt"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
)

const maxMessageSize = 16 << 10

// emitQuoting ends an event's message with what a script, a plugin or a cloud has said. Only
// that is searched for secrets: a weak one would match our own words, and so give itself away.
func (r *run) emitQuoting(event store.Event, said string) {
	event.Message += r.redactor.Text(said)
	r.emit(event)
}

// emit is the one way into the event log.
func (r *run) emit(event store.Event) {
	event.Time = time.Now()
	if len(event.Message) > maxMessageSize {
		event.Message = strings.ToValidUTF8(event.Message[:maxMessageSize], "") + " [cut]"
	}
	if record := r.topology.Record(event.Instance); record != nil {
		event.Node = record.Node
	}
	r.batch.events = append(r.batch.events, event)
}

func (r *run) announce(kind store.EventType, format string, args ...any) {
	r.emit(store.Event{Type: kind, Message: fmt.Sprintf(format, args...)})
}

func taskEvent(task *graph.Task, kind store.EventType, message string) store.Event {
	event := store.Event{Type: kind, Message: message, Instance: task.Instance, Operation: task.Operation}
	if task.Link != nil {
		event.Target = task.Link.Target
	}
	return event
}

var taskPhrases = map[store.EventType]struct{ verb, link string }{
	store.TaskStarted:     {"started", ""},
	store.TaskWaiting:     {"waiting", " for "},
	store.TaskRescheduled: {"rescheduled", " -> "},
	store.TaskSucceeded:   {"succeeded", ""},
	store.TaskFailed:      {"failed", " -> "},
}

func (r *run) noteTask(change machine.Change) {
	if change.Task.Sequel != nil && change.Notice != store.TaskWaiting {
		return // what it plans speaks for itself, and its failure is the workflow's
	}
	mapping, _ := r.topology.Mapping(change.Task)
	phrase := taskPhrases[change.Notice]
	event := taskEvent(change.Task, change.Notice, "Task "+phrase.verb+" '"+mapping.Function+"'"+phrase.link)
	event.Task, event.After = change.Number, change.After
	r.emitQuoting(event, change.Detail)
}

func (r *run) noteState(id plan.InstanceID, state lifecycle.State) {
	switch state {
	case lifecycle.Started:
		r.emit(store.Event{Type: store.NodeEvent, Instance: id, Message: "Node instance started"})
	case lifecycle.Deleted:
		r.emit(store.Event{Type: store.NodeEvent, Instance: id, Message: "Deleted node instance"})
	}
}
