package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// ErrSuspended refuses what would take a suspended resource for a broken one, or start another beside it.
var ErrSuspended = errors.New("the deployment is suspended: resume it first")

// whileSuspended lists the built-in workflows that a suspended deployment takes.
var whileSuspended = []string{
	"suspend", "resume", "uninstall", "execute_operation", "check_drift", "snapshot", "delete_snapshot", "abandon",
}

// isSuspended is false after a resume has failed, so that an update or a heal can mend the cause.
func isSuspended(t *topology.Topology) (suspended bool) {
	for _, record := range t.Records() {
		if record.Suspension == lifecycle.Resuming {
			return false
		}
		suspended = suspended || record.Suspension != ""
	}
	return suspended
}

// checkWhole refuses a deployment that a workflow has left half done.
func checkWhole(t *topology.Topology) error {
	for _, record := range t.Records() {
		if record.State != lifecycle.Started {
			return fmt.Errorf("%s is %s: finish the install or the update first", record.Node, record.State)
		}
	}
	if len(t.Retired()) > 0 {
		return errUnfinished
	}
	return nil
}

var errUnfinished = errors.New("an update has not finished: repeat it or roll it back first")

func planSuspend(b *builder, _ *parameters) error {
	if err := checkWhole(b.topology); err != nil {
		return err
	}
	records, chains := b.topology.Records(), map[plan.InstanceID]*chain{}
	for _, record := range records {
		c := b.begin(record, "")
		if record.Suspension != lifecycle.Suspended {
			suspend, _ := c.suspendFunctions()
			c.between(lifecycle.Suspending, graph.Task{Operation: lifecycle.Suspend, Function: suspend}, lifecycle.Suspended)
		}
		chains[record.ID] = c.end("")
	}
	b.orderBeforeTargets(records, chains)
	b.orderWithinParents(records, chains)
	return nil
}

func planResume(b *builder, _ *parameters) error {
	records, chains := b.topology.Records(), map[plan.InstanceID]*chain{}
	if !slices.ContainsFunc(records, func(record *model.Instance) bool { return record.Suspension != "" }) {
		return checkWhole(b.topology)
	}
	for _, record := range records {
		c := b.begin(record, "")
		if record.Suspension != "" {
			_, resume := c.suspendFunctions()
			c.between(lifecycle.Resuming, graph.Task{Operation: lifecycle.Resume, Function: resume}, lifecycle.Resumed)
		}
		chains[record.ID] = c.end("")
	}
	b.orderAfterTargets(records, chains)
	b.orderWithinParents(records, chains)
	return nil
}

func (c *chain) suspendFunctions() (suspend, resume string) {
	if suspender, suspends := c.facts.Reviser(c.node).(plugins.Suspender); suspends {
		return suspender.SuspendFunctions(c.node)
	}
	return "", ""
}

// between adds two milestones, and between them a task if that has a function.
func (c *chain) between(begun lifecycle.Milestone, task graph.Task, ended lifecycle.Milestone) {
	c.graph.Tasks[c.first].Milestone = begun
	if task.Function != "" {
		c.step(task)
	}
	last := c.mark("")
	c.graph.Tasks[last].Milestone = ended
}

// orderWithinParents has children's chains run between the first task of their parent's and the second.
func (b *builder) orderWithinParents(records []*model.Instance, chains map[plan.InstanceID]*chain) {
	for _, record := range records {
		if parent := chains[b.topology.ParentOf(record.ID)]; parent != nil {
			b.order(parent.first, chains[record.ID].first)
			b.order(chains[record.ID].last, parent.first+1)
		}
	}
}
