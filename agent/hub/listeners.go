package hub

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/cfy-go/cfy-go/plugins"
)

const (
	// networkPrefix and a manager name its addresses.
	networkPrefix = "network/"
	loopback      = "127.0.0.1"
	// The usual ports are Cloudify's, for which firewalls may be open already.
	usualBusPort  = 5671
	usualGatePort = 53333
)

// endpoints opens the gate and the bus when an agent first needs them, and knows where hosts find them.
type endpoints struct {
	config    Config
	registry  registry
	messenger *messenger
	// ctx ends when the hub closes.
	ctx context.Context

	starting sync.Mutex // lets one goroutine set running
	running  atomic.Pointer[listeners]
	// hearingSince is when the bus last connected. It is set before running is.
	hearingSince atomic.Pointer[time.Time]
}

func (e *endpoints) close() {
	e.starting.Lock()
	defer e.starting.Unlock()
	if l := e.running.Load(); l != nil {
		l.close()
	}
}

// listeners is all that runs once an agent needs it.
type listeners struct {
	since time.Time
	// gateURL, busURL and authority are what hosts are told.
	gateURL, busURL, authority string

	gate *http.Server
	// broker is nil if it is external.
	broker *server.Server
	conn   *nats.Conn
}

// addresses is what agents know, and so must not change by itself.
type addresses struct {
	Advertise string `json:"advertise"`
	BusPort   int    `json:"bus_port"`
	GatePort  int    `json:"gate_port"`
}

func (e *endpoints) addresses(ctx context.Context) (a addresses, err error) {
	data, err := e.config.Store.Get(ctx, networkPrefix+e.config.Manager)
	if data != nil {
		err = json.Unmarshal(data, &a)
	}
	return addresses{
		cmp.Or(e.config.Advertise, a.Advertise), cmp.Or(e.config.BusPort, a.BusPort), cmp.Or(e.config.GatePort, a.GatePort),
	}, err
}

func (a addresses) gateURL() string {
	return "https://" + net.JoinHostPort(cmp.Or(a.Advertise, loopback), strconv.Itoa(a.GatePort))
}

// gates lists this manager's, and then those of its colleagues that can be
// found. Any of them serves any agent.
func (e *endpoints) gates(ctx context.Context) []string {
	gates := []string{e.running.Load().gateURL}
	if e.config.Colleagues == nil {
		return gates
	}
	for _, manager := range e.config.Colleagues(ctx) {
		var a addresses
		data, err := e.config.Store.Get(ctx, networkPrefix+manager)
		if err == nil && json.Unmarshal(data, &a) == nil && a.GatePort != 0 && !slices.Contains(gates, a.gateURL()) {
			gates = append(gates, a.gateURL())
		}
	}
	return gates
}

func (e *endpoints) listen(ctx context.Context) (*listeners, error) {
	if l := e.running.Load(); l != nil {
		return l, nil
	}
	e.starting.Lock()
	defer e.starting.Unlock()
	if l := e.running.Load(); l != nil {
		return l, nil
	} else if e.ctx.Err() != nil {
		return nil, errClosed
	}
	l := &listeners{}
	if err := e.open(ctx, l); err != nil {
		l.close()
		return nil, fmt.Errorf("listen for agents: %w", err)
	}
	l.since = time.Now()
	e.running.Store(l)
	e.config.Logger.Info("listening for agents", "bus", l.busURL, "gate", l.gateURL)
	return l, nil
}

func (e *endpoints) open(ctx context.Context, l *listeners) error {
	a, err := e.addresses(ctx)
	if err != nil {
		return err
	}
	host := cmp.Or(a.Advertise, loopback)
	certificate, authority, err := e.config.Certify(host)
	if err != nil {
		return err
	}
	secure := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	bind := bindAddress(host)
	gatePort, err := takePort(bind, &a.GatePort, usualGatePort, "--agent-port")
	if err != nil {
		return err
	}
	l.gateURL, l.authority = a.gateURL(), string(authority)
	l.gate = &http.Server{
		Handler:        gate{e.registry, e.config.Dir}.handler(),
		ReadTimeout:    time.Minute,
		WriteTimeout:   15 * time.Minute,
		MaxHeaderBytes: 16 << 10,
		ErrorLog:       slog.NewLogLogger(e.config.Logger.Handler(), slog.LevelDebug),
	}
	go func() { _ = l.gate.Serve(tls.NewListener(gatePort, secure)) }() // it fails only by being closed

	if e.config.Bus == "" && e.config.Manager != "" {
		return plugins.Fatalf("a cluster's agents need a broker that all its managers reach: start each with --bus")
	}
	if e.config.Bus == "" {
		err = e.embedBroker(l, bind, &a.BusPort, secure)
		l.busURL = "tls://" + net.JoinHostPort(host, strconv.Itoa(a.BusPort))
	} else {
		err = e.joinBroker(ctx, l)
	}
	if err != nil {
		return err
	}
	return e.config.Store.Update(ctx, networkPrefix+e.config.Manager, func([]byte) ([]byte, error) {
		return json.Marshal(a)
	})
}

// bindAddress is host if this machine has that address, and else, as behind
// NAT, all of them.
func bindAddress(host string) string {
	probe, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return "0.0.0.0"
	}
	defer probe.Close()
	// A machine's own name often stands for loopback there, and only there.
	if ip := probe.Addr().(*net.TCPAddr).IP; !ip.IsLoopback() || isLoopback(host) {
		return ip.String()
	}
	return "0.0.0.0"
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (l *listeners) trust(file string) error {
	authority, err := os.ReadFile(file)
	l.authority += string(authority)
	return err
}

func (l *listeners) close() {
	if l.conn != nil {
		l.conn.Close()
	}
	if l.broker != nil {
		l.broker.Shutdown()
		l.broker.WaitForShutdown()
	}
	if l.gate != nil {
		l.gate.Close()
	}
}
