package cli

import (
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/client"
)

func TestBoardTellsWhatRunsAndWhatWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBoard(io.Discard)
		b.execution = &client.Execution{Workflow: "install", FinishedOperations: 1, TotalOperations: 4}
		for _, e := range [][3]string{
			{"net", "task_started"}, {"vm", "task_started"}, {"db", "task_started"}, {"net", "task_succeeded"},
			{"vm", "task_waiting", "Task waiting 'f' for server vm to be ACTIVE"},
		} {
			b.note(client.Event{Instance: e[0], Operation: "lifecycle.create", EventType: e[1], Message: e[2]})
			time.Sleep(time.Second)
		}
		want := []string{
			"install [======                  ] 1 of 4 done, 1 running, 1 waiting",
			"     4s  vm.create waits for server vm to be ACTIVE",
			"     3s  db.create runs",
		}
		if got := b.status(time.Now()); !slices.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestUsersTextCannotSteerATerminal(t *testing.T) {
	if got := inert("a\x1b[2J\tb\r\n"); got != "a\ufffd[2J\tb\n" {
		t.Fatalf("got %q", got)
	}
}
