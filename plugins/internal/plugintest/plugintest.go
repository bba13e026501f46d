// Package plugintest runs operations against an engine held in memory.
package plugintest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing/fstest"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Engine implements plugins.Engine. Its exported fields are set before a run.
type Engine struct {
	FS     fs.FS
	Links  map[plan.InstanceID][]plugins.Relationship
	Script string
	Store  Secrets
	// OnCheckpoint may fail a checkpoint, as a crash would.
	OnCheckpoint func() error

	mu        sync.Mutex // guards the fields below
	logs      []string
	concealed []string
}

// NewEngine returns an engine with no files, links or secrets.
func NewEngine() *Engine {
	return &Engine{FS: fstest.MapFS{}, Links: map[plan.InstanceID][]plugins.Relationship{}, Store: Secrets{}}
}

// NewInstance returns the first instance of a node, with a mark of its own.
func NewInstance(node string, properties value.Map, types ...string) *plugins.Instance {
	return &plugins.Instance{
		ID: plan.InstanceID(node + "_abc123"), Node: plan.NodeID(node), Index: 1,
		Types:      append(plan.Hierarchy{"cloudify.nodes.Root"}, types...),
		Mark:       "cfy-" + strings.ToLower(rand.Text()),
		Properties: value.CloneMap(properties), Runtime: value.Map{}, Private: value.Map{},
	}
}

// Link relates source to target.
func (e *Engine) Link(source, target *plugins.Instance, types ...string) {
	e.Links[source.ID] = append(e.Links[source.ID], plugins.Relationship{
		Types: append(plan.Hierarchy{plan.DependsOn}, types...), Target: target,
	})
}

// Call returns a first attempt at function for self.
func (e *Engine) Call(function string, self *plugins.Instance, inputs value.Map) *plugins.Call {
	return &plugins.Call{
		ID: rand.Text(), Tenant: "default_tenant", Blueprint: "blueprint", Deployment: "deployment",
		Execution: "execution", Workflow: "install", Operation: "cloudify.interfaces.lifecycle.create",
		Function: function, Inputs: value.CloneMap(inputs), MaxRetries: 5,
		Self: self, Memo: value.Map{}, Engine: e,
	}
}

// Run calls the operation until it no longer waits. It does not retry.
func Run(ctx context.Context, plugin plugins.Plugin, call *plugins.Call) (any, error) {
	operation := plugin.Operations[call.Function]
	if operation == nil && plugin.Resolve != nil {
		operation = plugin.Resolve(call.Plugin, call.Function)
	}
	if operation == nil {
		return nil, fmt.Errorf("plugin %s has no function %s", plugin.Name, call.Function)
	}
	began := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		result, err := operation(ctx, call)
		wait, waiting := errors.AsType[*plugins.WaitError](err)
		if !waiting {
			return result, err
		}
		if time.Since(began) > wait.Limit {
			return nil, plugins.Fatalf("gave up %v", wait)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Checkpoint implements plugins.Engine.
func (e *Engine) Checkpoint(context.Context) error {
	if e.OnCheckpoint == nil {
		return nil
	}
	return e.OnCheckpoint()
}

// Refresh implements plugins.Engine. The call's maps are the stored ones.
func (*Engine) Refresh(context.Context) error { return nil }

// RefreshInstance implements plugins.Engine.
func (*Engine) RefreshInstance(context.Context, plan.InstanceID) error { return nil }

// FollowUp implements plugins.Engine. A lone call has no execution to follow it up in.
func (*Engine) FollowUp(string, time.Duration) {}

// Relationships implements plugins.Engine.
func (e *Engine) Relationships(_ context.Context, of plan.InstanceID) ([]plugins.Relationship, error) {
	return e.Links[of], nil
}

// Log implements plugins.Engine.
func (e *Engine) Log(level slog.Level, message string) { e.add(&e.logs, level.String()+" "+message) }

// Conceal implements plugins.Engine.
func (e *Engine) Conceal(text string) { e.add(&e.concealed, text) }

// Files implements plugins.Engine.
func (e *Engine) Files() fs.FS { return e.FS }

// InitScript implements plugins.Engine.
func (e *Engine) InitScript(context.Context, plan.InstanceID) (string, error) { return e.Script, nil }

// Secrets implements plugins.Engine.
func (e *Engine) Secrets() plugins.Secrets { return e.Store }

// Logs returns the lines logged so far, each led by its level.
func (e *Engine) Logs() []string { return e.read(&e.logs) }

// Concealed returns the texts concealed so far.
func (e *Engine) Concealed() []string { return e.read(&e.concealed) }

func (e *Engine) add(list *[]string, item string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	*list = append(*list, item)
}

func (e *Engine) read(list *[]string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(*list)
}

// Secrets implements plugins.Secrets for one goroutine.
type Secrets map[string]string

// Get implements plugins.Secrets.
func (s Secrets) Get(_ context.Context, key string) (string, error) {
	secret, ok := s[key]
	if !ok {
		return "", fmt.Errorf("secret %q: %w", key, fs.ErrNotExist)
	}
	return secret, nil
}

// Set implements plugins.Secrets.
func (s Secrets) Set(_ context.Context, key, secret string) error {
	s[key] = secret
	return nil
}

// Delete implements plugins.Secrets.
func (s Secrets) Delete(_ context.Context, key string) error {
	delete(s, key)
	return nil
}
