package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/cfy-go/cfy-go/client"
)

const boardRows = 8

// board prints lines, and on a terminal keeps under them how many operations
// are done, which run, and what the others wait for.
type board struct {
	out    io.Writer
	live   bool
	stop   chan struct{}
	ticker sync.WaitGroup

	mu        sync.Mutex // guards the fields below, and out
	execution *client.Execution
	active    map[string]activity
	drawn     int
}

type activity struct {
	subject string
	since   time.Time
	// waiting is "" for an operation that runs.
	waiting string
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func newBoard(out io.Writer) *board {
	b := &board{out: out, live: isTerminal(out), stop: make(chan struct{}), active: map[string]activity{}}
	if b.live {
		b.ticker.Go(b.tick)
	}
	return b
}

func (b *board) tick() {
	for seconds := time.Tick(time.Second); ; {
		select {
		case <-seconds:
			b.mu.Lock()
			b.draw("")
			b.mu.Unlock()
		case <-b.stop:
			return
		}
	}
}

func (b *board) close() {
	close(b.stop)
	b.ticker.Wait()
	b.execution = nil
	b.draw("")
}

func (b *board) update(lines string, execution *client.Execution, events []client.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.live {
		b.execution = execution
		for _, event := range events {
			b.note(event)
		}
	}
	b.draw(lines)
}

func (b *board) note(event client.Event) {
	subject := event.Subject()
	current := b.active[subject]
	_, detail, _ := strings.Cut(event.Message, "' ")
	switch event.EventType {
	case "task_started":
		b.active[subject] = activity{subject: subject, since: time.Now()}
	case "task_waiting":
		b.active[subject] = activity{subject, cmp.Or(current.since, time.Now()), "waits " + detail}
	case "task_rescheduled":
		b.active[subject] = activity{subject, time.Now(), "waits to retry " + detail}
	case "task_succeeded", "task_failed":
		delete(b.active, subject)
	}
}

// draw replaces the status by lines and a new status, in one write.
func (b *board) draw(lines string) {
	if b.drawn > 0 {
		lines = fmt.Sprintf("\x1b[%dF\x1b[J", b.drawn) + lines
	}
	b.drawn = 0
	if b.execution != nil {
		width, _, _ := term.GetSize(int(b.out.(*os.File).Fd()))
		for _, line := range b.status(time.Now()) {
			lines += clip(inert(strings.ReplaceAll(line, "\n", " ")), cmp.Or(max(width, 0), 80)-1) + "\n"
			b.drawn++
		}
	}
	if lines != "" {
		fmt.Fprint(b.out, lines)
	}
}

// status lists the oldest activities first, as those are what holds things up.
func (b *board) status(now time.Time) []string {
	const barWidth = 24
	e, waiting := b.execution, 0
	all := slices.SortedFunc(maps.Values(b.active), func(x, y activity) int {
		return cmp.Or(x.since.Compare(y.since), cmp.Compare(x.subject, y.subject))
	})
	for _, a := range all {
		if a.waiting != "" {
			waiting++
		}
	}
	filled := barWidth * min(e.FinishedOperations, e.TotalOperations) / max(e.TotalOperations, 1)
	lines := []string{fmt.Sprintf("%s [%-*s] %d of %d done, %d running, %d waiting",
		e.Workflow, barWidth, strings.Repeat("=", filled), e.FinishedOperations, e.TotalOperations,
		len(all)-waiting, waiting)}
	for _, a := range all[:min(len(all), boardRows)] {
		lines = append(lines,
			fmt.Sprintf("%7s  %s %s", now.Sub(a.since).Truncate(time.Second), a.subject, cmp.Or(a.waiting, "runs")))
	}
	if len(all) > boardRows {
		lines = append(lines, fmt.Sprintf("%7s  and %d more", "", len(all)-boardRows))
	}
	return lines
}
