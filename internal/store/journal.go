package store

import (
	"slices"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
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
}

// Journal returns an execution's entries in order.
func (in ExecutionView) Journal(id ExecutionID) ([]*graph.Entry, error) {
	pages, err := journal.list(in.v, under(string(id)))
	var entries []*graph.Entry
	parts := map[int][][]graph.Task{}
	for _, page := range pages {
		if page.Part != nil {
			parts[page.Part.Segment] = append(parts[page.Part.Segment], page.Part.Tasks)
			continue
		}
		for i, tasks := range parts {
			page.Segments[i].Tasks = slices.Concat(tasks...)
		}
		clear(parts)
		entries = append(entries, &page.Entry)
	}
	return entries, err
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
			put(&journalPage{Part: &segmentPart{Segment: i, Tasks: tasks}})
		}
		rest.Segments[i].Tasks = nil
	}
	put(&journalPage{Entry: rest})
}

// DeleteJournal drops the journal of an execution that will not run again.
func (in ExecutionTx) DeleteJournal(id ExecutionID) { journal.deleteAll(in.tx, under(string(id))) }
