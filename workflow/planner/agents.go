package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

func planValidateAgents(b *builder, p *parameters) error {
	return b.sweeper().onAgents(p, graph.Task{Operation: lifecycle.ValidateAgent})
}

// planInstallNewAgents has no step that validates first, as replacing an agent
// does that itself and can mend one that is silent.
func planInstallNewAgents(b *builder, p *parameters) error {
	for _, name := range []string{"install_script", "manager_ip", "manager_certificate"} {
		if p.text(name) != "" {
			return fmt.Errorf("parameter %q is not supported: agents are replaced in place, for this manager", name)
		}
	}
	if !p.flag("install", true) {
		return planValidateAgents(b, p)
	}
	return b.sweeper().onAgents(
		p,
		graph.Task{
			Operation: lifecycle.ReplaceAgent,
			Inputs:    map[string]any{"install_agent_timeout": p.values["install_agent_timeout"]},
		},
	)
}

func (b sweeper) onAgents(p *parameters, task graph.Task) error {
	selected, err := filter(b.topology, p)
	if err != nil {
		return err
	}
	methods := p.list("install_methods")
	for _, record := range b.topology.Records() {
		switch {
		case !selected[record.ID] || record.Host != record.ID || !hasAgent(b.topology, record.ID):
		case len(methods) > 0 && !slices.Contains(methods, installMethod(b.topology.Node(record.Node))):
		case record.State != lifecycle.Started:
			return fmt.Errorf("the host %s is %s, not started", record.ID, record.State)
		default:
			c := b.begin(record, "")
			c.step(task)
			c.end("")
		}
	}
	if len(b.graph.Tasks) == 0 {
		return errors.New("no host that is selected has an agent")
	}
	return nil
}
