package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// maxLogSize bounds what one invocation adds to the store. Each line counts
// as at least lineOverhead.
const (
	maxLogSize   = 32 << 20
	lineOverhead = 128
)

var errRunGone = errors.New("the execution is no longer running here")

// engine is the plugins.Engine that an operation gets, with the interfaces that a plugin may ask it for.
type engine struct {
	callbacks
	nester
	mailboxes
	taints
}

var _ interface {
	plugins.Engine
	plugins.API
	plugins.Grantee
	plugins.Inheritance
	plugins.Ownership
	plugins.Nester
	plugins.Signals
	plugins.TaintTracker
} = engine{}

func (inv *invocation) engine() *engine {
	return &engine{callbacks{inv}, nester{inv}, mailboxes{inv}, taints{inv}}
}

// callbacks is the part of engine that every plugin may use.
type callbacks struct{ *invocation }

func (inv *invocation) callbacks() callbacks { return callbacks{inv} }

func (inv callbacks) Checkpoint(context.Context) error {
	if inv.dryAdoption {
		return nil
	} else if inv.preflight {
		return errors.New("a preflight cannot save anything")
	}
	changes, err := inv.changes()
	if err != nil {
		return plugins.Fatal(err)
	}
	r, durable := inv.run, make(chan error, 1)
	r.post(func() {
		if conflict := changes.save(); conflict != nil {
			durable <- conflict
		} else {
			r.batch.waiters = append(r.batch.waiters, durable)
		}
	})
	select {
	case err := <-durable:
		return err
	case <-r.gone:
		return errRunGone
	}
}

func (inv callbacks) Refresh(context.Context) error {
	for _, d := range inv.drafts {
		d.reload(inv.view.Record(d.ID))
	}
	return nil
}

func (inv callbacks) RefreshInstance(_ context.Context, id plan.InstanceID) error {
	for _, d := range inv.drafts {
		if d.ID == id {
			d.reload(inv.view.Record(id))
			return nil
		}
	}
	return plugins.Fatalf("%s can be refreshed only by its own operations", id)
}

func (inv callbacks) FollowUp(function string, after time.Duration) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.followUps == nil {
		inv.followUps = map[string]time.Time{}
	}
	if due := time.Now().Add(after); due.After(inv.followUps[function]) {
		inv.followUps[function] = due
	}
}

func (inv callbacks) Relationships(ctx context.Context, of plan.InstanceID) ([]plugins.Relationship, error) {
	source := inv.view.Record(of)
	if source == nil {
		return nil, plugins.Fatalf("the deployment has no instance %q", of)
	}
	declared := inv.view.NodeOf(of).Relationships
	relationships := make([]plugins.Relationship, 0, len(source.Links))
	for _, link := range source.Links {
		record := inv.view.Record(link.Target)
		if record == nil {
			continue // it was removed after source was read
		}
		target, err := inv.copyOf(ctx, record)
		if err != nil {
			return nil, plugins.Fatal(err)
		}
		properties, err := inv.evaluate(ctx, declared[link.Relationship].Properties,
			plan.Subject{Source: of, Target: link.Target})
		if err != nil {
			return nil, plugins.Fatal(err)
		}
		relationships = append(relationships,
			plugins.Relationship{Types: declared[link.Relationship].Types, Properties: properties, Target: target})
	}
	return relationships, nil
}

func (inv callbacks) Log(level slog.Level, message string) {
	event := taskEvent(inv.Spec, model.Log, "")
	event.Level = level
	inv.tell(event, message)
}

func (inv callbacks) tell(event model.Event, message string) {
	inv.mu.Lock()
	before := inv.logged
	inv.logged += min(len(message), maxMessageSize) + lineOverhead
	over := inv.logged > maxLogSize
	inv.mu.Unlock()
	if inv.preflight || before > maxLogSize {
		return
	}
	if over {
		event.Type, event.Level = model.Log, slog.LevelWarn
		message = fmt.Sprintf("The operation has logged %d MiB; the rest is dropped", maxLogSize>>20)
	}
	inv.run.post(func() { inv.run.reporter().emitQuoting(event, message) })
}

func (inv callbacks) Files() fs.FS {
	blueprint := inv.view.Blueprint()
	if record := inv.view.Record(inv.Spec.Instance); record != nil && record.BasisFor(inv.Spec.Operation) != nil {
		blueprint = cmp.Or(record.Basis.Blueprint, blueprint)
	}
	return watchedFiles{inv.run.filesUnder(inv.view.Plan(), blueprint), inv.invocation}
}

func (inv callbacks) InitScript(ctx context.Context, host plan.InstanceID) (string, error) {
	agents, record := inv.run.executor.config.Agents, inv.view.Record(host)
	if agents == nil || record == nil {
		return "", nil
	}
	instance, err := inv.copyOf(ctx, record)
	if err != nil {
		return "", plugins.Fatal(err)
	}
	return agents.InitScript(ctx, inv.call, instance)
}

// Grant implements plugins.Grantee.
func (inv callbacks) Grant() *plugins.Grant { return inv.run.grant }

func (inv callbacks) MaxResources() int {
	if inv.run.grant == nil {
		return 0
	}
	return inv.run.executor.config.MaxStackResources
}

func (inv callbacks) Secrets() plugins.Secrets {
	return operationSecrets{secrets{inv.run.Deployment}, inv.invocation}
}
