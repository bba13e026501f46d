package workflow

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// lastWriteKey holds, in a call's memo, the id of the Write that was last saved.
const lastWriteKey = "python.write"

// ErrOutOfReach is wrapped by the refusal of what an agent may not know or change.
var ErrOutOfReach = errors.New("is out of the agent's reach")

// Caller is a running operation of a Python plugin, as Config.API sees it. It shows the
// operation's own deployment as the executor has it, with nothing withheld but from an agent.
type Caller struct {
	inv *invocation
	// reach returns the instances that an agent may read.
	reach func() map[plan.InstanceID]bool
}

type callerKey struct{}

// CallerOf returns the one that has made a request.
func CallerOf(ctx context.Context) Caller { return ctx.Value(callerKey{}).(Caller) }

// Request implements plugins.API.
func (inv callbacks) Request(ctx context.Context, request plugins.Request) (plugins.Response, error) {
	executor := inv.run.executor
	if inv.plugin == nil || inv.plugin != executor.python {
		return plugins.Response{}, plugins.Fatal(unknownFunction(inv.mapping))
	}
	ctx = context.WithValue(ctx, callerKey{}, Caller{inv.invocation, sync.OnceValue(inv.agentsReach)})
	r, err := http.NewRequestWithContext(ctx, request.Method, request.URI, bytes.NewReader(request.Body))
	if err != nil {
		return plugins.Response{Status: http.StatusBadRequest}, nil //nolint:nilerr // it is the answer
	}
	maps.Copy(r.Header, request.Header)
	response := executor.config.API(r)
	if response.Status == http.StatusServiceUnavailable {
		return response, store.ErrUnavailable
	}
	// The process may outlive this one, so the next must know each secret that it is
	// handed. And a checkpoint tells whether a failure is that of the run's own commit.
	if inv.run.hasUnsaved() || response.Status == http.StatusInternalServerError {
		if err := inv.Checkpoint(ctx); err != nil {
			return response, err
		}
	}
	select {
	case <-inv.run.gone:
		return response, errRunGone
	default: // a run that is stopping has refused for a reason that is not the plugin's
		return response, context.Cause(ctx)
	}
}

// Call returns the operation's.
func (c Caller) Call() *plugins.Call { return c.inv.call }

// Deployment returns the record of the operation's.
func (c Caller) Deployment() *store.Deployment { return c.inv.run.record }

// Execution returns the record of the operation's, of which only what never changes may be read.
func (c Caller) Execution() *store.Execution { return c.inv.run.execution }

// Topology returns the deployment's. What it holds is handed over by Runtime, Properties and Evaluate.
func (c Caller) Topology() *topology.Topology { return c.inv.view }

// Files returns the blueprint's. Unlike those of the call's Engine, they do not count as used when they are read.
func (c Caller) Files() fs.FS { return c.inv.run.filesUnder(c.inv.view.Plan(), c.inv.view.Blueprint()) }

// Mapping returns what the operation is mapped to.
func (c Caller) Mapping() plan.Operation { return c.inv.mapping }

// OnAgent tells that the operation runs on a host, which anyone who has got into that can speak for.
func (c Caller) OnAgent() bool { return c.inv.onAgent }

// Code returns what the operation's environment is built from, with its wagon if it has one.
func (c Caller) Code(ctx context.Context) (python.Code, *io.SectionReader, error) {
	if c.inv.Spec.RunsWorkflow() {
		return c.inv.run.library().codeOfWorkflow(ctx, c.inv.call.Plugin, c.inv.mapping)
	}
	return c.inv.run.library().codeOf(ctx, c.inv.call.Plugin, c.inv.mapping, c.OnAgent())
}

// Reaches tells whether the operation may read an instance.
func (c Caller) Reaches(id plan.InstanceID) bool { return !c.OnAgent() || c.reach()[id] }

