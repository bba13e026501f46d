package hub

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
)

const (
	// replyLimit is how long a request may go unanswered before it is sent again.
	replyLimit = wire.Hold + 3*time.Second
	// slowestLink, in bytes a second, gives a large request more time.
	slowestLink = 100_000
	// onlineFor is how long a sign of life counts.
	onlineFor = 3 * wire.BeatInterval
)

// errLost tells that a request or its reply may not have arrived.
var errLost = errors.New("no reply")

// peer is what this process knows of an agent that has enrolled.
type peer struct {
	host   Host
	id     string
	secret wire.Secret
	link   *wire.Link

	mu       sync.Mutex // guards the fields below
	identity wire.Identity
	contact  time.Time
	pending  map[string]*pending
	window   window
	// abandoned holds the means to stop cancelling a task, by its id.
	abandoned map[string]context.CancelFunc
}

// pending is a request. Frames that answer none are never kept.
type pending struct {
	assembly wire.Assembly
	// done takes the reply, or nil to have the request sent again.
	done  chan []byte
	limit *time.Timer
}

func (x *pending) finish(reply []byte) {
	select {
	case x.done <- reply:
	default:
	}
}

func (p *peer) resend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, x := range p.pending {
		x.finish(nil)
	}
}

// seen works on nil too, which has never been.
func (p *peer) seen() (wire.Identity, time.Time) {
	if p == nil {
		return wire.Identity{}, time.Time{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.identity, p.contact
}

func (p *peer) online() bool {
	_, contact := p.seen()
	return time.Since(contact) < onlineFor
}
