package machine

import (
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/workflow/model"
)

const (
	promptRestarts = 3
	longestRestart = 2 * time.Minute
)

// restart holds back an operation under which the process has died again and again. If it is
// the cause, the daemon then stays up for the others, and for someone to cancel it. If it is
// not, as nobody can tell, it has lost only time.
func (m *Machine) restart(t *task, now time.Time) {
	restarts := t.history().Restarts
	if restarts < promptRestarts {
		m.enqueue(t)
		return
	}
	pause := min(time.Second<<min(restarts-promptRestarts, 10), longestRestart)
	m.notify(t, model.TaskWaiting, fmt.Sprintf(
		"%s, as the manager has died %d times in a row while it ran; cancel the execution if it is the cause",
		pause, restarts+1))
	m.schedule(t, now.Add(pause))
}
