package lifecycle

// Milestone is a point that a started instance passes with no change of its State.
type Milestone string

// The milestones. They are stored.
const (
	Suspending   Milestone = "suspending"
	Suspended    Milestone = "suspended"
	Resuming     Milestone = "resuming"
	Resumed      Milestone = "resumed"
	Snapshotting Milestone = "snapshotting"
	Snapshotted  Milestone = "snapshotted"
	Skipped      Milestone = "skipped, as it is the copy of a member that has left its group"
)

// Message is that of the event which tells of the milestone.
func (m Milestone) Message() string { return "Node instance " + string(m) }

// Operations that no node maps. The plugin that creates an instance names their functions.
const (
	Suspend = Prefix + "freeze.suspend"
	Resume  = Prefix + "freeze.resume"
	Restore = Prefix + "snapshot.apply"
	Abandon = Prefix + "lifecycle.abandon"
	Adopt   = Prefix + "lifecycle.adopt"
)

// Remark stands for the operation in an event that tells of an instance, and of no change in it.
const Remark = "remark"
