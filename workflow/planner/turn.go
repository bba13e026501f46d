package planner

import (
	"errors"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// followingParameter is judge.following for a turn that is planned late.
const followingParameter = "following"

// decide plans an instance's turn now that all it reads is known.
func (b *builder) decide(id plan.InstanceID, continuation *graph.Continuation) error {
	record, node, options := b.topology.Record(id), b.topology.NodeOf(id), OptionsFrom(continuation.Parameters)
	j := &judge{
		facts: b.facts, options: options, before: b.topology,
		after:     Outlook{Topology: b.topology, Restored: map[plan.InstanceID]*model.Instance{}},
		following: continuation.Parameters[followingParameter] == true,
	}
	v, err := j.choose(record, node, options.ReplaceAll)
	if err != nil {
		return err
	}
	err = errors.Join(v.refusal(id, node, options.ReplaceAll), limits(continuation.Limits).check(id, v.need))
	if err != nil {
		return err
	}
	if broken, breaks := breachBy(b.topology, node.ID, v.remedy); breaks && !v.restores() {
		if b.forbid(b.topology, broken); len(b.graph.Tasks) > 0 {
			return nil
		}
	}
	yields, err := b.yieldsFor(v, record, options.ReplaceAll)
	if err != nil {
		return err
	}
	c := b.begin(record, "")
	c.lodgers, c.lenient = continuation.Instances, options.IgnoreFailure
	c.enact(v, yields)
	c.end("")
	return nil
}

// enact adds what a verdict asks for, where nothing is left open.
func (c *chain) enact(v *verdict, yields []yield) {
	id, state := c.record.ID, v.record.State
	edit, debt := &graph.Edit{}, graph.Debt{Update: true, Destroys: v.remedy == plugins.InPlaceLosingData}
	switch {
	case v.restores():
		edit.Retire, edit.Restore = []plan.InstanceID{id}, []plan.InstanceID{v.record.ID}
		debt.Renews = v.remedy == plugins.Replace
	case v.remedy != plugins.Replace || state.Absent():
	case v.wanted.IsParent():
		debt.Renews = true
	default:
		edit.Retire, state = []plan.InstanceID{id}, lifecycle.Uninitialized
	}
	_, updatable := c.node.Operations[lifecycle.Update]
	changes := v.remedy != plugins.Nothing && !state.Absent()
	if changes {
		edit.Owe = map[plan.InstanceID]graph.Debt{id: debt}
	}
	if state == lifecycle.Started && (!changes || !updatable) {
		edit.Accept = map[plan.InstanceID]value.Map{id: v.values(c.facts, c.node)}
	}
	retires, resident := len(edit.Retire) > 0 && !c.record.State.Absent(), resides(c.facts, c.node)
	succeedsHost := c.record.Host == id && (retires || hasRetired(c.topology, c.node.ID, id))
	// A host that gives something up cannot be reached afterwards, and one that gives way to its forerunner is left now.
	evicted := succeedsHost && (len(yields) > 0 && state != lifecycle.Started ||
		v.restores() && (c.record.State == lifecycle.Started || c.record.State == lifecycle.Created))
	if evicted {
		c.evict()
	}
	if len(edit.Retire)+len(edit.Owe)+len(edit.Accept) > 0 {
		c.edit(edit)
	}
	if resident && retires {
		c.clearOut()
	}
	c.obtain(yields)

	switch {
	case state == lifecycle.Started && !changes:
	case state == lifecycle.Started && resident:
		c.reconfigure(v.old)
		c.graph.Tasks[c.mark("")].Converges = true
	case state == lifecycle.Started:
		for _, operation := range updating {
			task := graph.Task{Operation: operation}
			if len(v.departing) > 0 {
				task.Inputs = value.Map{plugins.Departing: v.departing}
			}
			c.step(task)
		}
		c.graph.Tasks[c.mark("")].Converges = true
	case changes: // a parent that is half installed: its create makes the children match
		c.follow(c.installOne(c.record, lifecycle.Creating, false))
	case succeedsHost:
		c.installHost(state, evicted)
	default:
		c.follow(c.installOne(c.record, state, false))
	}
}
