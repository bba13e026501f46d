package store_test

import (
	"reflect"
	"strconv"
	"testing"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

func TestAJournalGivesBackGraphsOfAnySize(t *testing.T) {
	segment := func(size int) (s graph.Segment) {
		for i := range size {
			s.Tasks = append(s.Tasks, graph.Task{Operation: strconv.Itoa(i)})
		}
		return s
	}
	written := []*graph.Entry{
		{Segments: []graph.Segment{segment(3), segment(25_000), segment(10_001)}, Progress: []graph.Progress{{Task: 1}}},
		{Progress: []graph.Progress{{Task: 2}}},
		{Segments: []graph.Segment{segment(10_000), segment(2)}},
	}
	s, execution := open(t), &store.Execution{ID: "run"}
	check(t, s.Update(t.Context(), func(tx *store.Tx) error {
		execution.Entries = 0
		for _, entry := range written {
			tx.Executions().AppendJournal(execution, entry)
		}
		return nil
	}))
	read, err := store.Read(t.Context(), s, func(v *store.View) ([]*graph.Entry, error) {
		return v.Executions().Journal(execution.ID)
	})
	check(t, err)
	if len(written[0].Segments[1].Tasks) != 25_000 || !reflect.DeepEqual(read, written) {
		t.Errorf("the %d entries that were read differ from those written", len(read))
	}
}
