package manager

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const abandonWorkflow = planner.Abandon

// Exports writes a template's deployment as Heat's adopt takes it.
type Exports struct {
	records
	compiler *compiler
}

// Get is the one answer of the manager that has a deployment's secrets in clear, and so is for its authors.
func (s *Exports) Get(ctx context.Context, who auth.Principal, deployment string) (value.Map, error) {
	if err := who.Require(auth.Author); err != nil {
		return nil, err
	}
	d, err := s.open(ctx, who, deployment)
	if err != nil {
		return nil, err
	}
	return s.export(ctx, who, d)
}

func (s *Exports) export(ctx context.Context, who auth.Principal, d *workflow.Deployment) (value.Map, error) {
	record, t := d.Record(), d.Topology()
	switch _, abandons := t.Plan().Workflows[abandonWorkflow]; {
	case !abandons || t.Plan().Order != plan.SuccessorFirst:
		return nil, fault.New(fault.Invalid, "deployment %q cannot be exported: it is not made from a template, "+
			"or has not been updated since the last release", record.ID)
	case record.Busy():
		return nil, fault.New(fault.Busy, "Stack %s already has an action in progress.", record.ID)
	case len(t.Retired()) > 0:
		return nil, fault.New(fault.WrongState, "an update has not finished: repeat it or roll it back first")
	case slices.ContainsFunc(t.Records(), func(record *model.Instance) bool { return record.Suspension != "" }):
		return nil, fault.New(fault.WrongState, "%v", planner.ErrSuspended) // Heat would take it for running
	}
	source, err := s.compiler.portable(ctx, who, record)
	if err != nil {
		return nil, err
	}
	e := exporter{Deployment: d, portableSource: source, members: map[plan.NodeID][]*model.Instance{}}
	for _, instance := range t.Records() {
		if isResource(instance.Node) {
			e.members[instance.Node.Outer()] = append(e.members[instance.Node.Outer()], instance)
		}
	}
	exported, err := e.stack(ctx, "")
	source.environment["parameters"] = value.Reveal(map[string]any(t.Plan().Inputs))
	maps.Copy(exported, value.Map{"template": source.template, "environment": source.environment, "files": source.files})
	if !t.Activity().All {
		exported["status"] = string(Failed)
	}
	return value.Portable(exported).(map[string]any), err
}

type exporter struct {
	*workflow.Deployment
	portableSource
	// members has the resources of each stack, by the node that stands for it.
	members map[plan.NodeID][]*model.Instance
}

func (e exporter) stack(ctx context.Context, path plan.NodeID) (map[string]any, error) {
	resources := map[string]any{}
	exported := map[string]any{"action": string(store.StackCreate), "status": string(Complete), "resources": resources}
	member := strings.TrimPrefix(string(path)+"/resource", "/")
	names, err := e.Evaluate(ctx, value.Map{"stack": dsl.StackOf(plan.NodeID(member))})
	if err != nil {
		return exported, err
	}
	pair := value.Strings(value.Reveal(names["stack"]))
	exported["name"], exported["id"] = pair[0], pair[1]
	for _, record := range e.members[path] {
		if resources[nameOf(record.Node)], err = e.resource(ctx, record); err != nil {
			return exported, err
		}
	}
	return exported, nil
}

func (e exporter) resource(ctx context.Context, record *model.Instance) (map[string]any, error) {
	node := e.Topology().NodeOf(record.ID)
	if dsl.IsStack(node) {
		nested, err := e.stack(ctx, node.ID)
		if template := e.templateOf(node.Types.Type()); template != nil {
			nested["template"] = template
		}
		return nested, err
	}
	own, data := e.Export(record), map[string]any{}
	for name, text := range own.Data {
		data[name] = text
	}
	exported := map[string]any{
		"name": nameOf(node.ID), "type": node.Types.Type(), "resource_id": own.ID, "resource_data": data,
		"action": string(store.StackCreate), "status": string(Failed), "metadata": map[string]any{},
	}
	if record.State.Absent() {
		exported["action"], exported["status"], exported["resource_id"] = string(store.StackInit), string(Complete), nil
	}
	if record.State != lifecycle.Started {
		return exported, nil
	}
	// Heat adopts nothing without an id, even what no cloud holds.
	exported["status"], exported["resource_id"] = string(Complete), cmp.Or(own.ID, e.Record().ID+"-"+nameOf(node.ID))
	declared, has := node.Operations[lifecycle.Create].Inputs["metadata"]
	if !has {
		return exported, nil
	}
	evaluated, err := e.Evaluate(ctx, value.Map{string(node.ID): declared})
	exported["metadata"] = value.Reveal(evaluated[string(node.ID)])
	return exported, err
}

