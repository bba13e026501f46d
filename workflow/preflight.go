package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

const (
	preflightLimit   = 30 * time.Second
	preflightWorkers = 8
)

// preflight finds what would stop g half-way and can be known now: a function
// that no plugin has, and whatever the plugins find wrong with a new node.
func (r *run) preflight(ctx context.Context, g graph.Graph) error {
	if err := r.checkNotAbandoned(ctx, g); err != nil {
		return err
	}
	if isCustom(g) {
		mapping, _ := r.topology.Mapping(&g.Tasks[0])
		_, _, err := r.findWorkflow(ctx, mapping)
		return err
	}
	var problems []string
	var checks []func(context.Context) error
	found, checked := map[string]*plugins.Plugin{}, map[string]bool{}
	for i, view := range r.topology.Through(g) {
		task := &g.Tasks[i]
		if task.Continuation != nil && task.Continuation.Expects != "" {
			task = &graph.Task{Instance: task.Instance, Operation: task.Continuation.Expects}
		}
		if task.Operation == "" || task.Continuation != nil || task.IgnoreFailure || task.OnAgent {
			continue
		}
		mapping, mapped := view.Mapping(task)
		if !mapped {
			continue
		}
		plugin, seen := found[mapping.Function]
		if !seen {
			plugin, _ = r.executor.find(view.Plan(), mapping)
			switch plugin {
			case nil:
				problems = append(problems, unknownFunction(mapping).Error())
			case r.executor.python:
				if _, _, err := r.library().codeOf(ctx, view.Plan().Plugins[mapping.Plugin], mapping, false); err != nil {
					problems = append(problems, err.Error())
				}
			}
			found[mapping.Function] = plugin
		}
		if plugin != nil && r.confinement.Confined() &&
			(mapping.Executor == plan.OnManager || view.Record(task.Instance).Host == "" && task.Link == nil) {
			if err := r.checkConfinable(plugin); err != nil && !slices.Contains(problems, err.Error()) {
				problems = append(problems, err.Error())
			}
		}
		key := string(view.Record(task.Instance).Node) + " " + task.Operation
		creates := task.Operation == lifecycle.Create || task.Operation == lifecycle.CreateAgent ||
			task.Operation == plugins.Resize
		revises := task.Operation == lifecycle.Update && plugin != nil && plugin.Reviser != nil
		if plugin != nil && (plugin.Validate != nil || plugin.Preflight != nil) && r.checkConfinable(plugin) == nil &&
			(creates || revises) &&
			!checked[key] {
			checked[key] = true
			inv := &invocation{
				run:       r,
				Dispatch:  machine.Dispatch{Spec: task},
				mapping:   mapping,
				plugin:    plugin,
				view:      view,
				preflight: true,
			}
			checks = append(checks, inv.check)
		}
	}
	if len(problems) == 0 {
		problems = runChecks(ctx, append(checks, r.admissions(g)...))
	}
	slices.Sort(problems)
	var all []error
	for _, problem := range slices.Compact(problems) {
		all = append(all, fmt.Errorf("%s", problem))
	}
	return errors.Join(all...)
}

func (inv *invocation) check(ctx context.Context) (err error) {
	defer inv.survive(&err)
	if err := inv.prepare(ctx); err != nil {
		return err
	}
	if inv.plugin.Validate != nil {
		if err := inv.plugin.Validate(inv.call); err != nil {
			return err
		}
	}
	if inv.plugin.Preflight == nil {
		return nil
	}
	err = inv.plugin.Preflight(ctx, inv.call)
	if _, fatal := errors.AsType[*plugins.FatalError](err); !fatal && inv.run.unattended {
		return nil
	}
	return err
}

func runChecks(ctx context.Context, checks []func(context.Context) error) []string {
	ctx, cancel := context.WithTimeout(ctx, preflightLimit)
	defer cancel()
	problems := make([]string, len(checks))
	var workers sync.WaitGroup
	for first := range min(preflightWorkers, len(checks)) {
		workers.Go(func() {
			// A check that runs out of time proves nothing, and the run will tell.
			for i := first; i < len(checks) && ctx.Err() == nil; i += preflightWorkers {
				if err := checks[i](ctx); err != nil && ctx.Err() == nil {
					problems[i] = err.Error()
				}
			}
		})
	}
	workers.Wait()
	return slices.DeleteFunc(problems, func(problem string) bool { return problem == "" })
}

// evaluateKnown evaluates the calls that read no instance's runtime properties
// and succeed, and leaves the others as they are. Secrets stay tainted.
func evaluateKnown(expressions value.Map, subject plan.Subject, s scope) value.Map {
	known, _ := value.Transform(expressions, func(leaf any) any {
		watched := &watchedScope{scope: s}
		if v, err := s.deployment.evaluateTainted(leaf, subject, watched); err == nil && !watched.readRuntime {
			return v
		}
		return leaf
	}).(map[string]any)
	return known
}

type watchedScope struct {
	scope
	readRuntime bool
}

func (s *watchedScope) RuntimeProperties(id plan.InstanceID) value.Map {
	s.readRuntime = true
	return s.scope.RuntimeProperties(id)
}
