package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// maxProcedureTasks bounds procedures that inline each other many times over.
const maxProcedureTasks = 1_000_000

// performance plans one run of a procedure: the workflow's own, or one that a step inlines.
type performance struct {
	*provisioner
	workflow  plan.Workflow
	arguments value.Map
	// within leads to the step that inlines it, as in graph.Task.Step.
	within []string
	// guards are those that may pass all of it over.
	guards []graph.TaskID
	// start is the task that all of it follows.
	start graph.TaskID
	remit
}

// followsProcedure is false for an install or an uninstall that is asked to be the standard one, or is of a part.
func followsProcedure(declared plan.Workflow, p *parameters) bool {
	if declared.Procedure == nil || declared.Function == plan.RunProcedure {
		return declared.Procedure != nil
	}
	return !p.flag(plan.StandardParameter, false) &&
		len(p.list("type_names"))+len(p.list("node_ids"))+len(p.list("node_instance_ids")) == 0
}

func newPerformance(b *builder, declared plan.Workflow, p *parameters) performance {
	ignoreFailure := purposeOf(declared) == plan.Uninstall && p.flag("ignore_failure", false)
	return performance{
		provisioner: newProvisioner(b, declared.Procedure.Helpers, ignoreFailure),
		workflow:    declared, arguments: argumentsOf(declared, p.values), start: b.add(graph.Task{}),
	}
}

func planProcedure(b *builder, declared plan.Workflow, p *parameters) error {
	performed := newPerformance(b, declared, p)
	for _, required := range performed.preconditions() {
		if b.facts == NoFacts {
			break
		}
		test := required.Tests[0]
		holds, err := b.facts.Evaluate(Outlook{Topology: b.topology}, test.Subject.Self, test.Expression.V)
		if err != nil {
			return fmt.Errorf("%s: %w", required.Refusal, err)
		} else if holds != true {
			return errors.New(required.Refusal)
		}
	}
	_, err := performed.whole()
	performed.orderAfterNamed(nil)
	return err
}

// argumentsOf gives each parameter its default if it has no value, and taints the hidden ones.
func argumentsOf(declared plan.Workflow, given value.Map) value.Map {
	arguments := value.Map{}
	for name, parameter := range declared.Parameters {
		argument, isGiven := given[name]
		if expression, isComputed := declared.Procedure.Defaults[name]; !isGiven && isComputed {
			argument = expression
		} else if !isGiven {
			argument = parameter.Default.V
		}
		if parameter.Hidden {
			argument = value.Hide(argument, argument)
		}
		arguments[name] = argument
	}
	return arguments
}

// bind puts the arguments into an expression.
func (p performance) bind(expression any) any {
	return value.Transform(expression, func(leaf any) any {
		call, isCall := leaf.(*value.Call)
		if !isCall {
			return leaf
		} else if call.Name == plan.ParameterCall {
			return p.arguments[value.Text(call.Args)]
		}
		return &value.Call{Name: call.Name, Args: p.bind(call.Args), Pos: call.Pos}
	})
}

// bindInputs leaves out those that are a parameter with no value, so that the defaults stand.
func (p performance) bindInputs(inputs value.Map) value.Map {
	bound := value.Map{}
	for name, input := range inputs {
		if v := p.bind(input); v != nil || input == nil {
			bound[name] = v
		}
	}
	return bound
}

func (p performance) preconditions() (all []*graph.Guard) {
	for _, condition := range p.workflow.Procedure.Preconditions {
		add := func(self plan.InstanceID, whose string) {
			test := graph.Test{Subject: plan.Subject{Self: self}, Expression: value.Box{V: p.bind(condition.Test.V)}}
			refusal := fmt.Sprintf("the precondition at %s does not hold%s", condition.Pos, whose)
			all = append(all, &graph.Guard{Tests: []graph.Test{test}, Refusal: refusal})
		}
		if condition.Node == "" {
			add("", "")
		}
		for _, instance := range p.topology.InstancesOf(condition.Node) {
			add(instance.ID, " for "+string(instance.ID))
		}
	}
	return all
}

