package planner

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// stepper plans one step of a procedure.
type stepper struct {
	performance
	step plan.Step
}

func (p performance) stepper(step plan.Step) stepper { return stepper{p, step} }

// actor is an instance, or one of its links, as it goes through a step's activities.
type actor struct {
	target   plan.StepTarget
	instance plan.InstanceID
	link     *graph.Link
	// guards may pass its activities over, and last is the task that the next one follows.
	guards []graph.TaskID
	last   graph.TaskID
}

func (s stepper) actors() (actors []*actor) {
	for _, target := range s.step.Targets {
		for _, instance := range s.topology.InstancesOf(target.Node) {
			if s.spared[instance.ID] {
				continue
			} else if target.Toward == "" {
				actors = append(actors, &actor{target: target, instance: instance.ID, guards: s.guards})
				continue
			}
			for _, link := range operated(s.topology.Node(target.Node), s.topology.Record(instance.ID).Links) {
				if s.topology.Record(link.Target).Node == target.Toward {
					actors = append(actors,
						&actor{target: target, instance: instance.ID, link: &graph.Link{Link: link}, guards: s.guards})
				}
			}
		}
	}
	return actors
}

// take adds the step's tasks after begun. Each actor goes at its own pace, but all meet for an inlined procedure.
func (s stepper) take(begun graph.TaskID) error {
	if len(s.step.Targets) == 0 {
		return nil
	}
	actors := s.actors()
	inlineGuards := s.testFilters(begun, actors)
	meet := func(at graph.TaskID) {
		for _, a := range actors {
			a.last = at
		}
	}
	meet(s.joinSince(begun))
	for i, activity := range s.step.Targets[0].Activities {
		if activity.Kind != plan.Inline {
			for _, a := range actors {
				s.act(a, a.target.Activities[i])
			}
			continue
		}
		ended, err := s.inline(activity, s.joinSince(begun), inlineGuards)
		if err != nil {
			return err
		}
		meet(ended)
	}
	path := append(slices.Clip(s.within), s.step.Name)
	for i := int(begun); i < len(s.graph.Tasks); i++ {
		if task := &s.graph.Tasks[i]; task.Operation != "" && task.Step == nil {
			task.Step = path
		}
	}
	return nil
}

// testFilters gives each actor its guard, and returns those of what the step inlines, which runs if any actor passes.
func (s stepper) testFilters(begun graph.TaskID, actors []*actor) []graph.TaskID {
	var tests []graph.Test
	for _, a := range actors {
		if a.target.Filter.V == nil {
			return s.guards
		}
		about := graph.Task{Instance: a.instance, Link: a.link}
		test := graph.Test{Subject: about.Subject(), Expression: value.Box{V: s.bind(a.target.Filter.V)}}
		guard := s.guard(begun, a.instance, &graph.Guard{Tests: []graph.Test{test}})
		a.guards, tests = append(slices.Clip(s.guards), guard), append(tests, test)
	}
	inlines := func(a plan.Activity) bool { return a.Kind == plan.Inline }
	if s.step.Targets[0].Filter.V == nil || !slices.ContainsFunc(s.step.Targets[0].Activities, inlines) {
		return s.guards
	}
	return append(slices.Clip(s.guards), s.guard(begun, "", &graph.Guard{Tests: tests}))
}

func (p performance) guard(after graph.TaskID, instance plan.InstanceID, guard *graph.Guard) graph.TaskID {
	kind := graph.TestFilter
	if guard.Refusal != "" {
		kind = graph.TestPrecondition
	}
	id := p.add(continuationTask([]graph.TaskID{after}, instance, graph.Continuation{Kind: kind, Guard: guard}))
	p.coverSince(id, p.guards)
	return id
}

func (s stepper) inline(activity plan.Activity, after graph.TaskID, guards []graph.TaskID) (graph.TaskID, error) {
	inner := s.inlined(s.step.Name, activity)
	inner.guards = guards
	for _, required := range inner.preconditions() {
		inner.guard(after, "", required)
	}
	inner.start = s.joinSince(after)
	return inner.whole()
}

func (s stepper) act(a *actor, activity plan.Activity) {
	if s.purpose == plan.Install && !s.created[a.target.Node] && !s.made(a.instance) {
		s.perform(&actor{instance: a.instance, last: a.last, guards: s.guards}, plan.Activity{Kind: plan.Create})
	}
	s.perform(a, activity)
	if s.purpose == plan.Install {
		s.acts[a.instance] = append(s.acts[a.instance], a.last)
	}
}

func (s stepper) perform(a *actor, activity plan.Activity) {
	id, existed := a.instance, s.exists(a.instance)
	deletes := activity.Kind == plan.Delete || activity.Kind == plan.Uninstall
	after := []graph.TaskID{a.last}
	if made, changed := s.changed[id]; changed && s.purpose == plan.Install && !s.created[a.target.Node] {
		after = append(after, made)
	}
	if activity.Kind == plan.Install || activity.Kind == plan.Create {
		after = append(after, s.provide(id, a.last)...)
	} else if deletes {
		after = append(after, s.clearAway(id, a.last, a.guards)...)
	}
	c := s.beginAfter(id, after)
	task := graph.Task{Operation: activity.Name, Link: a.link, Expressions: s.bindInputs(activity.Inputs)}
	switch {
	case activity.Kind == plan.Install:
		s.installIn(c)
	case activity.Kind == plan.Uninstall:
		s.uninstallIn(c)
	case activity.Kind == plan.Create && !s.made(id):
		task.Operation, task.Enter, task.Leave = lifecycle.Create, lifecycle.Creating, lifecycle.Created
		s.change(c, task)
	case activity.Kind == plan.Delete && existed:
		task.Operation, task.Enter, task.Leave = lifecycle.Delete, lifecycle.Deleting, lifecycle.Deleted
		s.change(c, task)
	case activity.Kind == plan.Call || activity.Kind == plan.Create && s.purpose != plan.Install:
		c.step(task)
		s.setState(c, lifecycle.State(activity.State))
	}
	s.coverSince(c.first, a.guards)
	a.last = c.stage[0]
	if s.purpose == plan.Install {
		s.holdBackStarted(c.first)
	}
	if deletes && existed {
		s.hinges[id] = a.guards
		a.last = s.add(graph.Task{After: append(s.release(id, selection{}), a.last)})
	}
}

// setState lets only an uninstall take an instance back. An update or a heal would replace one that seems half
// uninstalled, and one that does not exist must not count as if it did.
func (s stepper) setState(c *chain, state lifecycle.State) {
	order := lifecycle.States()
	from, to := slices.Index(order, c.record.State), slices.Index(order, state)
	started := slices.Index(order, lifecycle.Started)
	allowed := to <= started && s.made(c.record.ID)
	if s.purpose == plan.Uninstall {
		allowed = to > started && s.exists(c.record.ID)
	}
	if !allowed || to <= from {
		return
	}
	id := c.mark(state)
	s.graph.Tasks[id].IfPresent = true
	s.expect(c.record.ID, state)
}

// holdBackStarted keeps an instance from counting as installed while an install has more steps for it.
func (s stepper) holdBackStarted(since graph.TaskID) {
	for i := int(since); i < len(s.graph.Tasks); i++ {
		if task := &s.graph.Tasks[i]; task.Leave == lifecycle.Started {
			task.Leave, task.Converges = lifecycle.Starting, false
		}
	}
}