// agentsReach goes one step beyond the operation's host.
func (inv callbacks) agentsReach() map[plan.InstanceID]bool {
	reach, followed := map[plan.InstanceID]bool{}, map[plan.InstanceID]bool{}
	var near []plan.InstanceID
	for _, d := range inv.drafts {
		near = append(near, d.ID)
	}
	for i := 0; i < len(near); i++ {
		record := inv.view.Record(near[i])
		if record == nil || followed[record.ID] {
			continue
		}
		followed[record.ID], reach[record.ID], reach[record.Host] = true, true, true
		for _, link := range record.Links {
			reach[link.Target] = true
			if target := inv.view.Record(link.Target); target != nil && target.Host == inv.call.Self.Host {
				near = append(near, target.ID)
			}
		}
	}
	return reach
}

// Runtime returns a copy of an instance's runtime properties.
func (c Caller) Runtime(record *model.Instance) value.Map { return c.inv.taints().handRuntime(record) }

// Properties returns a node's. Unless they are evaluated for an instance, they may still hold calls.
func (c Caller) Properties(ctx context.Context, node *plan.Node, evaluatedFor *model.Instance) (value.Map, error) {
	properties := maps.Clone(node.WithSecrets().Properties)
	delete(properties, plan.ChildrenProperty)
	if evaluatedFor == nil {
		properties = c.inv.taints().hand(properties)
	} else if instance, err := c.inv.copyOf(ctx, evaluatedFor); err == nil {
		properties = instance.Properties
	} else {
		return nil, err
	}
	if c.OnAgent() {
		properties = model.ForAgent(properties)
	}
	return properties, nil
}

// Withhold returns values as the API shows them to users.
func (c Caller) Withhold(values value.Map) value.Map { return c.inv.run.redactor.ShowMap(values) }

// HoldsHidden tells whether a text was made from what not all of the tenant may read.
func (c Caller) HoldsHidden(text string) bool { return c.inv.taints().holdsHidden(text) }

// Evaluate returns the present values of expressions.
func (c Caller) Evaluate(ctx context.Context, expressions value.Map, subject plan.Subject) (value.Map, error) {
	return c.inv.evaluate(ctx, expressions, subject)
}

// Write is a change of an instance.
type Write struct {
	// ID tells a write that is sent again from a new one.
	ID string `json:"id"`
	model.Change
	// State is "" to leave it as it is.
	State lifecycle.State `json:"state"`
	// System is nil to leave the system properties as they are.
	System value.Map `json:"system_properties"`
}

// Write returns once a change is durable, or with a plugins.ConflictError has changed nothing.
func (c Caller) Write(ctx context.Context, record *model.Instance, w Write) error {
	inv := c.inv
	at := slices.IndexFunc(inv.drafts, func(d *draft) bool { return d.ID == record.ID })
	onlyRuntime := w.State == "" && w.System == nil
	if c.OnAgent() && (at < 0 || !onlyRuntime) {
		return fmt.Errorf("that change of %s %w", record.ID, ErrOutOfReach)
	} else if at < 0 {
		at, inv.drafts = len(inv.drafts), append(inv.drafts, &draft{Instance: &plugins.Instance{ID: record.ID}})
	}
	if err := c.writeRuntime(ctx, inv.drafts[at], record, w); err != nil || onlyRuntime {
		return err
	}
	system := value.Map{}
	for key, v := range w.System { // users are shown the findings among them
		system[key] = value.Mask(inv.run.redactor.Taint(v))
	}
	inv.run.post(func() {
		inv.run.topology.Update(record.ID, func(record *model.Instance) {
			record.State = cmp.Or(w.State, record.State)
			if w.System != nil {
				record.SetSystemProperties(system)
			}
		})
		inv.run.touch(record.ID)
	})
	return inv.callbacks().Checkpoint(ctx)
}

func (c Caller) writeRuntime(ctx context.Context, d *draft, record *model.Instance, w Write) error {
	memo := c.inv.call.Memo
	if memo[lastWriteKey] == w.ID {
		return nil
	}
	d.reload(record)
	if key, stale := w.Stale(d.Runtime); stale {
		return &plugins.ConflictError{Instance: record.ID, Key: key}
	}
	w.ApplyTo(d.Runtime)
	memo[lastWriteKey] = w.ID
	err := c.inv.callbacks().Checkpoint(ctx)
	if err != nil {
		d.reload(record)
		delete(memo, lastWriteKey)
	}
	return err
}
