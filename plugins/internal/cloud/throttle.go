package cloud

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/cfy-go/cfy-go/plugins"
)

const (
	// An operation cannot be cancelled while it pauses for a 429. So it does that
	// only a few times and briefly, and then leaves the waiting to the executor.
	maxBackoffs = 4
	maxBackoff  = 4 * time.Second
	// throttleLimit bounds the wait for a service that answers 429.
	throttleLimit = time.Hour
	// maxRetryAfter bounds what a service may ask for at a time.
	maxRetryAfter = time.Minute
)

// retryAfter returns for how long a reply asks to be left alone.
func retryAfter(header http.Header) (pause time.Duration, stated bool) {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter), true
	}
	until, err := http.ParseTime(text)
	return min(max(time.Until(until), 0), maxRetryAfter), err == nil
}

// backOff pauses after a 429, for as long as the cloud asks or else ever longer.
func backOff(ctx context.Context, reply *gophercloud.ErrUnexpectedResponseCode, _ error, count uint) error {
	pause, stated := retryAfter(reply.ResponseHeader)
	if !stated {
		pause = 50 * time.Millisecond << count
		pause += rand.N(pause)
	} else if pause*time.Duration(count) > maxBackoff {
		return *reply
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// throttled is a 429: both a refusal, which has had no effect, and a wait.
type throttled struct {
	*refusal
	until time.Time
}

func (t *throttled) Unwrap() []error {
	return []error{t.refusal, plugins.Wait(throttleLimit, "the cloud to take requests again: %s (HTTP 429)", t.message)}
}

// stillThrottled returns a service's last 429 until the time that it has asked for is over.
func (c *connection) stillThrottled(s *service) error {
	if last, ok := c.throttles.Load(s); ok && time.Now().Before(last.(*throttled).until) {
		return last.(*throttled)
	}
	return nil
}
