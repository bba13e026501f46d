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

func (h *Hub) addresses(ctx context.Context) (a addresses, err error) {
	data, err := h.config.Store.Get(ctx, networkPrefix+h.config.Manager)
	if data != nil {
		err = json.Unmarshal(data, &a)
	}
	return addresses{
		cmp.Or(h.config.Advertise, a.Advertise), cmp.Or(h.config.BusPort, a.BusPort), cmp.Or(h.config.GatePort, a.GatePort),
	}, err
}

func (a addresses) gateURL() string {
	return "https://" + net.JoinHostPort(cmp.Or(a.Advertise, loopback), strconv.Itoa(a.GatePort))
}

// gates lists this manager's, and then those of its colleagues that can be
// found. Any of them serves any agent.
func (h *Hub) gates(ctx context.Context) []string {
	gates := []string{h.running.Load().gateURL}
	if h.config.Colleagues == nil {
		return gates
	}
	for _, manager := range h.config.Colleagues(ctx) {
		var a addresses
		data, err := h.config.Store.Get(ctx, networkPrefix+manager)
		if err == nil && json.Unmarshal(data, &a) == nil && a.GatePort != 0 && !slices.Contains(gates, a.gateURL()) {
			gates = append(gates, a.gateURL())
		}
	}
	return gates
}

func (h *Hub) listen(ctx context.Context) (*listeners, error) {
	if l := h.running.Load(); l != nil {
		return l, nil
	}
	h.starting.Lock()
	defer h.starting.Unlock()
	if l := h.running.Load(); l != nil {
		return l, nil
	} else if h.ctx.Err() != nil {
		return nil, errClosed
	}
	l := &listeners{}
	if err := h.open(ctx, l); err != nil {
		l.close()
		return nil, fmt.Errorf("listen for agents: %w", err)
	}
	l.since = time.Now()
	h.running.Store(l)
	h.config.Logger.Info("listening for agents", "bus", l.busURL, "gate", l.gateURL)
	return l, nil
}

func (h *Hub) open(ctx context.Context, l *listeners) error {
	a, err := h.addresses(ctx)
	if err != nil {
		return err
	}
	host := cmp.Or(a.Advertise, loopback)
	certificate, authority, err := h.config.Certify(host)
	if err != nil {
		return err
	}
	secure := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	bind := bindAddress(host)
	gate, err := takePort(bind, &a.GatePort, usualGatePort, "--agent-port")
	if err != nil {
		return err
	}
	l.gateURL, l.authority = a.gateURL(), string(authority)
	l.gate = &http.Server{
		Handler: h.gate(), ReadTimeout: time.Minute, WriteTimeout: 15 * time.Minute, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(h.config.Logger.Handler(), slog.LevelDebug),
	}
	go func() { _ = l.gate.Serve(tls.NewListener(gate, secure)) }() // it fails only by being closed

	if h.config.Bus == "" && h.config.Manager != "" {
		return plugins.Fatalf("a cluster's agents need a broker that all its managers reach: start each with --bus")
	}
	if h.config.Bus == "" {
		err = h.embedBroker(l, bind, &a.BusPort, secure)
		l.busURL = "tls://" + net.JoinHostPort(host, strconv.Itoa(a.BusPort))
	} else {
		err = h.joinBroker(ctx, l)
	}
	if err != nil {
		return err
	}
	return h.config.Store.Update(ctx, networkPrefix+h.config.Manager, func([]byte) ([]byte, error) { return json.Marshal(a) })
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

// takePort chooses a port if there is none yet. On loopback, where many
// managers may take turns, that is never the usual one.
func takePort(bind string, port *int, usual int, flag string) (net.Listener, error) {
	wanted := *port
	if wanted == 0 && !isLoopback(bind) {
		wanted = usual
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(bind, strconv.Itoa(wanted)))
	if err != nil && *port == 0 {
		listener, err = net.Listen("tcp", net.JoinHostPort(bind, "0"))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: free that port, which installed agents know, or choose another with %s", err, flag)
	}
	*port = listener.Addr().(*net.TCPAddr).Port
	return listener, nil
}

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
