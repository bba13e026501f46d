package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/diamond"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

const (
	// briefPatience is for what can be done without, if the host is gone.
	briefPatience = 10 * time.Second
	// bootPatience is for an agent that has not been installed yet.
	bootPatience = time.Hour
	// returnPatience is how long a fleet gets to connect once the bus is back.
	returnPatience = time.Minute
)

// farewells are what a heal asks of a host that is likely to be dead.
var farewells = []string{
	lifecycle.CheckStatus, lifecycle.Prestop, lifecycle.Stop, lifecycle.Unlink, lifecycle.Delete, lifecycle.Postdelete,
}

// Has tells whether an operation that is meant for a host's agent is for Run.
// Turning off an agent or its collectors always is, as it must succeed on a
// host that never came to have one.
func (h *Hub) Has(ctx context.Context, call *plugins.Call) (bool, error) {
	if operations[call.Function] != nil || diamond.Stops(call.Function) {
		return true, nil
	}
	data, err := h.config.Store.Get(ctx, recordPrefix+hostOf(call).id())
	return data != nil, err
}

// Run runs call on the agent of its host. A call whose id the agent has seen is
// not run again, but followed to its end. When ctx ends the operation is
// cancelled, unless the cause is plugins.ErrShutdown.
func (h *Hub) Run(ctx context.Context, call *plugins.Call) (any, error) {
	if own := operations[call.Function]; own != nil {
		return nil, own(h.provisioner(), ctx, call)
	}
	r, p, err := h.reach(ctx, hostOf(call))
	if errors.Is(err, errNoAgent) && diamond.Stops(call.Function) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := r.checkPlace(call.Confinement); err != nil && diamond.Stops(call.Function) {
		return nil, nil // as for a host that is gone
	} else if err != nil {
		return nil, err
	}
	d := &dispatch{hub: h, record: r, peer: p, call: call}
	defer d.closeFile()
	if p.online() {
		return d.follow(ctx)
	}
	h.messenger.nudge(p)
	if overdue, err := d.overdue(); overdue {
		return nil, err
	}
	return nil, plugins.Wait(math.MaxInt64, "the agent of %s, which is silent", r.Instance)
}

// reach starts the bus for a host that has an agent. The peer is nil until that
// agent has enrolled.
func (h *Hub) reach(ctx context.Context, host Host) (*record, *peer, error) {
	r, err := h.registry.load(ctx, host.id())
	if err != nil {
		return nil, nil, err
	} else if r == nil {
		return nil, nil, plugins.Fatalf("%s: %w", host.Instance, errNoAgent)
	}
	_, err = h.endpoints.listen(ctx)
	return r, h.messenger.keepPeer(host, r.Secret), err
}

// dispatch is one call on its way.
type dispatch struct {
	hub    *Hub
	record *record
	peer   *peer
	call   *plugins.Call
	// noted counts the agent's notes that have been passed on.
	noted int
	// file is the one that the operation is reading.
	file openFile
}

// overdue tells whether the agent has been silent too long, and then how the
// operation ends. Time in which nobody listened does not count.
func (d *dispatch) overdue() (bool, error) {
	_, since := d.peer.seen()
	for _, later := range []time.Time{d.hub.endpoints.running.Load().since, d.record.Created} {
		if later.After(since) {
			since = later
		}
	}
	limit := d.hub.config.SilenceLimit
	if d.peer == nil {
		limit = bootPatience
	} else if d.call.Workflow == "heal" && slices.Contains(farewells, d.call.Operation) {
		limit = min(limit, briefPatience)
	}
	checks := d.call.Operation == lifecycle.CheckStatus
	switch silence := time.Since(since); {
	case checks && !d.hub.Hearing() && silence > limit:
		return true, plugins.RetryAfter(0, "the manager cannot hear the bus, so silence tells nothing")
	case checks && time.Since(*d.hub.endpoints.hearingSince.Load()) < min(returnPatience, d.hub.config.SilenceLimit):
	case diamond.Stops(d.call.Function) && (d.peer == nil || silence > min(limit, briefPatience)):
		d.call.Engine.Log(slog.LevelWarn,
			fmt.Sprintf("the agent of %s is silent, so this step is skipped", d.record.Instance))
		return true, nil
	case d.peer == nil && d.record.Failure != "":
		return true, d.record.failure()
	case silence > limit:
		return true, plugins.Fatalf("the agent of %s has been silent for %s, and %w: "+
			"check that its host is up and reaches %s",
			d.record.Instance, silence.Round(time.Second), plugins.ErrUnanswered, d.hub.endpoints.running.Load().busURL)
	}
	return false, nil
}

