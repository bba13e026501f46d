package manager

import (
	"fmt"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// logGroup adds a line to an execution group's log, about one deployment or with "" the whole. The caller stores g.
func logGroup(tx *store.Tx, g *store.ExecutionGroup, kind model.EventType, deployment, format string, args ...any) {
	event := &model.Event{Time: time.Now(), Type: kind, Message: fmt.Sprintf(format, args...)}
	tx.ExecutionGroups().Log(g, store.GroupLogEntry{Deployment: deployment, Event: event})
}

// pageOfGroupLog answers a query for an execution group's events: its own, and each member's once that has ended.
func pageOfGroupLog(v *store.View, who auth.Principal, q EventQuery) (page []Event, total int, err error) {
	g, err := readExecutionGroup(v, who, q.Group)
	if err != nil {
		return nil, 0, err
	}
	if q.Descending {
		_, total, err = readGroupLog(v, g, EventQuery{Match: q.Match})
		end := max(total-q.Offset, 0)
		q.Size = min(q.Size, end)
		q.Offset = end - q.Size
	}
	if err == nil {
		page, total, err = readGroupLog(v, g, q)
	}
	if q.Descending {
		slices.Reverse(page)
	}
	return page, total, err
}

func readGroupLog(v *store.View, g *store.ExecutionGroup, q EventQuery) (page []Event, total int, err error) {
	if q.Match == nil {
		err = scanGroupLog(v, g, q.Offset, q.Size, func(e Event) { page = append(page, e) })
		return page, g.Events, err
	}
	err = scanGroupLog(v, g, 0, g.Events, func(e Event) {
		if !q.Match(e) {
			return
		}
		if total++; total > q.Offset && len(page) < q.Size {
			page = append(page, e)
		}
	})
	return page, total, err
}

func scanGroupLog(v *store.View, g *store.ExecutionGroup, offset, size int, visit func(Event)) error {
	entries, err := v.ExecutionGroups().LogEntries(g.ID, offset, size)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		own := Event{Deployment: entry.Deployment, Workflow: g.Workflow}
		if entry.Event != nil {
			own.Event = *entry.Event
			visit(own)
			continue
		}
		execution, err := optional(v.Executions().Get(entry.Execution))
		if execution != nil && !execution.EventsExpired {
			err = v.Events().Scan(execution.ID, entry.From, func(e model.Event) bool {
				visit(showEvent(execution, e))
				entry.Count--
				return entry.Count > 0
			})
		}
		if err != nil {
			return err
		}
		// Followers count events, so those that are gone keep their places.
		own.Event = model.Event{Time: g.CreatedAt, Type: model.WorkflowStage, Message: "This event has been deleted"}
		for range entry.Count {
			visit(own)
		}
	}
	return nil
}
