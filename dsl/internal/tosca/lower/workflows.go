package lower

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// standsFor gives the standard workflow whose place a template's own takes.
var standsFor = map[string]string{
	"install": "install", "deploy": "install", "uninstall": "uninstall", "undeploy": "uninstall",
}

// states are those of the specification, and the two that other orchestrators add.
var states = []string{
	"initial", "creating", "created", "configuring", "configured", "starting", "started", "stopping", "stopped",
	"deleting", "deleted", "error",
}

// onlyAttribute are the states that an instance's record does not take. Only its create and its delete
// may decide whether it exists.
var onlyAttribute = []string{"initial", "creating", "deleted", "error"}

// procedures turns the template's workflows into the plan's. The nodes must have their operations.
type procedures struct{ *lowering }

func (l *lowering) procedures() procedures { return procedures{l} }

// survey notes the attributes that workflows read.
func (l procedures) survey(workflows map[string]service.Workflow) {
	for _, w := range workflows {
		l.noteReads(w.Defaults, nil)
		for _, condition := range w.Preconditions {
			l.noteReads(condition.Test.V, map[string]*node{service.Self: l.byID[condition.Node]})
		}
		for _, step := range w.Steps {
			for _, target := range step.Targets {
				n := l.byID[target.Node]
				keywords := map[string]*node{service.Self: n, service.Source: n, service.Target: l.byID[target.Toward]}
				l.noteReads(target.Filter, keywords)
				for _, activity := range target.Activities {
					l.noteReads(activity.Inputs, keywords)
				}
			}
		}
	}
}

