package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
)

// changes is all that an operation has to save. It is saved whole or not at all, so a
// conflict leaves what a crash would have, which every plugin can go on from.
type changes struct {
	inv    *invocation
	writes []write
	// growth is what they add to the run's stock.
	growth int
	// memo is nil if it is unchanged.
	memo      value.Map
	followUps map[string]time.Time
}

// changes takes what the operation has changed since it last saved.
func (inv *invocation) changes() (c changes, err error) {
	defer inv.survive(&err) // as a plugin's own types may encode themselves
	c.inv = inv
	inv.mu.Lock()
	c.followUps, inv.followUps = inv.followUps, nil
	inv.mu.Unlock()
	if inv.call == nil {
		return c, nil
	}
	for _, d := range inv.drafts {
		write, err := d.write()
		if err != nil {
			c.writes, c.growth = nil, 0
			return c, err
		}
		if !write.empty() {
			write.taints = inv.taints().taintsOf(write.runtime)
			c.writes = append(c.writes, write)
			c.growth += write.runtime.growth(d.savedRuntime)
		}
	}
	c.growth += inv.carrier().growthByNote()
	if err := inv.run.stock.check(inv.view, c.growth); err != nil {
		c.writes, c.growth, inv.note = nil, 0, nil
		return c, err
	}
	if err := weight.Check(inv.call.Memo, weight.MaxProperties); err != nil {
		return c, fmt.Errorf("the notes in the operation's memo: %w", err)
	}
	memo, err := diff(inv.Memo, inv.call.Memo)
	if !memo.empty() {
		c.memo = memo.apply(inv.Memo)
	}
	return c, err
}

// save runs on the loop's goroutine, while the operation's own waits or has ended.
func (c changes) save() *plugins.ConflictError {
	inv, r := c.inv, c.inv.run
	c.followUp()
	for _, write := range c.writes {
		write.refused = write.conflict(r.topology.Record(write.ID))
		if write.refused != nil {
			return write.refused
		}
	}
	for _, write := range c.writes {
		r.topology.Update(write.ID, write.applyTo)
		r.touch(write.ID)
		write.savedRuntime = write.runtime.apply(write.savedRuntime)
		write.savedPrivate = write.private.apply(write.savedPrivate)
	}
	r.stock.total.Add(int64(c.growth))
	if inv.note != nil {
		r.topology.Update(inv.Spec.Instance, inv.note)
		r.touch(inv.Spec.Instance)
	}
	if c.memo != nil {
		inv.Memo = c.memo
		r.machine.Remember(inv.Task, c.memo)
	}
	return nil
}

// followUp asks for the follow-ups, which are owed for what was done, saved or not.
func (c changes) followUp() {
	for function, due := range c.followUps {
		c.inv.run.machine.FollowUp(c.inv.Task, function, due)
	}
}

// conclude is save for an operation that has ended with failure, which may be nil. It returns the outcome.
func (c changes) conclude(failure error) error {
	conflict, _ := errors.AsType[*plugins.ConflictError](failure)
	if conflict != nil {
		c.followUp()
	} else if conflict = c.save(); conflict == nil {
		return failure
	}
	return conflict
}

// conflictBehind returns the conflict that a failure follows from, if any. It counts even if the
// property has been changed back since, as the operation has given up half way.
func (inv *invocation) conflictBehind(failure error) *plugins.ConflictError {
	conflict, _ := errors.AsType[*plugins.ConflictError](failure)
	for i := 0; i < len(inv.drafts) && failure != nil; i++ {
		conflict = cmp.Or(conflict, inv.drafts[i].refused)
	}
	return conflict
}
