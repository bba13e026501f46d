package hub

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
)

const (
	// loginLimit is long, as a whole fleet logs in at once after a restart.
	loginLimit = 30 * time.Second
	maxPending = 4 * wire.MaxMessage
)

// doorman confines each agent to its own subjects.
type doorman struct {
	*endpoints
	// password is the hub's own, and never leaves this process.
	password string
}

func (d doorman) Check(client server.ClientAuthentication) bool {
	id, password := client.GetOpts().Username, client.GetOpts().Password
	if same(password, d.password) {
		client.RegisterUser(&server.User{Username: id})
		return true
	}
	if !d.registry.admits(d.ctx, id, password) {
		return false
	}
	own := ownRoutes(id)
	client.RegisterUser(&server.User{Username: id, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{own.Subject(wire.Up)}},
		Subscribe: &server.SubjectPermission{Allow: []string{own.Subject(wire.Down)}},
	}})
	return true
}

func ownRoutes(id string) wire.Route { return wire.Route{Agent: id, Manager: "*", Number: "*"} }

func (e *endpoints) embedBroker(l *listeners, bind string, port *int, secure *tls.Config) error {
	// The broker takes no listener, and would only log that its port is in use.
	probe, err := takePort(bind, port, usualBusPort, "--bus-port")
	if err != nil {
		return err
	}
	probe.Close()
	door := doorman{e, rand.Text()}
	if l.broker, err = server.NewServer(&server.Options{
		Host:                       bind,
		Port:                       *port,
		TLSConfig:                  secure,
		CustomClientAuthentication: door,
		NoSigs:                     true,
		NoLog:                      true,
		NoSystemAccount:            true,
		TLSTimeout:                 loginLimit.Seconds(),
		AuthTimeout:                loginLimit.Seconds(),
		WriteDeadline:              time.Minute,
		MaxPending:                 maxPending,
		MaxSubs:                    8,
	}); err != nil {
		return err
	}
	l.broker.Start()
	if !l.broker.ReadyForConnections(loginLimit) {
		return fmt.Errorf("the broker did not start on port %d", *port)
	}
	return e.connect(l, "", nats.InProcessServer(l.broker), nats.UserInfo("manager", door.password))
}

func (e *endpoints) joinBroker(ctx context.Context, l *listeners) error {
	var public []string
	for address := range strings.SplitSeq(e.config.Bus, ",") {
		bus, err := url.Parse(strings.TrimSpace(address))
		switch {
		case err != nil || bus.Host == "" || bus.Scheme != "nats" && bus.Scheme != "tls":
			return errors.New("--bus takes nats://HOST:PORT or tls://HOST:PORT, with commas between several")
		case e.config.BusCAFile != "":
			bus.Scheme = "tls"
		case bus.Scheme == "tls" || !isLoopback(bus.Hostname()):
			return fmt.Errorf("the bus %s needs TLS with an authority for agents to pin: give it with --bus-ca", bus.Host)
		}
		public = append(public, bus.Scheme+"://"+bus.Host)
	}
	l.busURL = strings.Join(public, ",")
	var options []nats.Option
	if e.config.BusCAFile != "" {
		if err := l.trust(e.config.BusCAFile); err != nil {
			return err
		}
		options = append(options, nats.RootCAs(e.config.BusCAFile))
	}
	if err := e.connect(l, e.config.Bus, options...); err != nil {
		return err
	}
	return e.answerCallouts(ctx, l.conn)
}

func (e *endpoints) connect(l *listeners, urls string, options ...nats.Option) (err error) {
	e.hearingSince.Store(new(time.Now()))
	if l.conn, err = nats.Connect(urls, append(options,
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.PingInterval(wire.BeatInterval),
		nats.ReconnectWait(200*time.Millisecond), nats.ReconnectBufSize(-1), nats.Timeout(loginLimit),
		nats.ReconnectHandler(func(*nats.Conn) {
			e.hearingSince.Store(new(time.Now()))
			e.messenger.resendAll()
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			e.config.Logger.Warn("the bus", "error", err)
		}),
	)...); err != nil {
		return fmt.Errorf("the bus %s: %w", l.busURL, err)
	}
	return e.messenger.attach(l.conn)
}

// disconnect cuts off an agent that has been revoked. On an external broker its
// messages are merely dropped.
func (l *listeners) disconnect(id string) {
	if l.broker == nil {
		return
	}
	if found, err := l.broker.Connz(&server.ConnzOptions{User: id}); err == nil {
		for _, conn := range found.Conns {
			_ = l.broker.DisconnectClientByID(conn.Cid) // it may have gone by itself
		}
	}
}
