package store

import (
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/workflow/model"
)

// Events are stored in runs, each under the number of its last event, so that
// a transaction writes few keys and a reader can seek to any offset.
var events = table[[]model.Event]{"events", "events"}

const eventsPerRun = 256

// Append adds to e's events. The caller stores e.
func (in EventTx) Append(e *Execution, added ...model.Event) {
	for run := range slices.Chunk(added, eventsPerRun) {
		e.Events += len(run)
		events.put(in.tx, join(string(e.ID), ordinal(e.Events-1)), run)
	}
}

// Scan visits an execution's events in order, from the one at offset, until
// visit returns false.
func (in EventView) Scan(id ExecutionID, offset int, visit func(model.Event) bool) error {
	from := join(string(id), ordinal(offset))
	return events.scan(in.v, under(string(id)), from, func(key string, run []model.Event) bool {
		last, _ := strconv.Atoi(lastPart(key))
		for _, event := range run[max(0, len(run)-1-(last-offset)):] {
			if !visit(event) {
				return false
			}
		}
		return true
	})
}
