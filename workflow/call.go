package workflow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// invocation is one call of an operation, and implements its plugins.Engine.
type invocation struct {
	run *run
	machine.Dispatch
	mapping plan.Operation
	// plugin and operation are nil if this process has no such function.
	plugin    *plugins.Plugin
	operation plugins.Operation
	// view is the run's topology, or for a preflight the one that it will be.
	view *topology.Topology
	// onAgent tells that the call has been sent to its host's agent.
	onAgent bool
	// preflight leaves what is not known yet unevaluated, and saves nothing.
	preflight bool
	// dryAdoption is a preflight that evaluates everything, and whose checkpoints pass.
	dryAdoption bool

	call *plugins.Call
	// result is what the operation has returned, if a workflow's function has asked for it.
	result any
	// drafts are the instances that the operation may change.
	drafts []*draft
	// note, if set, is what the engine itself adds to the task's instance.
	note func(*model.Instance)
	// nests counts the calls of Nest, the last of which may have left children.
	nests    int32
	children graph.Graph
	// wanted is how much of the run's room it needs, and carrying how much it has.
	wanted, carrying int64

	// given is all that the operation has been handed, which tells what is secret in all that it writes.
	given redact.Given

	mu        sync.Mutex // guards the fields below
	followUps map[string]time.Time
	logged    int
	// opened holds the names of the blueprint's files that the operation has read.
	opened map[string]bool
}

func (r *run) newInvocation(dispatch machine.Dispatch) *invocation {
	mapping, _ := r.topology.Mapping(dispatch.Spec)
	inv := &invocation{run: r, Dispatch: dispatch, mapping: mapping, view: r.topology}
	inv.plugin, inv.operation = r.executor.find(r.topology.Plan(), mapping)
	if dispatch.Spec.Adopts != "" {
		inv.operation = adoption(inv.plugin)
	}
	return inv
}

func (inv *invocation) ownsResources() bool {
	return inv.plugin != nil && (inv.plugin.OwnsResources || inv.plugin.Reviser != nil)
}

// prepare builds the call. Expressions are evaluated afresh each time.
func (inv *invocation) prepare(ctx context.Context) error {
	execution, task := inv.run.execution, inv.Spec
	// The records are read before the inputs, so that a write which follows from a stale input is a conflict.
	self := inv.view.Record(task.Instance)
	var target *model.Instance
	if task.Link != nil {
		target = inv.view.Record(task.Link.Target)
	}
	if self.BasisFor(task.Operation) != nil {
		inv.mapping.Inputs = inv.run.taintPlain(inv.mapping.Inputs)
	}
	inputs, err := inv.evaluate(ctx, inv.mapping.Inputs, task.Subject())
	if err != nil {
		return err
	}
	overlay, err := inv.evaluate(ctx, task.Expressions, task.Subject())
	if err != nil {
		return err
	}
	maps.Copy(inputs, overlay)
	maps.Copy(inputs, value.CloneMap(task.Inputs))
	call := inv.newCall(inputs)
	if call.Self, err = inv.draft(ctx, self); err != nil {
		return err
	}
	call.MayDestroy = inv.view.Record(task.Instance).Owed.Destroys
	call.Update = updateFor(execution.Update, inv.view, task.Instance)
	if task.Link != nil {
		call.Source = call.Self
		if call.Target, err = inv.draft(ctx, target); err != nil {
			return err
		}
		if task.Link.OnTarget {
			call.Self = call.Target
		}
	}
	inv.call = call
	return nil
}

func (inv *invocation) newCall(inputs value.Map) *plugins.Call {
	execution := inv.run.execution
	return &plugins.Call{
		ID:     string(execution.ID) + "-" + strconv.Itoa(int(inv.Task)) + "-" + strconv.Itoa(int(inv.Attempt)),
		Tenant: execution.Deployment.Tenant, Blueprint: inv.view.Blueprint(), Deployment: execution.Deployment.ID,
		Execution: string(execution.ID), Workflow: planner.KnownAs(inv.view.Plan(), execution.Workflow),
		Operation: cmp.Or(inv.Spec.Adopts, inv.Spec.Operation),
		Plugin:    inv.view.Plan().Plugins[inv.mapping.Plugin], Function: inv.mapping.Function, Inputs: inputs,
		Retry: int(inv.Retry), MaxRetries: inv.maxRetries(), Interrupted: inv.Interrupted,
		Memo: value.CloneMap(inv.Memo), Engine: inv.engine(), Confinement: inv.run.confinement,
		DeploymentUID: inv.run.record.UID,
	}
}

