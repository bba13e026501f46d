package hub

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/plugins/diamond"
)

// messenger sends requests to agents over the bus, and takes their replies and beats.
type messenger struct {
	registry registry
	// ctx ends when the hub closes.
	ctx context.Context
	// id tells this process's messages from those of other managers.
	id       string
	requests atomic.Uint64
	conn     atomic.Pointer[nats.Conn]
	// series counts those of all agents, which share a budget.
	series   atomic.Int64
	observer func(Host, []diamond.Sample)

	mu    sync.Mutex // guards peers
	peers map[string]*peer
}

func newMessenger(ctx context.Context, records registry) *messenger {
	return &messenger{
		registry: records, ctx: ctx, id: rand.Text()[:12],
		observer: func(Host, []diamond.Sample) {}, peers: map[string]*peer{},
	}
}

// attach has the messenger send and receive on a connection.
func (m *messenger) attach(conn *nats.Conn) error {
	m.conn.Store(conn)
	receivers := map[string]nats.MsgHandler{m.id: m.receiveReply, wire.Everyone: m.receiveBeat}
	for manager, receive := range receivers {
		route := wire.Route{Agent: "*", Manager: manager, Number: "*"}
		subscription, err := conn.Subscribe(route.Subject(wire.Up), receive)
		if err != nil {
			return err
		}
		if err := subscription.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, maxPending); err != nil {
			return err
		}
	}
	return conn.Flush()
}

// keepPeer returns the peer that has secret, or nil for none, and drops any other.
func (m *messenger) keepPeer(host Host, secret wire.Secret) *peer {
	id := host.id()
	m.mu.Lock()
	defer m.mu.Unlock()
	if old := m.peers[id]; old != nil && old.secret != secret {
		old.mu.Lock()
		old.window.discard(&m.series)
		old.mu.Unlock()
		delete(m.peers, id)
	}
	if m.peers[id] == nil && secret != "" {
		m.peers[id] = &peer{
			host:      host,
			id:        id,
			secret:    secret,
			link:      wire.NewLink(secret),
			pending:   map[string]*pending{},
			abandoned: map[string]context.CancelFunc{},
		}
	}
	return m.peers[id]
}

func (m *messenger) known(id string) *peer {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peers[id]
}

// sender returns nil unless the message is truly from the agent that its subject names.
func (m *messenger) sender(message *nats.Msg) (*peer, wire.Frame) {
	id := wire.RouteOf(message.Subject).Agent
	if p := m.known(id); p != nil {
		if frame, err := p.link.Open(message); err == nil {
			return p, frame
		}
	}
	if r, err := m.registry.load(m.ctx, id); err == nil && r != nil && r.Secret != "" {
		p := m.keepPeer(r.Host, r.Secret)
		if frame, err := p.link.Open(message); err == nil {
			return p, frame
		}
	}
	return nil, wire.Frame{}
}

func (m *messenger) receiveReply(message *nats.Msg) {
	p, frame := m.sender(message)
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

func (m *messenger) receiveBeat(message *nats.Msg) {
	p, frame := m.sender(message)
	var beat wire.Beat
	if p == nil || json.Unmarshal(new(wire.Assembly).Add(frame), &beat) != nil {
		return
	}
	p.mu.Lock()
	p.contact, p.identity = time.Now(), beat.Identity
	p.window.add(beat.Samples, p.contact, &m.series)
	p.mu.Unlock()
	m.observer(p.host, beat.Samples)
	if beat.Connected {
		p.resend()
	}
}

func (m *messenger) resendAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.peers {
		p.resend()
	}
}

func (m *messenger) route(p *peer) wire.Route {
	return wire.Route{Agent: p.id, Manager: m.id, Number: strconv.FormatUint(m.requests.Add(1), 10)}
}

// nudge asks for a sign of life, and does not wait for it.
func (m *messenger) nudge(p *peer) {
	if p != nil {
		_, _ = p.link.Send(m.conn.Load(), m.route(p).Subject(wire.Down), wire.Request{Command: wire.Ping})
	}
}

// exchange sends a request once. It gives errLost when it is time to send it again.
func (m *messenger) exchange(
	ctx context.Context, p *peer, request wire.Request, limit time.Duration,
) (reply wire.Reply, err error) {
	route, x := m.route(p), &pending{done: make(chan []byte, 1), limit: time.NewTimer(limit)}
	p.mu.Lock()
	p.pending[route.Number] = x
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.pending, route.Number)
	}()
	// Any other failure is the bus's, and looks like a request that was lost.
	if size, err := p.link.Send(m.conn.Load(), route.Subject(wire.Down), request); errors.Is(err, wire.ErrTooLarge) {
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
func (m *messenger) insist(
	ctx context.Context, p *peer, request wire.Request, patience time.Duration,
) (reply wire.Reply, err error) {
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
		reply, err = m.exchange(ctx, p, request, limit)
	}
	return reply, err
}
