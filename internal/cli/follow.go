package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

const (
	// restartPatience is how long a daemon may be away before a follower gives up.
	restartPatience = time.Minute
	reconnectPause  = 250 * time.Millisecond
)

type followFlags struct {
	eventFlags
	timeout uint
}

func (f *followFlags) register(command *cobra.Command) {
	f.eventFlags.register(command)
	command.Flags().UintVar(&f.timeout, "timeout", 0, "stop following after this many `seconds` (default: never)")
}

// follow prints an execution's events from offset on until it ends, and
// returns an error unless it succeeded.
func (a *app) follow(ctx context.Context, execution *client.Execution, offset int, flags followFlags) (*client.Execution, error) {
	if flags.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(flags.timeout)*time.Second, fmt.Errorf("timed out after %d s", flags.timeout))
		defer cancel()
	}
	if a.quiet {
		offset = 1<<31 - 1 // past all events, so that only the end is awaited
	}
	screen := newBoard(a.progress())
	defer screen.close()
	for lastSeen, first := time.Now(), true; ; time.Sleep(reconnectPause) {
		var seen bool
		ended, err := a.api.Follow(ctx, execution.ID, offset, func(e *client.Execution, events []client.Event) {
			offset, seen = offset+len(events), true
			screen.update(a.formatEvents(events, flags.eventFlags), e, events)
		})
		if seen {
			lastSeen = time.Now()
		}
		_, unreachable := errors.AsType[*url.Error](err)
		switch {
		case err == nil:
			return ended, verdict(ended)
		case ctx.Err() != nil:
			return nil, a.leftUnfinished(context.Cause(ctx), execution.ID)
		case (!unreachable && !errors.Is(err, io.ErrUnexpectedEOF)) || time.Since(lastSeen) > restartPatience:
			return nil, err
		case seen || first:
			first = false
			screen.update("The daemon is away. The execution goes on when it is back.\n", execution, nil)
		}
	}
}

func verdict(e *client.Execution) error {
	switch e.Status {
	case client.Terminated:
		return nil
	case client.Cancelled:
		return fmt.Errorf("%s of deployment %s was cancelled (execution %s)", e.Workflow, e.Deployment, e.ID)
	default:
		return fmt.Errorf("%s of deployment %s failed (execution %s):\n%s", e.Workflow, e.Deployment, e.ID, e.Error)
	}
}

func (a *app) leftUnfinished(cause error, id string) error {
	if a.inProcess() {
		return fmt.Errorf("%w. Nothing is lost: \"cfy-go executions resume %s\" continues", cause, id)
	}
	return fmt.Errorf("%w. The daemon goes on: \"cfy-go events list --tail %s\" follows, and \"cfy-go executions cancel %[2]s\" stops it", cause, id)
}
