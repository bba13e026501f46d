package topology

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// A snapshot is a plan that is nested under no instance, so Records and Nodes leave it out. Its first
// node stands for the whole. Each other owns the copy of one resource's data, and outlives that resource.
const snapshotPrefix = "//snapshot-"

// Snapshot is one of a deployment's.
type Snapshot struct {
	ID, Name string
	// Revision and Blueprint are those that the deployment had.
	Revision  int
	Blueprint string
	// Whole is started once all the Copies are.
	Whole  *model.Instance
	Copies []*model.Instance
}

// SnapshotParent returns what a snapshot's plan is nested under.
func SnapshotParent(id string) plan.InstanceID { return plan.InstanceID(snapshotPrefix + id) }

// Node returns the first node of the snapshot's plan.
func (s Snapshot) Node() *plan.Node {
	return &plan.Node{
		ID: plan.NodeID(SnapshotParent(s.ID)), Types: plan.Hierarchy{"snapshot"},
		Counts:     plan.Counts{Default: 1, Min: 1, Max: 1},
		Properties: value.Map{"name": s.Name, "revision": int64(s.Revision), "blueprint": s.Blueprint},
	}
}

// CopyID returns the id of the node that copies another for the snapshot.
func (s Snapshot) CopyID(of plan.NodeID) plan.NodeID {
	return plan.NodeID(SnapshotParent(s.ID)) + "/" + of
}

// SourceOf reverses CopyID.
func (s Snapshot) SourceOf(copied *model.Instance) plan.NodeID {
	return copied.Node[len(s.CopyID("")):]
}

// SnapshotIn reads a nested plan as a snapshot, with no instances, if it is one.
func SnapshotIn(parent plan.InstanceID, p *plan.Plan) (Snapshot, bool) {
	id, isSnapshot := strings.CutPrefix(string(parent), snapshotPrefix)
	if !isSnapshot {
		return Snapshot{}, false
	}
	facts := p.Nodes[0].Properties
	revision, _ := facts["revision"].(int64)
	return Snapshot{
		ID: id, Name: value.Text(facts["name"]), Revision: int(revision), Blueprint: value.Text(facts["blueprint"]),
	}, true
}

// Snapshots returns them in the order of their ids.
func (t *Topology) Snapshots() (snapshots []Snapshot) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for parent, p := range t.nested {
		if snapshot, is := SnapshotIn(parent, p); is {
			records := t.appendRecords(nil, p)
			snapshot.Whole, snapshot.Copies = records[0], records[1:]
			snapshots = append(snapshots, snapshot)
		}
	}
	slices.SortFunc(snapshots, func(a, b Snapshot) int { return cmp.Compare(a.ID, b.ID) })
	return snapshots
}

// Snapshot returns the one that has an id.
func (t *Topology) Snapshot(id string) (Snapshot, bool) {
	for _, snapshot := range t.Snapshots() {
		if snapshot.ID == id {
			return snapshot, true
		}
	}
	return Snapshot{}, false
}

// Aside returns the records that Records leaves out: retired generations, and those of snapshots.
func (t *Topology) Aside() []*model.Instance {
	records := t.Retired()
	for _, snapshot := range t.Snapshots() {
		records = append(append(records, snapshot.Whole), snapshot.Copies...)
	}
	return records
}

func inSnapshot(record *model.Instance) bool {
	return strings.HasPrefix(string(record.Node), snapshotPrefix)
}
