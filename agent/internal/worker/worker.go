// Package worker is the agent: it dials the bus and runs what its managers ask.
// An operation that has begun is never run again under the same id.
package worker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	mathrand "math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/diamond"
)

// Run ends with one of these when a manager asks for it.
var (
	ErrRestart = errors.New("the agent is to start again")
	ErrRetired = errors.New("the agent is to remove itself")
)

// Config is what an agent works with.
type Config struct {
	wire.Setup
	// Dir holds the journal and the collectors' settings.
	Dir     string
	Version string
	Plugins plugins.Set
	// Upgrade replaces the agent's binary with the manager's.
	Upgrade func(context.Context) error
	Logger  *slog.Logger
}

type worker struct {
	Config
	identity wire.Identity
	link     *wire.Link
	conn     *nats.Conn
	journal  *journal
	slots    chan struct{}
	stop     context.CancelCauseFunc
	running  sync.WaitGroup

	mu    sync.Mutex // guards tasks, and orders additions to running before its Wait
	tasks map[string]*task
}

// Run serves until ctx ends, through any outage of the bus or the manager.
func Run(ctx context.Context, config Config) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &worker{
		Config:   config,
		identity: wire.Identity{Version: config.Version, Boot: rand.Text()},
		link:     wire.NewLink(config.Secret),
		slots:    make(chan struct{}, max(config.Workers, 1)),
		stop:     stop,
		tasks:    map[string]*task{},
	}
	if w.journal, err = openJournal(filepath.Join(config.Dir, "journal"), config.Secret); err != nil {
		return err
	}
	monitor, err := diamond.Open(filepath.Join(config.Dir, "collectors.json"))
	if err != nil {
		return err
	}
	w.Plugins = append(plugins.Set{monitor.Plugin()}, config.Plugins...)
	connected := make(chan struct{}, 1)
	if err := w.connect(ctx, connected); err != nil {
		return err
	}
	defer w.conn.Close()
	w.spawn(ctx, func() { monitor.Run(ctx, func(samples []diamond.Sample) { w.beat(wire.Beat{Samples: samples}) }) })
	for ctx.Err() == nil {
		select {
		case <-connected:
			w.beat(wire.Beat{Connected: true})
		case <-time.After(wire.BeatInterval):
			w.beat(wire.Beat{})
		case <-ctx.Done():
		}
	}
	w.spawn(ctx, nil) // waits for one that is under way
	w.running.Wait()
	return context.Cause(ctx)
}

// spawn does nothing once the agent is stopping.
func (w *worker) spawn(ctx context.Context, do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if ctx.Err() == nil {
		w.running.Go(do)
	}
}

func (w *worker) connect(ctx context.Context, connected chan struct{}) (err error) {
	announce := func(*nats.Conn) {
		w.Logger.Info("connected", "bus", w.Bus)
		select {
		case connected <- struct{}{}:
		default:
		}
	}
	var lastProblem string // handlers run one at a time
	complain := func(_ *nats.Conn, err error) {
		if err != nil && err.Error() != lastProblem {
			lastProblem = err.Error()
			w.Logger.Warn("no connection", "bus", w.Bus, "error", err)
		}
	}
	options := []nats.Option{
		nats.UserInfo(w.ID, w.Secret.Password()), nats.Timeout(20 * time.Second), nats.PingInterval(wire.BeatInterval),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.IgnoreDiscoveredServers(),
		nats.ReconnectBufSize(-1), nats.CustomReconnectDelay(reconnectDelay),
		nats.ConnectHandler(announce), nats.ReconnectHandler(announce), nats.DisconnectErrHandler(complain),
		nats.ReconnectErrHandler(complain),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) { complain(conn, err) }),
	}
	if strings.HasPrefix(w.Bus, "tls://") {
		options = append(options, nats.Secure(w.TLS()))
	}
	if w.conn, err = nats.Connect(w.Bus, options...); err != nil {
		return err
	}
	var assembly wire.Assembly
	_, err = w.conn.Subscribe(wire.Route{Agent: w.ID, Manager: "*", Number: "*"}.Subject(wire.Down),
		func(message *nats.Msg) {
			frame, err := w.link.Open(message)
			var request wire.Request
			if err == nil && json.Unmarshal(assembly.Add(frame), &request) == nil {
				w.receive(ctx, wire.RouteOf(message.Subject), request)
			}
		})
	return err
}

// reconnectDelay spreads a fleet's attempts, so that they do not all arrive at
// a broker that has just started.
func reconnectDelay(attempts int) time.Duration {
	longest := min(50*time.Millisecond<<min(attempts, 10), 3*time.Second)
	return longest/2 + mathrand.N(longest/2)
}

func (w *worker) beat(beat wire.Beat) {
	beat.Identity = w.identity
	_, _ = w.link.Send(w.conn, wire.Route{Agent: w.ID, Manager: wire.Everyone, Number: "0"}.Subject(wire.Up), beat)
}

// receive acts on requests in their order, and leaves only the waiting to others.
func (w *worker) receive(ctx context.Context, route wire.Route, request wire.Request) {
	// A reply that is lost is asked for again.
	send := func(reply wire.Reply) { _, _ = w.link.Send(w.conn, route.Subject(wire.Up), reply) }
	if request.Command != "" {
		w.spawn(ctx, func() { w.obey(ctx, request, send) })
		return
	}
	t := w.admit(ctx, request)
	t.take(request)
	w.spawn(ctx, func() {
		if reply := t.news(ctx); ctx.Err() == nil {
			send(reply)
		}
	})
}

func (w *worker) obey(ctx context.Context, request wire.Request, send func(wire.Reply)) {
	var err, end error
	switch {
	case request.Command == wire.Retire:
		end = ErrRetired
	case request.Command == wire.Ping || request.Boot != w.identity.Boot:
	case request.Command == wire.Restart:
		end = ErrRestart
	case request.Command == wire.Upgrade:
		err, end = w.Upgrade(ctx), ErrRestart
	default:
		err = plugins.Fatalf("agent %s does not know the command %s", w.Version, request.Command)
	}
	send(wire.Reply{Identity: &w.identity, Outcome: &wire.Outcome{Failure: wire.FailureOf(err)}})
	if err == nil && end != nil {
		_ = w.conn.FlushTimeout(time.Second)
		w.stop(end)
	}
}
