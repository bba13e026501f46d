package worker

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// engine implements plugins.Engine by asking the manager, for as long as that takes.
type engine struct {
	// ctx is the operation's. Reading a file has no other.
	ctx   context.Context
	task  *task
	call  *plugins.Call
	saved map[plan.InstanceID]value.Map

	asking sync.Mutex // guards asked, and allows one question at a time
	asked  int
}

func newEngine(ctx context.Context, t *task, call *plugins.Call) *engine {
	e := &engine{ctx: ctx, task: t, call: call, saved: map[plan.InstanceID]value.Map{}}
	call.Engine = e
	for _, instance := range wire.Instances(call) {
		if instance.ID == call.Self.ID {
			call.Self = instance
		}
	}
	e.markSaved()
	return e
}

func (e *engine) markSaved() {
	for _, instance := range wire.Instances(e.call) {
		e.saved[instance.ID] = value.CloneMap(instance.Runtime)
	}
}

func (e *engine) changes() wire.Changes {
	changes := wire.Changes{}
	for _, instance := range wire.Instances(e.call) {
		saved, change := e.saved[instance.ID], model.Change{Set: value.Map{}, Read: map[string]string{}}
		for key, v := range instance.Runtime {
			if old, was := saved[key]; !was || !reflect.DeepEqual(old, v) {
				change.Set[key], change.Read[key] = v, model.Digest(saved, key)
			}
		}
		for key := range saved {
			if _, is := instance.Runtime[key]; !is {
				change.Unset, change.Read[key] = append(change.Unset, key), model.Digest(saved, key)
			}
		}
		if len(change.Set)+len(change.Unset) > 0 {
			changes[instance.ID] = change
		}
	}
	return changes
}

func (e *engine) ask(ctx context.Context, question wire.Question) (*wire.Answer, error) {
	e.asking.Lock()
	defer e.asking.Unlock()
	e.asked++
	question.Number = e.asked
	e.task.update(func(state *wire.Reply) { state.Question = &question })
	select {
	case answer := <-e.task.answers:
		return answer, answer.Failure.Err()
	case <-ctx.Done():
	}
	e.task.update(func(state *wire.Reply) { state.Question = nil })
	select {
	case <-e.task.answers: // it came just too late
	default:
	}
	return &wire.Answer{}, context.Cause(ctx)
}

func (e *engine) Checkpoint(ctx context.Context) error {
	changes := e.changes()
	// A reply that is too large could never be sent. It needs room for notes too.
	if encoded, _ := json.Marshal(changes); len(encoded) > wire.MaxMessage*3/4 {
		return plugins.Fatalf("the change of runtime properties: %w", wire.ErrTooLarge)
	}
	_, err := e.ask(ctx, wire.Question{Topic: wire.Checkpoint, Changes: changes})
	if err == nil {
		e.markSaved()
	}
	return err
}

func (e *engine) Refresh(ctx context.Context) error { return e.RefreshInstance(ctx, "") }

func (e *engine) RefreshInstance(ctx context.Context, id plan.InstanceID) error {
	answer, err := e.ask(ctx, wire.Question{Topic: wire.Refresh, Instance: id})
	if err != nil {
		return err
	}
	for _, instance := range wire.Instances(e.call) {
		if id == "" || id == instance.ID {
			e.saved[instance.ID] = answer.Runtime[instance.ID]
			instance.Runtime = value.CloneMap(answer.Runtime[instance.ID])
		}
	}
	return nil
}

func (e *engine) Relationships(ctx context.Context, of plan.InstanceID) ([]plugins.Relationship, error) {
	answer, err := e.ask(ctx, wire.Question{Topic: wire.Relationships, Instance: of})
	return answer.Relationships, err
}

// Request implements plugins.API.
func (e *engine) Request(ctx context.Context, request plugins.Request) (plugins.Response, error) {
	if len(request.Body) > wire.MaxBody {
		return wire.TooLarge(), nil
	}
	answer, err := e.ask(ctx, wire.Question{Topic: wire.API, Request: &request})
	if _, refused := errors.AsType[*plugins.FatalError](err); refused {
		return wire.Refusal(err.Error()), nil
	}
	return answer.Response, err
}

// Log never blocks, so a script goes on while no manager listens. What a script
// may log is bounded where its output is read.
func (e *engine) Log(level slog.Level, message string) {
	e.note(wire.Note{Level: level, Text: message})
}

func (e *engine) Conceal(text string) { e.note(wire.Note{Text: text, Secret: true}) }

func (e *engine) note(note wire.Note) {
	e.task.update(func(state *wire.Reply) { state.Notes = append(state.Notes, note) })
}

func (e *engine) Files() fs.FS { return files{e} }

func (*engine) FollowUp(string, time.Duration) { panic("an agent cannot follow up on an operation") }

func (*engine) InitScript(context.Context, plan.InstanceID) (string, error) {
	return "", plugins.Fatalf("an agent cannot install other agents")
}

func (*engine) Secrets() plugins.Secrets { return noSecrets{} }

type noSecrets struct{}

var errNoSecrets = plugins.Fatalf("an agent cannot reach the secret store: " +
	"pass the secret as an input, with get_secret")

func (noSecrets) Get(context.Context, string) (string, error) { return "", errNoSecrets }
func (noSecrets) Set(context.Context, string, string) error   { return errNoSecrets }
func (noSecrets) Delete(context.Context, string) error        { return errNoSecrets }
