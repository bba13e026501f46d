package hub

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/diamond"
)

func TestTokenWorksOnceForOneHostAndExpires(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	expect := func(what string, setup wire.Setup, want int) {
		t.Helper()
		if got := r.post(setup, wire.EnrolPath, string(setup.Secret)); got != want {
			t.Errorf("%s: got %d; want %d", what, got, want)
		}
	}
	a, b := r.invite("a"), r.invite("b")
	borrowed := b
	borrowed.Token = a.Token
	expect("another host's token", borrowed, http.StatusForbidden)
	expect("the first use", a, http.StatusOK)
	expect("a repeat whose reply was lost", a, http.StatusOK)
	a.Secret = b.Secret
	expect("a second use", a, http.StatusForbidden)
	_, err := r.registry.change(t.Context(), b.ID, false, func(r *record) error { r.Expires = time.Now(); return nil })
	r.must(err)
	expect("an old token", b, http.StatusForbidden)
}

func TestAgentHasOnlyItsOwnSubjectsUntilRevoked(t *testing.T) {
	t.Parallel()
	checkConfinement(t, newRig(t, Config{}))
}

func TestAnExternalBrokerConfinesAgentsToo(t *testing.T) {
	t.Setenv("CFY_GO_BUS_PASSWORD", "the-managers-password")
	r := newRig(t, Config{})
	settings, badSettings := BrokerConfig(t.Context(), r.config.Store)
	certificate, authority, badCertificate := r.config.Certify(loopback)
	options := &server.Options{Host: loopback, Port: server.RANDOM_PORT, NoLog: true, NoSigs: true}
	r.config.BusCAFile = filepath.Join(t.TempDir(), "ca.crt")
	r.must(errors.Join(badSettings, badCertificate, options.ProcessConfigString(settings),
		os.WriteFile(r.config.BusCAFile, authority, 0o600)))
	options.TLSConfig, options.TLSTimeout = &tls.Config{Certificates: []tls.Certificate{certificate}}, 60
	broker, err := server.NewServer(options)
	r.must(err)
	broker.Start()
	defer broker.Shutdown()
	r.await("the broker is ready", func() bool { return broker.ReadyForConnections(time.Second) })
	r.config.Bus = "tls://manager:the-managers-password@" + broker.Addr().String()
	checkConfinement(t, r)
}

func checkConfinement(t *testing.T, r *rig) {
	a, b := r.enrolled("a"), r.enrolled("b")
	refusals := make(chan error, 10)
	logIn := func(id string, secret wire.Secret) (*nats.Conn, error) {
		return nats.Connect(a.Bus, nats.Secure(a.TLS()), nats.UserInfo(id, secret.Password()), nats.NoReconnect(),
			nats.Timeout(time.Minute),
			nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	}
	if _, err := logIn(b.ID, a.Secret); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("with another agent's password: %v", err)
	}
	conn, err := logIn(a.ID, a.Secret)
	r.must(err)
	defer conn.Close()
	others := wire.Route{Agent: b.ID, Manager: r.messenger.id, Number: "1"}
	_, err = conn.SubscribeSync(others.Subject(wire.Down))
	r.must(errors.Join(err, conn.Publish(others.Subject(wire.Up), nil), conn.Publish(others.Subject(wire.Down), nil)))
	for range 3 {
		if err := <-refusals; !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("got %v", err)
		}
	}
	r.must(r.Forget(t.Context(), "tenant", "deployment"))
	if r.config.Bus == "" {
		r.await("the connection is cut", conn.IsClosed)
	}
	if _, err := logIn(a.ID, a.Secret); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("once revoked: %v", err)
	}
}

