package simulation

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat"
	"github.com/cfy-go/cfy-go/plugins/heat/origin/origintest"
	"github.com/cfy-go/cfy-go/plugins/kubernetes"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/kubetest"
	"github.com/cfy-go/cfy-go/plugins/openstack"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
	"github.com/cfy-go/cfy-go/plugins/script"
)

const (
	cloudHost   = "cloud.test"
	heatHost    = "heat.test"
	clusterHost = "cluster.test"
	// settleTime is the product's own: a request lands within it, or never.
	settleTime = 30 * time.Second
)

// world is what outlasts a manager: the store, the clouds, and the record of
// what was done to them.
type world struct {
	t       *testing.T
	setting setting
	disk    disk
	cloud   *openstacktest.Cloud
	cluster *kubetest.Cluster
	heat    *origintest.Heat
	ledger  *ledger
	foreign []foreigner
	// background is what is still on its way, such as a late request.
	background sync.WaitGroup

	life    *life
	crashes int

	mu sync.Mutex // guards the fields below
	// fate decides what becomes of each commit and request, and is nil for no harm.
	fate       func(moment) fault
	weather    weather
	violations []string
	trace      []string
}

// setting is what differs between worlds.
type setting struct {
	workers int
	newDisk func(*testing.T) disk
	bug     bug
	// agents, if set, gives each manager its hub. Such a world needs real sockets.
	agents *agents
}

// life is one process of the manager.
type life struct {
	*world
	manager *manager.Manager
	store   *store.Store
	// ctx ends when the process is killed. From then on nothing leaves it.
	ctx   context.Context
	kill  context.CancelFunc
	ready atomic.Bool
	end   func()
}

// simulate plays a story in a world of its own, and returns the promises that were broken.
func simulate(t *testing.T, s setting, story func(*world)) (err error) {
	synctest.Test(t, func(t *testing.T) { err = inWorld(t, s, story) })
	return err
}

func inWorld(t *testing.T, s setting, story func(*world)) (err error) {
	w := &world{
		t:       t,
		setting: s,
		disk:    s.newDisk(t),
		cloud:   openstacktest.New("http://" + cloudHost),
		cluster: kubetest.New(),
		heat:    origintest.New(),
	}
	w.ledger = newLedger(w)
	w.addForeigners()
	w.boot()
	defer func() {
		w.life.end()
		w.background.Wait()
		if cause := recover(); cause != nil && cause != errHopeless {
			panic(cause)
		}
		if len(w.violations) > 0 {
			err = fmt.Errorf("%s\nafter:\n  %s", strings.Join(slices.Compact(w.violations), "\n"), strings.Join(w.trace, "\n  "))
		}
	}()
	story(w)
	return nil
}

func (w *world) boot() {
	l := &life{world: w}
	l.ctx, l.kill = context.WithCancel(context.Background())
	transport := &http.Transport{DialContext: l.dial}
	http.DefaultTransport = transport
	backend, leave := w.disk.attach()
	s, err := store.Open(l.ctx, l.own(backend), bytes.Repeat([]byte{1}, store.KeySize))
	w.must(err)

	l.store = s
	set := plugins.Set{openstack.New(), heat.New(), kubernetes.New(), script.New(), probes()}
	logger := slog.New(slog.DiscardHandler)
	agents := hub.Config{Store: store.AgentData{Store: s}, Logger: logger}
	if w.setting.agents != nil {
		agents = w.setting.agents.configure(l, s, agents)
	}
	l.manager = manager.New(manager.Config{
		Store: s, Plugins: w.ledger.watch(l, set), Compiler: dsl.Options{Types: set.Types()},
		Hub: hub.New(agents), Workers: w.setting.workers, Patrol: 10 * time.Second, Logger: logger,
	})
	l.end = sync.OnceFunc(func() {
		l.kill()
		l.manager.Close()
		transport.CloseIdleConnections()
		leave()
	})
	w.life = l
	l.ready.Store(true)
	if err := l.manager.Recover(l.ctx); l.alive() {
		w.must(err)
	}
}

func (l *life) alive() bool { return l.ctx.Err() == nil }

// revive starts a new manager if the last one was killed, as systemd would.
func (w *world) revive() *life {
	for !w.life.alive() {
		w.life.end()
		w.crashes++
		w.boot()
	}
	return w.life
}

func (w *world) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trace = append(w.trace, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func (w *world) violate(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.violations = append(w.violations, fmt.Sprintf(format, args...))
}

// errHopeless ends a story that cannot go on.
var errHopeless = new(int)

func (w *world) giveUp(format string, args ...any) {
	w.violate(format, args...)
	panic(errHopeless)
}

func (w *world) must(err error) {
	if err != nil {
		w.giveUp("%v", err)
	}
}
