package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/agent/internal/worker"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/script"
)

var quiet = slog.New(slog.DiscardHandler)

// rig is a hub on a real store, with real agents in this process.
type rig struct {
	testing.TB
	*Hub
	dir string
}

func newRig(t testing.TB, config Config) *rig {
	t.Helper()
	dir := datadir.Dir(t.TempDir())
	s, err := dir.OpenStore(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	config.Store, config.Dir, config.Logger, config.Advertise = store.AgentData{Store: s}, string(dir), quiet, loopback
	config.Certify = func(host string) (tls.Certificate, []byte, error) { return dir.Certificate(t.Context(), s, host) }
	r := &rig{t, New(config), t.TempDir()}
	t.Cleanup(func() { r.Close(); s.Close() })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// restart forgets all that is not in the store.
func (r *rig) restart() {
	r.Close()
	r.Hub = New(r.config)
	r.must(r.Resume(r.Context()))
}

// invite returns what the host's install script would hold.
func (r *rig) invite(host string) (setup wire.Setup) {
	call := newCall(host, "")
	record, err := r.provisioner().enrol(r.Context(), call.Call, call.Self, settings{method: byOperator})
	r.must(err)
	r.must(json.Unmarshal(r.endpoints.instructions(r.Context(), record), &setup))
	setup.Secret = wire.Secret(rand.Text() + rand.Text())
	return setup
}

func (r *rig) post(setup wire.Setup, path, body string) int {
	request, _ := http.NewRequestWithContext(r.Context(), http.MethodPost, setup.Gates[0]+path, strings.NewReader(body))
	request.SetBasicAuth(setup.ID, setup.Token)
	response, err := (&http.Transport{TLSClientConfig: setup.TLS(), DisableKeepAlives: true}).RoundTrip(request)
	r.must(err)
	response.Body.Close()
	return response.StatusCode
}

func (r *rig) enrolled(host string) wire.Setup {
	setup := r.invite(host)
	if status := r.post(setup, wire.EnrolPath, string(setup.Secret)); status != http.StatusOK {
		r.Fatalf("enrolment gave %d", status)
	}
	return setup
}

// startAgent runs an agent that has scripts, and the given operations.
func (r *rig) startAgent(setup wire.Setup, operations map[string]plugins.Operation) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() {
		config := worker.Config{
			Setup:   setup,
			Dir:     filepath.Join(r.dir, setup.ID),
			Logger:  quiet,
			Plugins: plugins.Set{{Operations: operations}, script.New()},
		}
		if err := worker.Run(ctx, config); ctx.Err() == nil && !errors.Is(err, worker.ErrRetired) {
			r.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	r.Cleanup(stop)
	return stop
}

// run calls again for as long as the call waits, as the executor does.
func (r *rig) run(ctx context.Context, c *testCall) (any, error) {
	for {
		result, err := r.Run(ctx, c.Call)
		if _, waiting := errors.AsType[*plugins.WaitError](err); !waiting || ctx.Err() != nil {
			return result, err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

type outcome struct {
	result any
	err    error
}

func (r *rig) begin(ctx context.Context, c *testCall) <-chan outcome {
	done := make(chan outcome, 1)
	go func() { result, err := r.run(ctx, c); done <- outcome{result, err} }()
	return done
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("never: %s", what)
		}
	}
}

// testCall is a call with its own engine.
type testCall struct {
	*plugins.Call
	plugins.Engine
	files fstest.MapFS
	links map[plan.InstanceID][]plugins.Relationship

	mu    sync.Mutex // guards the fields below
	logs  []string
	saved value.Map
}

func instance(id, host string) *plugins.Instance {
	return &plugins.Instance{
		ID:         plan.InstanceID(id),
		Host:       plan.InstanceID(host),
		Properties: value.Map{},
		Runtime:    value.Map{},
		Private:    value.Map{},
	}
}

func newCall(host, function string) *testCall {
	c := &testCall{files: fstest.MapFS{}}
	c.Call = &plugins.Call{
		ID: rand.Text(), Tenant: "tenant", Deployment: "deployment", Function: function,
		Self: instance(host, host), Inputs: value.Map{}, Memo: value.Map{}, Engine: c,
	}
	return c
}

func scriptCall(host, source string) *testCall {
	c := newCall(host, "script_runner.tasks.run")
	c.Inputs["script_path"], c.files["s.sh"] = "s.sh", &fstest.MapFile{Data: []byte(source)}
	return c
}

func (c *testCall) Files() fs.FS { return c.files }

func (c *testCall) Relationships(_ context.Context, of plan.InstanceID) ([]plugins.Relationship, error) {
	return c.links[of], nil
}

func (c *testCall) Checkpoint(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.saved = value.CloneMap(c.Self.Runtime)
	return nil
}

func (c *testCall) Log(_ slog.Level, message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logs = append(c.logs, message)
}

func (c *testCall) logged(text string) func() bool {
	return func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return slices.ContainsFunc(c.logs, func(line string) bool { return strings.Contains(line, text) })
	}
}

// startBroker starts an external one with no access control, on port or any.
func startBroker(t testing.TB, port int) (*server.Server, int) {
	t.Helper()
	broker, err := server.NewServer(&server.Options{
		Host: loopback, Port: cmp.Or(port, server.RANDOM_PORT), NoSigs: true, NoLog: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	broker.Start()
	t.Cleanup(broker.Shutdown)
	if !broker.ReadyForConnections(time.Minute) {
		t.Fatal("the broker did not start")
	}
	return broker, broker.Addr().(*net.TCPAddr).Port
}
