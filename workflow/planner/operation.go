package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// sweep is one operation on many instances.
type sweep struct {
	operation string
	inputs    map[string]any
	override  bool
	ordered   bool
}

func planExecuteOperation(b *builder, p *parameters) error {
	operation, err := fullName(b.topology.Plan(), p.text("operation"))
	if err != nil {
		return err
	}
	return b.sweeper().sweep(p, sweep{
		operation: operation,
		inputs:    p.mapping("operation_kwargs"),
		override:  p.flag("allow_kwargs_override", false),
		ordered:   p.flag("run_by_dependency_order", false),
	})
}

func planStart(b *builder, p *parameters) error {
	return b.sweeper().sweepLifecycle(p, lifecycle.Start, "operation_parms")
}

func planStop(b *builder, p *parameters) error {
	return b.sweeper().sweepLifecycle(p, lifecycle.Stop, "operation_parms")
}

func planPull(b *builder, p *parameters) error {
	return b.sweeper().sweepLifecycle(p, lifecycle.Pull, "operation_parms")
}

func planRestart(b *builder, p *parameters) error {
	if err := b.sweeper().sweepLifecycle(p, lifecycle.Stop, "stop_parms"); err != nil {
		return err
	}
	b.nextPhase(nil)
	return b.sweeper().sweepLifecycle(p, lifecycle.Start, "start_parms")
}

// sweeper plans the workflows that run one operation on each selected instance.
type sweeper struct{ *builder }

func (b *builder) sweeper() sweeper { return sweeper{b} }

func (b sweeper) sweepLifecycle(p *parameters, operation, inputs string) error {
	return b.sweep(p, sweep{operation, p.mapping(inputs), true, p.flag("run_by_dependency_order", true)})
}

// fullName accepts the last part of an operation's name where that is unique.
// A built-in operation that no node maps is no mistake, but any other is.
func fullName(p *plan.Plan, name string) (string, error) {
	if name == "" {
		return "", errors.New(`parameter "operation" is empty`)
	}
	mapped, matches := map[string]bool{}, map[string]bool{}
	for _, node := range p.Nodes {
		for operation := range node.Operations {
			mapped[operation] = true
			if strings.HasSuffix(operation, "."+name) {
				matches[operation] = true
			}
		}
	}
	switch {
	case mapped[name] || strings.HasPrefix(name, lifecycle.Prefix):
		return name, nil
	case len(matches) == 0:
		return "", fmt.Errorf("no node maps the operation %q: the blueprint has %s", name, names(mapped))
	case len(matches) > 1:
		return "", fmt.Errorf("the operation %q could be any of %s", name, names(matches))
	}
	return slices.Collect(maps.Keys(matches))[0], nil
}

// sweep gives every instance a chain when order matters, so that an instance
// also waits for the targets that it reaches through unselected ones.
func (b sweeper) sweep(p *parameters, s sweep) error {
	selected, err := filter(b.topology, p)
	if err != nil {
		return err
	}
	records := b.topology.Records()
	chains := make(map[plan.InstanceID]*chain, len(records))
	for _, record := range records {
		if !selected[record.ID] && !s.ordered {
			continue
		}
		c := b.begin(record, "")
		if selected[record.ID] {
			if err := s.checkInputs(c.node); err != nil {
				return err
			}
			c.step(graph.Task{Operation: s.operation, Inputs: s.inputs})
		}
		chains[record.ID] = c.end("")
	}
	for _, record := range records {
		for i := 0; s.ordered && i < len(record.Links); i++ {
			b.order(chains[record.Links[i].Target].last, chains[record.ID].first)
		}
	}
	return nil
}

func (s sweep) checkInputs(node *plan.Node) error {
	for name := range s.inputs {
		if _, clash := node.Operations[s.operation].Inputs[name]; clash && !s.override {
			return fmt.Errorf("node %q gives %s the input %q already: set allow_kwargs_override to replace it",
				node.ID, s.operation, name)
		}
	}
	return nil
}
