package simulation

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/store"
)

// agents are real processes, on a real broker. The manager reaches that through
// a relay, where each of its messages is a moment.
type agents struct {
	dir    datadir.Dir
	relay  net.Listener
	broker *server.Server
	life   atomic.Pointer[life]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startAgents(t *testing.T, program string) *agents {
	a := &agents{dir: datadir.Dir(t.TempDir())}
	check(t, os.Mkdir(a.dir.Path("agents"), 0o700))
	check(t, os.Link(program, a.dir.Path("agents/"+filepath.Base(program))))
	var badBroker, badRelay error
	a.broker, badBroker = server.NewServer(
		&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true})
	a.relay, badRelay = net.Listen("tcp", "127.0.0.1:0")
	check(t, errors.Join(badBroker, badRelay))
	a.broker.Start()
	if !a.broker.ReadyForConnections(time.Minute) {
		t.Fatal("the broker did not start")
	}
	go func() {
		for near, err := a.relay.Accept(); err == nil; near, err = a.relay.Accept() {
			go a.connect(near)
		}
	}()
	return a
}

func (a *agents) stop() {
	a.relay.Close()
	a.broker.Shutdown()
}

func (a *agents) configure(l *life, s *store.Store, config hub.Config) hub.Config {
	a.life.Store(l)
	config.Bus, config.Dir = "nats://manager:any@"+a.relay.Addr().String(), a.dir.Path("agents")
	config.Certify = func(host string) (tls.Certificate, []byte, error) { return a.dir.Certificate(l.ctx, s, host) }
	return config
}

func (a *agents) connect(near net.Conn) {
	far, err := net.Dial("tcp", a.broker.Addr().String())
	if err != nil {
		near.Close()
		return
	}
	l := a.life.Load()
	var isManager atomic.Bool
	pass := func(from, to net.Conn, verb string) {
		defer to.Close()
		for buffer := make([]byte, 1<<16); ; {
			n, err := from.Read(buffer)
			if bytes.Contains(buffer[:n], []byte(`"user":"manager"`)) {
				isManager.Store(true)
			}
			if err != nil || isManager.Load() && !l.survives(verb, buffer[:n]) {
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	}
	go pass(far, near, "MSG")
	pass(near, far, "PUB")
}

// survives tells whether data between the manager and the broker arrives.
func (l *life) survives(verb string, data []byte) bool {
	if !l.alive() || !bytes.Contains(data, []byte(verb+" ")) {
		return l.alive()
	}
	f := l.meet(moment{writes: verb == "PUB", name: verb})
	if f.kind.crashes() {
		l.kill()
	}
	time.Sleep(f.lasts / 100)
	return f.kind != crashBefore
}

func (a *agents) installed() []string {
	found, _ := filepath.Glob(a.dir.Path("agents/*/agent.pid")) // the pattern is sound
	return found
}

func (a *agents) scriptsRun() int {
	notes, _ := os.ReadFile(a.dir.Path("runs")) // there may be none yet
	return len(strings.Fields(string(notes)))
}

// TestCrashSweepOfAgents expects more than the others: as an agent outlives its
// manager, not even a script that was under way runs twice.
func TestCrashSweepOfAgents(t *testing.T) {
	program := filepath.Join(t.TempDir(), "cfy-agent-"+runtime.GOOS+"-"+runtime.GOARCH)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, "../../cmd/cfy-agent")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(t, build.Run())
	newDisk := disks(t)
	sweep(t, subject{
		folder: "agent", scalable: "host",
		inputs: func(w *world) value.Map { return value.Map{"notes": string(w.setting.agents.dir)} },
		damage: func(w *world) { w.must(os.WriteFile(w.setting.agents.dir.Path("broken"), nil, 0o600)) },
	}, func(story func(*world)) error {
		a := startAgents(t, program)
		defer a.stop()
		return inWorld(t, setting{workers: 1, newDisk: newDisk, agents: a}, story)
	})
}
