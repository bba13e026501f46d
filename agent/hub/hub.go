// Package hub is the manager's end of its agents: it installs them, runs
// operations on them, and keeps their recent metrics.
//
// It opens no port before an agent needs one. The bus only carries messages:
// what must last is in the Store or in an agent's journal, so either side, and
// the broker, may be killed at any moment.
//
// Its Go names are not promised to users.
package hub

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"sync"
	"time"
)

// Store is a durable map. Its values hold credentials, and must be encrypted.
type Store interface {
	// Get returns nil for a missing key.
	Get(ctx context.Context, key string) ([]byte, error)
	List(ctx context.Context, prefix string) ([][]byte, error)
	// Update replaces a value in one transaction. Nil stands for a missing one,
	// both ways. It may call change more than once.
	Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error
}

// Network says how agents reach the manager. Advertise and the ports are kept
// in the Store, and their zero values stand for those last used.
type Network struct {
	// Advertise is the manager's address as hosts see it. With none, only agents
	// on this machine can connect.
	Advertise string
	// BusPort is the embedded broker's. GatePort is where hosts fetch the agent
	// and enrol it.
	BusPort, GatePort int
	// Bus, if set, lists an external broker's URLs, with commas between. Agents
	// get them without the credentials.
	Bus string
	// BusCAFile holds the authority of an external broker with TLS.
	BusCAFile string
}

// Config is what a Hub works with.
type Config struct {
	Network
	Store Store
	// Manager tells this manager from others that share the Store, each of which
	// has addresses of its own. Colleagues, if set, lists those that run now.
	Manager    string
	Colleagues func(context.Context) []string
	// Certify returns a certificate for a host, and in PEM the authority that
	// signed it, which must always be the same.
	Certify func(host string) (tls.Certificate, []byte, error)
	// Dir holds the agents of this machine, and binaries for other CPUs.
	Dir string
	// SilenceLimit is how long an agent may be silent before its operations fail.
	// Zero gives five minutes.
	SilenceLimit time.Duration
	Logger       *slog.Logger
}

// Hub is safe for concurrent use.
type Hub struct {
	config    Config
	registry  registry
	messenger *messenger
	endpoints *endpoints

	// ctx ends when the hub closes.
	ctx  context.Context
	stop context.CancelFunc

	mu         sync.Mutex // orders additions to background before its Wait
	background sync.WaitGroup
}

// New returns a hub that does not listen yet.
func New(config Config) *Hub {
	config.SilenceLimit = cmp.Or(config.SilenceLimit, 5*time.Minute)
	ctx, stop := context.WithCancel(context.Background())
	records := registry{config.Store}
	m := newMessenger(ctx, records)
	return &Hub{
		config: config, registry: records, messenger: m, ctx: ctx, stop: stop,
		endpoints: &endpoints{config: config, registry: records, messenger: m, ctx: ctx},
	}
}

// Resume starts listening if there are agents already, so that they can report.
func (h *Hub) Resume(ctx context.Context) error {
	records, err := h.config.Store.List(ctx, recordPrefix)
	if err == nil && (len(records) > 0 || h.config.Bus != "") {
		_, err = h.endpoints.listen(ctx)
	}
	return err
}

// Close stops listening. Agents go on with what they run.
func (h *Hub) Close() {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	h.background.Wait()
	h.endpoints.close()
}

func (h *Hub) spawn(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() == nil {
		h.background.Go(do)
	}
}

var errClosed = errors.New("the manager no longer listens for agents")