// follow keeps its goroutine even while the agent is silent, so that a
// cancellation can be passed on.
func (d *dispatch) follow(ctx context.Context) (any, error) {
	request, warned := wire.Request{Task: d.call.ID, Call: shareCall(d.call)}, false
	d.reclaim()
	for {
		if deadline, has := ctx.Deadline(); has {
			request.Timeout = time.Until(deadline) + time.Second // the manager should notice first
		}
		reply, err := d.hub.messenger.exchange(ctx, d.peer, request, min(replyLimit, d.hub.config.SilenceLimit))
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return d.cancel(ctx)
		case !errors.Is(err, errLost):
			return nil, plugins.Fatalf("a message for the agent of %s: %w", d.record.Instance, err)
		default:
			if overdue, err := d.overdue(); overdue {
				d.abandon()
				return nil, err
			}
			if _, contact := d.peer.seen(); !warned && time.Since(contact) > wire.Hold {
				warned = true
				d.call.Engine.Log(slog.LevelWarn, fmt.Sprintf("waiting for the agent of %s, which is silent", d.record.Instance))
			}
			continue
		}
		d.note(reply)
		if reply.Outcome != nil {
			return d.conclude(reply.Outcome)
		}
		request, warned = wire.Request{Task: d.call.ID, Noted: d.noted}, false
		if reply.Question != nil {
			if request.Answer, err = d.answer(ctx, reply.Question); ctx.Err() != nil {
				return d.cancel(ctx)
			} else if err != nil {
				return nil, err
			}
		}
	}
}

func (d *dispatch) note(reply wire.Reply) {
	for i, note := range reply.Notes {
		switch {
		case reply.First+i < d.noted:
		case note.Secret:
			d.call.Engine.Conceal(note.Text)
		default:
			d.call.Engine.Log(note.Level, note.Text)
		}
	}
	d.noted = max(d.noted, reply.First+len(reply.Notes))
}

func (d *dispatch) conclude(outcome *wire.Outcome) (any, error) {
	if err := d.apply(outcome.Changes); err != nil {
		return nil, err
	}
	return outcome.Result.V, outcome.Failure.Err()
}

// cancel waits until the operation has ended, if the agent can be reached.
func (d *dispatch) cancel(ctx context.Context) (any, error) {
	cause := context.Cause(ctx)
	if errors.Is(cause, plugins.ErrShutdown) {
		return nil, cause
	}
	var answer *wire.Answer
	for giveUp := time.Now().Add(briefPatience); ; {
		request := wire.Request{Task: d.call.ID, Noted: d.noted, Answer: answer, Cancel: true}
		reply, err := d.hub.messenger.insist(d.hub.ctx, d.peer, request, time.Until(giveUp))
		if err != nil {
			d.abandon()
			return nil, cause
		}
		d.note(reply)
		if reply.Outcome != nil {
			if result, err := d.conclude(reply.Outcome); err == nil {
				return result, nil
			}
			return nil, cause
		}
		// A Python plugin saves its runtime properties as it ends. A question that fails is asked again.
		answer = nil
		if reply.Question != nil && reply.Question.Topic == wire.API {
			answer, _ = d.answer(context.WithoutCancel(ctx), reply.Question)
		}
	}
}

// abandon goes on trying to cancel, for an agent that comes back.
func (d *dispatch) abandon() {
	d.reclaim()
	h, p, id := d.hub, d.peer, d.call.ID
	ctx, stop := context.WithCancel(h.ctx)
	p.mu.Lock()
	p.abandoned[id] = stop
	p.mu.Unlock()
	h.spawn(func() {
		defer stop()
		_, _ = h.messenger.insist(ctx, p, wire.Request{Task: id, Cancel: true}, bootPatience)
	})
}

// reclaim ends that for a call that has been resumed.
func (d *dispatch) reclaim() {
	d.peer.mu.Lock()
	defer d.peer.mu.Unlock()
	if stop := d.peer.abandoned[d.call.ID]; stop != nil {
		stop()
		delete(d.peer.abandoned, d.call.ID)
	}
}
