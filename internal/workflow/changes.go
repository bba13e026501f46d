package workflow

import (
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// changes is all that an operation has to save. It is saved whole or not at all, so a
// conflict leaves what a crash would have, which every plugin can go on from.
type changes struct {
	inv       *invocation
	revisions []revision
	// memo is nil if it is unchanged.
	memo      value.Map
	followUps map[string]time.Time
}

// changes takes what the operation has changed since it last saved.
func (inv *invocation) changes() (changes, error) {
	c := changes{inv: inv}
	inv.mu.Lock()
	c.followUps, inv.followUps = inv.followUps, nil
	inv.mu.Unlock()
	if inv.call == nil {
		return c, nil
	}
	for _, d := range inv.drafts {
		revision, err := d.revision()
		if err != nil {
			return c, err
		}
		if !revision.empty() {
			c.revisions = append(c.revisions, revision)
		}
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
	for function, due := range c.followUps { // which are owed for what was done, saved or not
		r.machine.FollowUp(inv.Task, function, due)
	}
	for _, revision := range c.revisions {
		if conflict := revision.conflict(r.topology.Record(revision.ID)); conflict != nil {
			return conflict
		}
	}
	for _, revision := range c.revisions {
		r.topology.Update(revision.ID, revision.write)
		r.touch(revision.ID)
		revision.savedRuntime = revision.runtime.apply(revision.savedRuntime)
		revision.savedPrivate = revision.private.apply(revision.savedPrivate)
	}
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
