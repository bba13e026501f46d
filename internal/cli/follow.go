package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

const (
	// restartPatience is how long a daemon or its database may be away before a follower gives up.
	restartPatience = time.Minute
	reconnectPause  = 250 * time.Millisecond
	// pastAllEvents is the offset of a follower that awaits only the end.
	pastAllEvents = 1<<31 - 1
)

type followFlags struct {
	eventFlags
	timeout uint
}

func (f *followFlags) register(command *cobra.Command) {
	f.eventFlags.register(command)
	command.Flags().UintVar(&f.timeout, "timeout", 0, "stop following after this many `seconds` (default: never)")
}

// limit ends ctx at the timeout, if there is one.
func (f followFlags) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, time.Duration(f.timeout)*time.Second,
		fmt.Errorf("timed out after %d s", f.timeout))
}

// follow prints an execution's events from offset on until it ends, and
// returns an error unless it succeeded.
func follow(
	ctx context.Context, a *app, execution *client.Execution, offset int, flags followFlags,
) (*client.Execution, error) {
	ctx, cancel := flags.limit(ctx)
	defer cancel()
	if a.quiet {
		offset = pastAllEvents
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
		switch away := absence(err); {
		case err == nil:
			return ended, verdict(ended)
		case ctx.Err() != nil:
			return nil, leftUnfinished(a, context.Cause(ctx), execution.ID)
		case away == "":
			return nil, err
		case time.Since(lastSeen) > restartPatience:
			return nil, fmt.Errorf("%w. Nothing is lost: \"cfy-go events list --tail %s\" follows again", err, execution.ID)
		case seen || first:
			first = false
			screen.update(away, execution, nil)
		}
	}
}

// absence returns the line that tells of an error which is worth waiting out, or "".
func absence(err error) string {
	_, unreachable := errors.AsType[net.Error](err)
	if reply, answered := errors.AsType[*client.Error](err); answered {
		// A load balancer answers for a daemon that it cannot reach.
		unreachable = reply.Status == http.StatusBadGateway || reply.Status == http.StatusServiceUnavailable ||
			reply.Status == http.StatusGatewayTimeout
	}
	switch {
	case client.Unavailable.Is(err):
		return "The database is away. The execution goes on when it is back.\n"
	case unreachable || errors.Is(err, io.ErrUnexpectedEOF):
		return "The daemon is away. The execution goes on when it is back, or on another manager of its cluster.\n"
	}
	return ""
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

// withAdvice adds the way on to follow's error about an execution that has ended. Its other errors have their own.
func withAdvice(ended *client.Execution, err error, format string, args ...any) error {
	if err == nil || ended == nil {
		return err
	}
	return fmt.Errorf("%w\n%s", err, fmt.Sprintf(format, args...))
}

func leftUnfinished(a *app, cause error, id string) error {
	if a.inProcess() {
		return fmt.Errorf("%w. Nothing is lost: \"cfy-go executions resume %s\" continues", cause, id)
	}
	return fmt.Errorf("%w. The daemon goes on: \"cfy-go events list --tail %s\" follows, "+
		"and \"cfy-go executions cancel %[2]s\" stops it", cause, id)
}