// whole adds all that runs unless a step fails, and returns the last task.
func (p performance) whole() (graph.TaskID, error) {
	purpose := purposeOf(p.workflow)
	if purpose != "" {
		p.remit = p.remitOf(p.workflow)
	}
	if err := p.follow(firstSteps(p.workflow.Procedure)); err != nil {
		return 0, err
	}
	switch purpose {
	case plan.Install:
		p.finishInstall()
	case plan.Uninstall:
		if err := p.finishUninstall(); err != nil {
			return 0, err
		}
	default:
	}
	return p.joinSince(p.start), nil
}

// firstSteps names those that no other does.
func firstSteps(procedure *plan.Procedure) (first []string) {
	named := map[string]bool{}
	for _, step := range procedure.Steps {
		if !named[step.Name] {
			first = append(first, step.Name)
		}
		for _, next := range slices.Concat(step.OnSuccess, step.OnFailure) {
			named[next] = true
		}
	}
	return first
}

// successPath returns the named steps with all that follow their success, in order.
func successPath(procedure *plan.Procedure, first []string) (steps []plan.Step) {
	reached := map[string]bool{}
	reach := func(names []string) {
		for _, name := range names {
			reached[name] = true
		}
	}
	reach(first)
	for _, step := range procedure.Steps {
		if reached[step.Name] {
			steps = append(steps, step)
			reach(step.OnSuccess)
		}
	}
	return steps
}

// follow adds the successPath of some steps. None waits for a step that is not on it.
func (p performance) follow(first []string) error {
	awaited := map[string][]graph.TaskID{}
	for _, step := range successPath(p.workflow.Procedure, first) {
		if len(p.graph.Tasks) > maxProcedureTasks {
			return fmt.Errorf("the workflow has more than %d tasks, with all that it inlines", maxProcedureTasks)
		}
		begun := p.add(graph.Task{After: append(awaited[step.Name], p.start)})
		if err := p.stepper(step).take(begun); err != nil {
			return err
		}
		ended := p.joinSince(begun)
		for _, next := range step.OnSuccess {
			awaited[next] = append(awaited[next], ended)
		}
	}
	return nil
}

// inlined returns the performance of the procedure that an activity of a step names.
func (p performance) inlined(step string, activity plan.Activity) performance {
	inner := p
	inner.workflow = p.topology.Plan().Workflows[activity.Name]
	inner.arguments = argumentsOf(inner.workflow, p.bindInputs(activity.Inputs))
	inner.within = append(slices.Clip(p.within), step, activity.Name)
	return inner
}

// Recover plans the steps that answer the failure of some tasks of a procedure. It may give no task.
func Recover(r Request, failed []*graph.Task) (graph.Graph, error) {
	b := newBuilder(r.Topology)
	b.suffix, b.facts = r.Suffix, r.Facts
	p := newPerformance(b, r.Topology.Plan().Workflows[r.Workflow], &parameters{values: r.Parameters})
	var paths [][]string
	for _, task := range failed {
		paths = append(paths, task.Step)
	}
	err := p.answer(paths)
	p.orderAfterNamed(nil)
	if !slices.ContainsFunc(b.graph.Tasks, func(task graph.Task) bool { return task.Operation != "" }) {
		return graph.Graph{}, err
	}
	return b.graph, err
}

// answer adds the handlers of the steps that paths lead through, those of an inlined procedure first.
func (p performance) answer(paths [][]string) error {
	var handlers []string
	for _, step := range p.workflow.Procedure.Steps {
		inside := map[string][][]string{}
		for _, path := range paths {
			if len(path) > 0 && path[0] == step.Name {
				handlers = append(handlers, step.OnFailure...)
			}
			if len(path) > 2 && path[0] == step.Name {
				inside[path[1]] = append(inside[path[1]], path[2:])
			}
		}
		for _, name := range slices.Sorted(maps.Keys(inside)) {
			activities := step.Targets[0].Activities
			at := slices.IndexFunc(activities, func(a plan.Activity) bool { return a.Kind == plan.Inline && a.Name == name })
			if err := p.inlined(step.Name, activities[at]).answer(inside[name]); err != nil {
				return err
			}
		}
	}
	p.start = p.joinSince(p.start)
	return p.follow(handlers)
}
