package planner

import (
	"fmt"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// planAbandon forgets all resources in one edit, at the end. So a failure leaves a deployment that is still whole.
func planAbandon(b *builder, _ *parameters) error {
	if snapshots := b.topology.Snapshots(); len(snapshots) > 0 {
		return fmt.Errorf("nothing would own the snapshot %s: delete the deployment's snapshots first", snapshots[0].ID)
	} else if len(b.topology.Retired()) > 0 {
		return errUnfinished
	}
	records := b.topology.Records()
	for _, record := range records {
		node := b.topology.NodeOf(record.ID)
		abandoner, abandons := b.facts.Reviser(node).(plugins.Abandoner)
		if abandons && !record.State.Absent() && abandoner.AbandonFunction(node) != "" {
			c := b.begin(record, "")
			c.step(graph.Task{Operation: lifecycle.Abandon, Function: abandoner.AbandonFunction(node)})
			c.end("")
		}
	}
	b.nextPhase(&graph.Edit{Abandon: recordIDs(records)})
	return nil
}
