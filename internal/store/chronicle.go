package store

import (
	"errors"
	"slices"
)

// eventsField has a list for each deployment, in which an execution weighs as much as it has
// events. One that runs weighs nothing, so a transition writes no index.
const eventsField = "events"

func (e *Execution) eventWeights() map[term]int {
	weight := e.Events
	if e.Status != Queued && !e.Status.Final() {
		weight = 0
	}
	return map[term]int{{eventsField, e.Deployment.ID}: weight}
}

// EventSpan is where a page lies among the events of a deployment.
type EventSpan struct {
	// Executions have a share in the page, oldest first.
	Executions []*Execution
	// Offset counts the first one's events that come before the page, and Total those of all pages.
	Offset, Size, Total int
}

// Span finds a page, whose offset counts from the newest event if descending.
// It walks to it from the nearer end of the history.
func (in EventView) Span(k DeploymentKey, offset, size int, descending bool) (span EventSpan, err error) {
	list := in.v.index().listName(executions.name, k.Tenant, term{eventsField, k.ID})
	running, err := in.running(k)
	if err != nil {
		return span, err
	}
	if span.Total, err = in.v.index().
		number(in.v.index().lengthsOf(executions.name, k.Tenant, eventsField) + list); err != nil {
		return span, err
	}
	span.Total += running.Events
	span.Size = max(min(size, span.Total-offset), 0)
	if span.Size == 0 {
		return span, nil
	}
	before, after := offset, span.Total-offset-span.Size
	if descending {
		before, after = after, before
	}
	skip, passed := min(before, after), 0
	var failure error
	visit := func(m member) bool {
		weight := running.Events
		if m.id() != string(running.ID) {
			weight, failure = in.v.index().number(list + "/" + string(m))
		}
		passed += weight
		if passed > skip && failure == nil {
			var e *Execution
			e, failure = in.v.Executions().Get(ExecutionID(m.id()))
			if len(span.Executions) == 0 {
				span.Offset = skip - (passed - weight)
			}
			span.Executions = append(span.Executions, e)
		}
		return passed < skip+span.Size && failure == nil
	}
	if before <= after {
		err = in.v.index().ascend(list, "", visit)
	} else {
		_, err = in.v.index().descend(list, 0, endOfTime, visit)
		slices.Reverse(span.Executions)
		span.Offset = passed - skip - span.Size
	}
	return span, errors.Join(err, failure)
}

// running returns the execution that holds a deployment, or else one with no id and no events.
func (in EventView) running(k DeploymentKey) (*Execution, error) {
	d, err := in.v.Deployments().Get(k)
	if errors.Is(err, ErrNotFound) || err == nil && !d.Busy() {
		return &Execution{}, nil
	} else if err != nil {
		return nil, err
	}
	return in.v.Executions().Get(d.Latest)
}
