package planner

import (
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// remit is what a procedure answers for that stands for the install or the uninstall. It is zero for any other,
// unless such a one inlines that.
type remit struct {
	purpose plan.ActivityKind
	// named are the nodes that its steps are about, and created those of them that a step makes.
	named, created map[plan.NodeID]bool
	// spared are as it would leave them already.
	spared selection
	// acts holds the last task of each activity of an install, by instance.
	acts map[plan.InstanceID][]graph.TaskID
}

// purposeOf returns plan.Install, plan.Uninstall or "".
func purposeOf(declared plan.Workflow) plan.ActivityKind {
	if name, isBuiltIn := strings.CutPrefix(declared.Function, builtInModule); isBuiltIn {
		return plan.ActivityKind(name)
	}
	return ""
}

func (p *provisioner) remitOf(declared plan.Workflow) remit {
	r := remit{
		purpose: purposeOf(declared), named: map[plan.NodeID]bool{}, created: map[plan.NodeID]bool{},
		spared: selection{}, acts: map[plan.InstanceID][]graph.TaskID{},
	}
	r.survey(p.topology.Plan(), declared.Procedure, map[string]bool{})
	for _, record := range p.topology.Records() {
		r.spared[record.ID] = r.purpose == plan.Install && record.State == lifecycle.Started ||
			r.purpose == plan.Uninstall && record.State.Absent()
	}
	return r
}

func (r remit) survey(p *plan.Plan, procedure *plan.Procedure, inlined map[string]bool) {
	for _, step := range successPath(procedure, firstSteps(procedure)) {
		for _, target := range step.Targets {
			for _, activity := range target.Activities {
				if activity.Kind != plan.Inline {
					r.named[target.Node] = true
					r.created[target.Node] = r.created[target.Node] || activity.Kind == plan.Create || activity.Kind == plan.Install
				} else if !inlined[activity.Name] {
					inlined[activity.Name] = true
					r.survey(p, p.Workflows[activity.Name].Procedure, inlined)
				}
			}
		}
	}
}

// finishInstall has each instance count as installed once its last step has ended, and installs those that have none.
func (p performance) finishInstall() {
	first, installed := graph.TaskID(len(p.graph.Tasks)), map[plan.InstanceID]graph.TaskID{}
	for _, record := range p.topology.Records() {
		if acts := p.acts[record.ID]; acts != nil {
			installed[record.ID] = p.add(graph.Task{
				After: acts, Instance: record.ID, Leave: lifecycle.Started, Converges: true, IfPresent: true,
			})
			p.expect(record.ID, lifecycle.Started)
		}
	}
	for _, record := range p.topology.Records() {
		if !p.spared[record.ID] && p.topology.Record(record.ID).State != lifecycle.Started {
			p.installManaged(record.ID, append(p.provide(record.ID, p.start), p.start))
		}
	}
	p.coverSince(first, p.guards)
	p.orderAfterNamed(installed)
}

// finishUninstall removes in the standard way what the steps have left, unless it is a filter that has spared it.
func (p performance) finishUninstall() error {
	first := p.joinSince(p.start)
	p.phase, p.tails = []graph.TaskID{first}, nil
	var hinging []plan.InstanceID
	for _, record := range p.topology.Records() {
		if len(p.hinges[record.ID]) > 0 {
			hinging = append(hinging, record.ID)
		}
	}
	if hinging != nil {
		p.then(graph.ReportLeft, graph.Continuation{Instances: hinging})
		p.nextPhase(nil)
	}
	err := planUninstall(p.builder, &parameters{values: map[string]any{"ignore_failure": p.ignoreFailure}})
	p.coverSince(first, p.guards)
	ended := p.joinSince(first)
	for _, record := range p.topology.Records() {
		p.changed[record.ID] = ended
		p.expect(record.ID, lifecycle.Deleted)
	}
	p.phase = nil
	return err
}

func (b *builder) reportLeft(ids []plan.InstanceID) error {
	var left []string
	for _, id := range ids {
		if !b.topology.Record(id).State.Absent() {
			left = append(left, string(id))
		}
	}
	if left == nil {
		return nil
	}
	return fmt.Errorf("the workflow's filters have left %s: to remove all, uninstall with the parameter %s=true",
		strings.Join(left, ", "), plan.StandardParameter)
}