// Export returns a stack as Exports.Get does, with its tags.
func (s *Stacks) Export(ctx context.Context, who auth.Principal, ref StackRef) (value.Map, error) {
	stack, err := s.steerable(ctx, who, ref)
	if err != nil {
		return nil, err
	}
	exported, _, err := s.export(ctx, who, stack)
	return exported, err
}

func (s *Stacks) export(
	ctx context.Context, who auth.Principal, stack *store.Stack,
) (value.Map, *store.Deployment, error) {
	d, err := s.open(ctx, who, stack.ID)
	if err != nil {
		return nil, nil, err
	}
	exported, err := (&Exports{s.records, s.compiler}).export(ctx, who, d)
	if err == nil {
		exported["tags"] = value.List(stack.Tags)
	}
	return exported, d.Record(), err
}

// Abandon returns what Export would, and starts to remove the stack without its resources.
func (s *Stacks) Abandon(
	ctx context.Context, who auth.Principal, ref StackRef, grant Grantor,
) (exported value.Map, err error) {
	defer s.tender.wake()
	err = s.act(ctx, who, ref, grant, func(stack *store.Stack) (err error) {
		var read *store.Deployment
		if exported, read, err = s.export(ctx, who, stack); err != nil {
			return err
		}
		onlyAsExported := func(tx *store.Tx, e *store.Execution) error {
			d, err := tx.Deployments().Get(stack.DeploymentKey)
			if err == nil && d.Latest == e.ID { // the transaction may see the lease that it has taken
				d.Fence--
			}
			if err == nil && d.Fence != read.Fence {
				return fault.New(fault.Busy, "Stack %s has changed meanwhile: try again.", stack.ID)
			}
			return cmp.Or(err, begin(stack, store.StackDelete, unchanged)(tx, e))
		}
		_, err = s.start(ctx, who, stack, NewExecution{Workflow: abandonWorkflow}, onlyAsExported)
		return err
	})
	return exported, err
}

// removesAll tells whether a request uninstalls or abandons a deployment. It reads the plan only for a name that may.
func (s *Executions) removesAll(ctx context.Context, request workflow.Request) (bool, error) {
	if request.Workflow != "undeploy" && !strings.HasSuffix(request.Workflow, abandonWorkflow) {
		return request.Workflow == "uninstall", nil
	}
	p, err := s.planOf(ctx, request.Deployment)
	means := func(builtIn string) bool { return p != nil && planner.Means(p, request.Workflow, builtIn) }
	return means("uninstall") || means(abandonWorkflow), err
}

// planOf returns nil for a deployment that does not exist.
func (s *Executions) planOf(ctx context.Context, key store.DeploymentKey) (*plan.Plan, error) {
	return store.Read(ctx, s.store, func(v *store.View) (*plan.Plan, error) { return optional(v.Deployments().Plan(key)) })
}

// checkNotAbandoning keeps a delete from being acknowledged when the resources are going to stay.
func (s *Stacks) checkNotAbandoning(ctx context.Context, stack *store.Stack) error {
	if !isDeleting(stack) || stack.Execution == "" {
		return nil
	}
	return s.store.View(ctx, func(v *store.View) error {
		e, err := optional(v.Executions().Get(stack.Execution))
		if e != nil && e.Workflow == abandonWorkflow {
			return fault.New(fault.Busy, "Stack %s is being abandoned.", stack.ID)
		}
		return err
	})
}

// DropAbandoned deletes a deployment from a restored store. Its trust was given back when it was abandoned.
func DropAbandoned(tx *store.Tx, d *store.Deployment) error {
	_, err := dropDeployment(tx, actingFor(d.Tenant, d.CreatedBy), d)
	return err
}