func TestOpenBrokerShowsAndChangesNothing(t *testing.T) {
	t.Parallel()
	broker, _ := startBroker(t, 0)
	r := newRig(t, Config{Network: Network{Bus: broker.ClientURL()}})
	a, b := r.enrolled("a"), r.enrolled("b")
	bystander, err := nats.Connect(broker.ClientURL())
	r.must(err)
	defer bystander.Close()
	overheard, err := bystander.SubscribeSync(wire.Route{Agent: a.ID, Manager: "*", Number: "*"}.Subject(wire.Down))
	r.must(err)
	_, err = wire.NewLink(a.Secret).Send(bystander,
		wire.Route{Agent: b.ID, Manager: wire.Everyone, Number: "0"}.Subject(wire.Up), wire.Beat{})
	r.must(errors.Join(err, bystander.Flush()))
	r.startAgent(a, nil)
	_, err = r.run(t.Context(), scriptCall("a", "true"))
	r.must(errors.Join(err, bystander.Flush()))
	heard := 0
	for message, err := overheard.NextMsg(0); err == nil; message, err = overheard.NextMsg(0) {
		heard++
		if strings.Contains(string(message.Data), "script_runner") {
			t.Error("a call is in clear")
		}
	}
	if heard == 0 || r.messenger.known(b.ID).online() {
		t.Errorf("%d messages were heard; b counts as online: %v", heard, r.messenger.known(b.ID).online())
	}
}

func TestOperationSeesOneStepBeyondItsHost(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	r.startAgent(r.enrolled("vm"),
		map[string]plugins.Operation{"look": func(ctx context.Context, call *plugins.Call) (any, error) {
			links, err := call.Engine.Relationships(ctx, plan.InstanceID(call.Inputs["at"].(string)))
			if err != nil {
				return nil, err
			}
			return value.Text(links[0].Target.Properties) + value.Text(links[0].Target.Private), nil
		}})
	look := func(at string) (any, error) {
		c, db := newCall("vm", "look"), instance("db", "db")
		db.Properties["agent_config"], db.Private["pin"] = map[string]any{"user": "u", "key": "private"}, "x"
		c.Self, c.Inputs["at"] = instance("app", "vm"), at
		c.links = map[plan.InstanceID][]plugins.Relationship{
			"app": {{Target: instance("vm", "vm")}}, "vm": {{Target: db}}, "db": {{Target: db}},
		}
		return r.run(t.Context(), c)
	}
	if seen, err := look("vm"); seen != "{'agent_config': {'user': 'u'}}{}" {
		t.Errorf("saw %v, %v", seen, err)
	}
	_, err := look("db")
	mustBe[*plugins.FatalError](t, err, "may not read the relationships of db")

	d := &dispatch{record: &record{}, call: newCall("vm", "").Call}
	mustBe[*plugins.FatalError](t, d.apply(wire.Changes{"db": {Set: value.Map{"ip": "mine"}}}), "may not change db")
	r.must(d.apply(wire.Changes{"vm": {Set: value.Map{"k": &value.Call{Name: "get_secret", Args: "s"}}}}))
	if _, isData := d.call.Self.Runtime["k"].(map[string]any); !isData {
		t.Errorf("an agent has stored %T", d.call.Self.Runtime["k"])
	}
}

func TestWindowIsBounded(t *testing.T) {
	var w window
	var all atomic.Int64
	now := time.Now()
	for i := range 2 * diamond.MaxMetrics {
		w.add([]diamond.Sample{{Metrics: map[string]float64{"same": float64(i), strconv.Itoa(i): 0}}}, now, &all)
	}
	points := w.series[Metric{Name: "same"}]
	if all.Load() != diamond.MaxMetrics || len(points) != maxPoints ||
		points[maxPoints-1].Value != 2*diamond.MaxMetrics-1 {
		t.Errorf("%d series, one of %d points", all.Load(), len(points))
	}
	w.add(nil, now.Add(2*maxAge), &all)
	if all.Load() != 0 {
		t.Errorf("%d series outlive their age", all.Load())
	}
}

// The agent may be from the time when the tenant was trusted.
func TestAConfinedTenantGetsNoUseOfALocalAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	setup := r.enrolled("host")
	r.startAgent(setup, nil)
	_, err := r.registry.change(t.Context(), setup.ID, false, func(r *record) error { r.Method = byHub; return nil })
	r.must(err)
	disguise := newCall("host", "cloudify_agent.installer.operations.create")
	disguise.Inputs["agent_config"] = map[string]any{"install_method": byOperator}
	for _, call := range []*testCall{disguise, scriptCall("host", "true")} {
		call.Confinement.Tenant = call.Tenant
		if _, err := r.run(t.Context(), call); err == nil || !strings.Contains(err.Error(), "may not have a local agent") {
			t.Errorf("%s gave %v", call.Function, err)
		}
	}
	_, err = r.run(t.Context(), scriptCall("host", "true"))
	r.must(err)
}