func (l procedures) build(workflows map[string]service.Workflow) {
	var helpers []plan.NodeID
	for _, n := range l.plan.Nodes {
		if l.byID[n.ID] == nil {
			helpers = append(helpers, n.ID)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(workflows)) {
		w := workflows[name]
		made := plan.Workflow{Function: plan.RunProcedure, Parameters: w.Parameters}
		standard := standsFor[name]
		if standard != "" {
			made = l.inPlaceOf(standard, w)
		} else if displaced, isStandard := standardWorkflows()[name]; isStandard {
			l.plan.Workflows[plan.BuiltInPrefix+name] = displaced
		}
		made.Procedure = &plan.Procedure{
			Preconditions: w.Preconditions, Steps: l.steps(w.Steps), Defaults: w.Defaults, Helpers: helpers,
		}
		l.plan.Workflows[name] = made
		if _, stated := workflows[standard]; standard != "" && !stated {
			l.plan.Workflows[standard] = made
		}
	}
}

// inPlaceOf declares an install or an uninstall that takes the template's parameters too.
func (l procedures) inPlaceOf(standard string, w service.Workflow) plan.Workflow {
	made := standardWorkflows()[standard]
	parameters := map[string]plan.Parameter{plan.StandardParameter: {
		Type: "boolean", Optional: true, Description: "Whether to pass over the template's own steps.",
	}}
	maps.Copy(parameters, made.Parameters)
	for _, name := range slices.Sorted(maps.Keys(w.Parameters)) {
		if _, taken := parameters[name]; taken {
			l.obstacle(w.Pos, "the input %q has a meaning of its own to %s: give it another name", name, standard)
		}
		parameters[name] = w.Parameters[name]
	}
	made.Parameters = parameters
	return made
}

func (l procedures) steps(declared []service.Step) (steps []plan.Step) {
	for _, d := range declared {
		step := plan.Step{Name: d.Name, OnSuccess: d.OnSuccess, OnFailure: d.OnFailure}
		for _, t := range d.Targets {
			if l.byID[t.Node] == nil {
				continue // the compiler has said why
			}
			target := plan.StepTarget{Node: t.Node, Toward: t.Toward, Filter: value.Box{V: t.Filter}}
			for _, activity := range t.Activities {
				target.Activities = append(target.Activities, l.activity(t, activity))
			}
			step.Targets = append(step.Targets, target)
		}
		steps = append(steps, step)
	}
	return steps
}

func (l procedures) activity(t service.StepTarget, a service.Activity) plan.Activity {
	switch n := l.byID[t.Node]; {
	case a.Name == "":
	case a.Kind == service.Inline:
		return plan.Activity{Kind: plan.Inline, Name: a.Name, Inputs: a.Inputs}
	case a.Kind == service.CallOperation && t.Toward != "":
		return l.callBetween(n, t, a)
	case a.Kind == service.CallOperation:
		return l.call(n, t.Host, a)
	case t.Toward != "":
		l.obstacle(a.Pos, "%s is for a node, and this step is about a relationship", a.Kind)
	case len(a.Inputs) > 0:
		l.obstacle(a.Pos, "%s %s takes no inputs", a.Kind, a.Name)
	case a.Kind == service.SetState:
		return l.setState(n, a)
	default:
		return l.delegate(n, a)
	}
	return plan.Activity{Kind: plan.Call}
}

func lastPart(operation string) string { return operation[strings.LastIndexByte(operation, '.')+1:] }

func (l procedures) call(n *node, host string, a service.Activity) plan.Activity {
	for _, operation := range n.Operations {
		if operation.FullName() == a.Name {
			l.checkHost(host, a, operation, n.siteOf)
		}
	}
	made := plan.Activity{Kind: plan.Call, Name: a.Name, Inputs: a.Inputs}
	switch name := lastPart(a.Name); {
	case a.Role != service.Standard:
	case name == "create":
		made.Kind, made.Name = plan.Create, l.createAgain(n)
	case name == "delete":
		made.Kind = plan.Delete
	case name == "start":
		made.Name, made.State = lifecycle+name, "started"
	case name == "stop":
		made.Name, made.State = l.stopOnly(n), "stopped"
	}
	return made
}

// createAgain returns an operation that runs a node's create and, unlike the lifecycle's, begins no new installation.
func (l procedures) createAgain(n *node) string {
	const name = "workflow.create"
	if declared := n.operation("create"); declared != nil {
		n.planned.Operations[name] = own("run", n.planned.Operations[lifecycle+"create"].Inputs, declared)
	}
	return name
}

// stopOnly returns an operation that stops a node and, unlike the lifecycle's, leaves its relationships as they are.
func (l procedures) stopOnly(n *node) string {
	const name = "workflow.stop"
	if stop, mapped := n.planned.Operations[lifecycle+"stop"]; mapped {
		n.planned.Operations[name] = own("stop_only", stop.Inputs, n.operation("stop"))
	}
	return name
}

func (l procedures) callBetween(source *node, t service.StepTarget, a service.Activity) plan.Activity {
	where := func(operation service.Operation) site { return siteBetween(source, l.byID[t.Toward], operation) }
	for _, r := range source.Relationships {
		for _, operation := range r.Operations {
			switch {
			case r.Target != t.Toward || operation.FullName() != a.Name:
			case r.Requirement == t.Requirement:
				l.checkHost(t.Host, a, operation, where)
			default:
				l.obstacle(a.Pos, "%s cannot be called for %q alone, as %q has it too and leads to the same node",
					a.Name, t.Requirement, r.Requirement)
			}
		}
	}
	for _, r := range source.planned.Relationships {
		if r.Target == t.Toward && a.Role == service.Configure {
			keepTrack(r.SourceOperations, a.Name)
		}
	}
	return plan.Activity{Kind: plan.Call, Name: a.Name, Inputs: a.Inputs}
}

// keepTrack makes an operation that adds or removes a link record what it has done. The link is then taken back once,
// by whichever workflow comes to it.
func keepTrack(operations plan.Operations, name string) {
	establish := operations[linkLifecycle+"establish"]
	called, implemented := operations[name]
	switch undo := establish.Inputs[undoInput]; {
	case undo == nil:
	case slices.Contains(phases["establish"], lastPart(name)):
		establish.Inputs = stated(map[string]any{stepsInput: called.Inputs[stepsInput], undoInput: undo})
		operations[name] = establish
	case slices.Contains(phases["unlink"], lastPart(name)) && implemented:
		called.Function = ownPlugin + ".unlink_part"
		operations[name] = called
	}
}

// checkHost refuses a step's operation_host that would move an operation.
func (l procedures) checkHost(
	host string, a service.Activity, o service.Operation, where func(service.Operation) site,
) {
	moved := o
	moved.Host = host
	if host != "" && where(moved) != where(o) {
		l.obstacle(a.Pos, "a step's operation_host cannot move %s to %s", a.Name, host).
			Hint = "state it in the operation's implementation"
	}
}

func (l procedures) setState(n *node, a service.Activity) plan.Activity {
	made := plan.Activity{Kind: plan.Call, Name: "workflow.set_state:" + a.Name}
	if !slices.Contains(states, a.Name) {
		l.obstacle(a.Pos, "there is no state %q", a.Name).Hint = oneOf(states)
		return made
	}
	n.planned.Operations[made.Name] = own("set_state", value.Map{"state": a.Name}, nil)
	if !slices.Contains(onlyAttribute, a.Name) {
		made.State = a.Name
	}
	return made
}

func (l procedures) delegate(n *node, a service.Activity) plan.Activity {
	switch {
	case standsFor[a.Name] != "":
		return plan.Activity{Kind: plan.ActivityKind(standsFor[a.Name])}
	case a.Name == "start":
		return plan.Activity{Kind: plan.Call, Name: lifecycle + a.Name, State: "started"}
	case a.Name == "stop":
		l.warnOfRunningServer(n, a.Pos)
		return plan.Activity{Kind: plan.Call, Name: l.stopOnly(n), State: "stopped"}
	}
	l.obstacle(a.Pos, "there is no workflow %q to delegate to", a.Name).
		Hint = oneOf(append(slices.Sorted(maps.Keys(standsFor)), "start", "stop"))
	return plan.Activity{Kind: plan.Call}
}

func (l procedures) warnOfRunningServer(n *node, pos diag.Pos) {
	if n.Types.Is(computeType) && n.resource != nil {
		l.report.Warnf(pos, "this runs the stop operation of %q, and leaves its server running", n.ID)
	}
}

func oneOf(names []string) string { return "use one of " + strings.Join(names, ", ") }
