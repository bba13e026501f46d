package planner

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

const (
	// RestoreParameter is UpdateOptions.Restore among an update's parameters.
	RestoreParameter = "restore_snapshot"
	// maxSnapshots is the limit that Heat has by default.
	maxSnapshots    = 32
	maxSnapshotName = 255
	// restoredLast is the property of a copy's node that holds plugins.Copy.RestoredLast.
	restoredLast = "restored_last"
)

func planSnapshot(b *builder, p *parameters) error {
	snapshot := topology.Snapshot{
		ID: b.execution, Name: p.text("name"), Revision: b.revision, Blueprint: b.topology.Blueprint(),
	}
	if utf8.RuneCountInString(snapshot.Name) > maxSnapshotName {
		return fmt.Errorf("a snapshot's name has at most %d characters", maxSnapshotName)
	} else if len(b.topology.Snapshots()) >= maxSnapshots {
		return fmt.Errorf("a deployment has at most %d snapshots: delete one first", maxSnapshots)
	} else if err := checkWhole(b.topology); err != nil {
		return err
	}
	records := b.topology.Records()
	edit, err := b.addition(snapshot, records)
	if err != nil {
		return err
	}
	b.nextPhase(edit)
	b.topology = b.topology.With(edit)
	for _, record := range records {
		c := b.begin(record, "")
		b.graph.Tasks[c.first].Milestone = lifecycle.Snapshotting
		for _, copied := range b.topology.InstancesOf(snapshot.CopyID(record.Node)) {
			c.follow(b.installOne(b.topology.Record(copied.ID), lifecycle.Uninitialized, false))
		}
		c.end("")
		b.graph.Tasks[c.last].Milestone = lifecycle.Snapshotted
	}
	b.nextPhase(nil)
	b.begin(b.topology.Record(edit.Add[0].ID), "").end(lifecycle.Started)
	return nil
}

// addition returns the edit that puts a snapshot on record, before anything is made for it.
func (b *builder) addition(snapshot topology.Snapshot, records []*model.Instance) (*graph.Edit, error) {
	p := &plan.Plan{Nodes: []*plan.Node{snapshot.Node()}}
	for _, record := range records {
		source := b.topology.NodeOf(record.ID)
		snapshotter, copies := b.facts.Reviser(source).(plugins.Snapshotter)
		if !copies {
			continue
		}
		described, err := snapshotter.CopyOf(source, record.Runtime, snapshot.ID)
		if err != nil {
			return nil, err
		} else if described != nil {
			p.Nodes = append(p.Nodes, copyNode(snapshot.CopyID(source.ID), source, described))
		}
	}
	instances, err := plan.Expand(p, b.suffix)
	slices.SortFunc(instances, func(a, b *plan.Instance) int { return cmp.Compare(a.Node, b.Node) })
	return &graph.Edit{Switch: &graph.Switch{Parent: topology.SnapshotParent(snapshot.ID), Plan: p}, Add: instances}, err
}

func copyNode(id plan.NodeID, source *plan.Node, described *plugins.Copy) *plan.Node {
	operation := func(function string) plan.Operation {
		create := source.Operations[lifecycle.Create]
		return plan.Operation{Plugin: create.Plugin, Function: function, Executor: create.Executor}
	}
	properties := value.CloneMap(described.Properties)
	properties[restoredLast] = described.RestoredLast
	return &plan.Node{
		ID: id, Types: plan.Hierarchy{described.Type}, Counts: plan.Counts{Default: 1, Min: 1, Max: 1},
		Properties: properties, Operations: plan.Operations{
			lifecycle.Create: operation(described.Create), lifecycle.Delete: operation(described.Delete),
			lifecycle.Restore: operation(described.Restore),
		},
	}
}

func findSnapshot(t *topology.Topology, id string) (topology.Snapshot, error) {
	snapshot, found := t.Snapshot(id)
	if !found {
		return snapshot, fmt.Errorf("the deployment has no snapshot %.80q", id)
	}
	return snapshot, nil
}

func planDeleteSnapshot(b *builder, p *parameters) error {
	snapshot, err := findSnapshot(b.topology, p.text("snapshot_id"))
	if err == nil {
		b.deleteSnapshots(tolerateAll(false), snapshot)
	}
	return err
}

// deleteSnapshots follows all that is in the graph, as a server may need the image that it was restored from.
func (b *builder) deleteSnapshots(tolerate tolerance, snapshots ...topology.Snapshot) {
	if len(snapshots) == 0 {
		return
	}
	b.nextPhase(nil)
	for _, snapshot := range snapshots {
		whole := b.begin(snapshot.Whole, lifecycle.Deleting).end("")
		for _, copied := range snapshot.Copies {
			b.order(whole.last, b.uninstallOne(copied, tolerate).first)
		}
	}
	for _, snapshot := range snapshots {
		b.nextPhase(&graph.Edit{
			Remove: append(recordIDs(snapshot.Copies), snapshot.Whole.ID),
			Switch: &graph.Switch{Parent: topology.SnapshotParent(snapshot.ID)},
		})
	}
}

// thenRestore ends an update with the data of a snapshot, for the resources that it will have left.
func (u *updater) thenRestore() error {
	snapshot, err := findSnapshot(u.whole, u.options.Restore)
	if err != nil {
		return err
	} else if snapshot.Whole.State != lifecycle.Started {
		return fmt.Errorf("snapshot %s is not complete", snapshot.ID)
	}
	for _, copied := range snapshot.Copies {
		for _, instance := range u.whole.InstancesOf(snapshot.SourceOf(copied)) {
			u.graph.Actions = append(u.graph.Actions, graph.Action{
				Instance: instance.ID, Node: instance.Node, Verb: graph.Update, Destroys: "what has been written to it since",
				Causes: []graph.Cause{{Path: "data", Note: "it returns to that of the snapshot"}},
			})
		}
	}
	u.then(graph.RestoreCopies, graph.Continuation{Parameters: value.Map{RestoreParameter: snapshot.ID}})
	return nil
}

func (b *builder) restoreCopies(id string) error {
	snapshot, err := findSnapshot(b.topology, id)
	if err != nil {
		return err
	}
	for _, copied := range snapshot.Copies {
		if broken, breaks := breachBy(b.topology, snapshot.SourceOf(copied), plugins.InPlaceLosingData); breaks {
			b.forbid(b.topology, broken)
			return nil
		}
	}
	for _, last := range []bool{false, true} {
		for _, copied := range snapshot.Copies {
			if b.topology.NodeOf(copied.ID).Properties[restoredLast] == last {
				b.restoreCopy(copied, b.topology.InstancesOf(snapshot.SourceOf(copied)))
			}
		}
		b.nextPhase(nil)
	}
	return nil
}

// restoreCopy passes over a member that has been scaled in, which must not make the whole snapshot useless.
func (b *builder) restoreCopy(copied *model.Instance, sources []*plan.Instance) {
	if len(sources) == 0 {
		end := b.begin(copied, "").end("").last
		b.graph.Tasks[end].Milestone = lifecycle.Skipped
		return
	}
	c := b.begin(b.topology.Record(sources[0].ID), "")
	c.step(graph.Task{
		Operation: lifecycle.Restore, Function: b.topology.NodeOf(copied.ID).Operations[lifecycle.Restore].Function,
		Inputs: value.Map{plugins.Restored: copied.Runtime[plan.ResourceID]},
	})
	c.end("")
}
