package hub

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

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

// keepPeer returns the peer that has secret, or nil for none, and drops any other.
func (h *Hub) keepPeer(host Host, secret wire.Secret) *peer {
	id := host.id()
	h.mu.Lock()
	defer h.mu.Unlock()
	if old := h.peers[id]; old != nil && old.secret != secret {
		old.mu.Lock()
		old.window.discard(&h.series)
		old.mu.Unlock()
		delete(h.peers, id)
	}
	if h.peers[id] == nil && secret != "" {
		h.peers[id] = &peer{host: host, id: id, secret: secret, link: wire.NewLink(secret), pending: map[string]*pending{}, abandoned: map[string]context.CancelFunc{}}
	}
	return h.peers[id]
}

func (h *Hub) known(id string) *peer {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.peers[id]
}

// sender returns nil unless the message is truly from the agent that its subject names.
func (h *Hub) sender(message *nats.Msg) (*peer, wire.Frame) {
	id := wire.RouteOf(message.Subject).Agent
	if p := h.known(id); p != nil {
		if frame, err := p.link.Open(message); err == nil {
			return p, frame
		}
	}
	if r, err := h.load(h.ctx, id); err == nil && r != nil && r.Secret != "" {
		p := h.keepPeer(r.Host, r.Secret)
		if frame, err := p.link.Open(message); err == nil {
			return p, frame
		}
	}
	return nil, wire.Frame{}
}

func (h *Hub) receiveReply(message *nats.Msg) {
	p, frame := h.sender(message)
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.contact = time.Now()
	if x := p.pending[wire.RouteOf(message.Subject).Number]; x != nil {
		x.limit.Reset(replyLimit)
		if reply := x.assembly.Add(frame); reply != nil {
			x.finish(reply)
		}
	}
}

func (h *Hub) receiveBeat(message *nats.Msg) {
	p, frame := h.sender(message)
	var beat wire.Beat
	if p == nil || json.Unmarshal(new(wire.Assembly).Add(frame), &beat) != nil {
		return
	}
	p.mu.Lock()
	p.contact, p.identity = time.Now(), beat.Identity
	p.window.add(beat.Samples, p.contact, &h.series)
	p.mu.Unlock()
	h.observer(p.host, beat.Samples)
	if beat.Connected {
		p.resend()
	}
}

func (p *peer) resend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, x := range p.pending {
		x.finish(nil)
	}
}

func (h *Hub) resendAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.peers {
		p.resend()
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

func (h *Hub) route(p *peer) wire.Route {
	return wire.Route{Agent: p.id, Manager: h.id, Number: strconv.FormatUint(h.requests.Add(1), 10)}
}

// nudge asks for a sign of life, and does not wait for it.
func (h *Hub) nudge(p *peer) {
	if p != nil {
		_, _ = p.link.Send(h.running.Load().conn, h.route(p).Subject(wire.Down), wire.Request{Command: wire.Ping})
	}
}

// exchange sends a request once. It gives errLost when it is time to send it again.
func (h *Hub) exchange(ctx context.Context, p *peer, request wire.Request, limit time.Duration) (reply wire.Reply, err error) {
	route, x := h.route(p), &pending{done: make(chan []byte, 1), limit: time.NewTimer(limit)}
	p.mu.Lock()
	p.pending[route.Number] = x
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.pending, route.Number)
	}()
	// Any other failure is the bus's, and looks like a request that was lost.
	if size, err := p.link.Send(h.running.Load().conn, route.Subject(wire.Down), request); errors.Is(err, wire.ErrTooLarge) {
		return reply, err
	} else if size > slowestLink {
		x.limit.Reset(limit + time.Duration(size/slowestLink)*time.Second)
	}
	select {
	case data := <-x.done:
		if data != nil {
			return reply, json.Unmarshal(data, &reply)
		}
	case <-x.limit.C:
	case <-ctx.Done():
		return reply, context.Cause(ctx)
	}
	return reply, errLost
}

// insist repeats a request until there is a reply, for at most patience.
func (h *Hub) insist(ctx context.Context, p *peer, request wire.Request, patience time.Duration) (reply wire.Reply, err error) {
	if p == nil {
		return reply, errLost
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errLost)
	defer cancel()
	limit := replyLimit
	if request.Command == wire.Upgrade { // which is answered after a download
		limit = patience
	}
	for err = errLost; errors.Is(err, errLost) && ctx.Err() == nil; {
		reply, err = h.exchange(ctx, p, request, limit)
	}
	return reply, err
}
