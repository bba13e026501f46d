package store

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

var journal = table[*journalPage]{"journal", "journal entry"}

// tasksPerPage bounds a record, because encoding one takes three times its size in memory.
const tasksPerPage = 10_000

// journalPage is an entry, or else a part of a large graph of the next entry.
type journalPage struct {
	graph.Entry
	Part *segmentPart `json:"part,omitempty"`
}

type segmentPart struct {
	Segment int          `json:"segment"`
	Tasks   []graph.Task `json:"tasks"`
	// Of counts the tasks of all parts.
	Of int `json:"of"`
}

// Journal returns an execution's entries in order.
func (in ExecutionView) Journal(id ExecutionID) (entries []*graph.Entry, err error) {
	large := map[int][]graph.Task{}
	err = journal.scan(in.v, under(string(id)), "", func(_ string, page *journalPage) bool {
		if part := page.Part; part != nil {
			if large[part.Segment] == nil {
				large[part.Segment] = make([]graph.Task, 0, part.Of)
			}
			shareNames(part.Tasks)
			large[part.Segment] = append(large[part.Segment], part.Tasks...)
			return true
		}
		for i, tasks := range large {
			page.Segments[i].Tasks = tasks
		}
		clear(large)
		entries = append(entries, &page.Entry)
		return true
	})
	return entries, err
}

// shareNames leaves one copy of each name that tasks repeat, as they had when they were planned.
func shareNames(tasks []graph.Task) {
	instances, operations, states := names[plan.InstanceID]{}, names[string]{}, names[lifecycle.State]{}
	for i := range tasks {
		t := &tasks[i]
		t.Instance, t.Operation = instances.shared(t.Instance), operations.shared(t.Operation)
		t.Enter, t.Leave = states.shared(t.Enter), states.shared(t.Leave)
	}
}

type names[T ~string] map[T]T

func (n names[T]) shared(name T) T {
	if _, known := n[name]; !known {
		n[name] = name
	}
	return n[name]
}

// AppendJournal adds an entry to e's journal. The caller stores e.
func (in ExecutionTx) AppendJournal(e *Execution, entry *graph.Entry) {
	put := func(page *journalPage) {
		journal.put(in.tx, join(string(e.ID), ordinal(e.Entries)), page)
		e.Entries++
	}
	rest := *entry
	rest.Segments = slices.Clone(entry.Segments)
	for i, segment := range entry.Segments {
		if len(segment.Tasks) <= tasksPerPage {
			continue
		}
		for tasks := range slices.Chunk(segment.Tasks, tasksPerPage) {
			put(&journalPage{Part: &segmentPart{Segment: i, Tasks: tasks, Of: len(segment.Tasks)}})
		}
		rest.Segments[i].Tasks = nil
	}
	put(&journalPage{Entry: rest})
}

// DeleteJournal drops the journal of an execution that will not run again.
func (in ExecutionTx) DeleteJournal(id ExecutionID) {
	journal.deleteAll(in.tx, under(string(id)))
	reachedHooks.deleteAll(in.tx, under(string(id)))
}
