package store

import (
	"strconv"

	"github.com/cfy-go/cfy-go/workflow/model"
)

// GroupLogEntry is a stretch of an execution group's log: an event of its own, or Count of a member's execution.
type GroupLogEntry struct {
	Deployment string       `json:"deployment,omitempty"`
	Event      *model.Event `json:"event,omitempty"`
	Execution  ExecutionID  `json:"execution,omitempty"`
	From       int          `json:"from,omitempty"`
	Count      int          `json:"count"`
}

// groupLogs has each entry under the number of its last event. It only grows at its end, as followers count on.
var groupLogs = table[GroupLogEntry]{"group-logs", "events"}

// Log adds an entry to a group's log. The caller stores g.
func (in ExecutionGroupTx) Log(g *ExecutionGroup, entry GroupLogEntry) {
	if entry.Event != nil {
		entry.Count = 1
	}
	if entry.Count > 0 {
		g.Events += entry.Count
		groupLogs.put(in.tx, join(g.ID, ordinal(g.Events-1)), entry)
	}
}

// LogEntries returns the entries that hold size events from the one at offset, cut to those.
func (in ExecutionGroupView) LogEntries(id string, offset, size int) (entries []GroupLogEntry, err error) {
	err = groupLogs.scan(in.v, under(id), join(id, ordinal(offset)), func(key string, entry GroupLogEntry) bool {
		last, _ := strconv.Atoi(lastPart(key))
		before := max(entry.Count-1-(last-offset), 0)
		entry.From, entry.Count = entry.From+before, min(entry.Count-before, size)
		if size -= entry.Count; entry.Count > 0 {
			entries = append(entries, entry)
		}
		return size > 0
	})
	return entries, err
}
