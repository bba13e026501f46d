package daemon

import (
	"context"
	"crypto/tls"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/internal/store"
)

func newHub(ctx context.Context, config Config, s *store.Store, name string) *hub.Hub {
	return hub.New(hub.Config{
		Network: config.Agents, Store: store.AgentData{Store: s}, Dir: config.Dir.Path("agents"), Logger: config.Logger,
		Manager: name, Colleagues: colleagues(s.Cluster()),
		Certify: func(host string) (tls.Certificate, []byte, error) { return config.Dir.Certificate(ctx, s, host) },
	})
}