func (inv *invocation) draft(ctx context.Context, record *model.Instance) (*plugins.Instance, error) {
	instance, err := inv.copyOf(ctx, record)
	if err == nil {
		d := &draft{Instance: instance, savedRuntime: record.Runtime, savedPrivate: record.Private}
		inv.drafts = append(inv.drafts, d)
	}
	return instance, err
}

func (inv *invocation) copyOf(ctx context.Context, record *model.Instance) (*plugins.Instance, error) {
	node := inv.view.NodeOf(record.ID)
	expressions := node.WithSecrets().Properties
	if record.Retired != nil {
		expressions = inv.run.taintPlain(planner.Known(expressions))
	}
	properties, err := inv.evaluate(ctx, expressions, plan.Subject{Self: record.ID})
	if err != nil {
		return nil, fmt.Errorf("properties of node %q: %w", node.ID, err)
	}
	return &plugins.Instance{
		ID:         record.ID,
		Node:       node.ID,
		Types:      node.Types,
		Index:      record.Index,
		Host:       record.Host,
		HostIP:     inv.hostIP(ctx, record.Host),
		Mark:       inv.run.mark(record),
		Generation: record.Generation,
		Properties: properties,
		Runtime:    inv.taints().handRuntime(record),
		Private:    value.CloneMap(record.Private),
	}, nil
}

// hostIP is "" while the address is unknown, which only some operations mind. A retired generation may have
// outlasted the record of its host.
func (inv *invocation) hostIP(ctx context.Context, host plan.InstanceID) string {
	if inv.view.Record(host) == nil {
		return ""
	}
	if ip, _ := inv.view.RuntimeProperties(host)["ip"].(string); ip != "" {
		return ip
	}
	evaluated, _ := inv.evaluate(ctx, value.Map{"ip": inv.view.NodeOf(host).WithSecrets().Properties["ip"]},
		plan.Subject{Self: host})
	ip, _ := evaluated["ip"].(string)
	return ip
}

func (inv *invocation) evaluate(ctx context.Context, expressions value.Map, subject plan.Subject) (value.Map, error) {
	scope := inv.run.scope(ctx)
	scope.Topology = inv.view
	if inv.preflight && !inv.dryAdoption {
		return inv.taints().hand(evaluateKnown(expressions, subject, scope)), nil
	}
	values, scale := make(value.Map, len(expressions)), weight.Scale{Limit: maxEvaluated}
	for name, expression := range expressions {
		v, err := inv.run.evaluateTainted(expression, subject, scope)
		if err != nil {
			return nil, err
		}
		if err := scale.Add(v); err != nil {
			return nil, fmt.Errorf("the values, with %q: %w", name, err)
		}
		values[name] = v
	}
	return inv.taints().hand(values), nil
}

// mark derives a generation's ownership mark from ids that are committed before
// any operation runs. It begins with the store's id, which an audit can list by.
func (d *Deployment) mark(record *model.Instance) string {
	seed := d.record.UID + "/" + string(record.ID)
	if record.Retired != nil {
		seed = d.record.UID + "/" + string(record.Retired.Of)
	}
	if record.Generation > 0 {
		seed += "/" + strconv.Itoa(record.Generation)
	}
	digest := sha256.Sum256([]byte(seed))
	return d.executor.markPrefix() + hex.EncodeToString(digest[:12])
}

// InDeployment implements plugins.Ownership.
func (inv callbacks) InDeployment(mark string) bool {
	records := slices.Concat(inv.view.Records(), inv.view.Aside())
	return slices.ContainsFunc(records, func(record *model.Instance) bool { return inv.run.mark(record) == mark })
}

func (e *Executor) markPrefix() string { return "cfy-" + e.config.Store.ID() + "-" }
