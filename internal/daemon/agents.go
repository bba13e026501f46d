package daemon

import (
	"crypto/tls"
	"os"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/workflow/store"
)

func newHub(config Config, s *store.Store) *hub.Hub {
	return hub.New(hub.Config{
		Network: config.Agents, Store: store.AgentData{Store: s}, Dir: config.Dir.Path("agents"), Logger: config.Logger,
		Certify: func(host string) (tls.Certificate, []byte, error) {
			certificate, err := config.Dir.Certificate(host)
			if err != nil {
				return certificate, nil, err
			}
			authority, err := os.ReadFile(config.Dir.Path(datadir.CAFile))
			return certificate, authority, err
		},
	})
}
