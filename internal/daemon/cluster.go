package daemon

import (
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/internal/store"
)

// openStore returns the manager's name in its cluster, or "" if it has none.
func (c Config) openStore(ctx context.Context, guest bool) (s *store.Store, name string, err error) {
	if c.StoreURL != "" {
		return c.Dir.JoinCluster(ctx, c.StoreURL, c.KeyFile, guest)
	}
	s, err = c.Dir.OpenStore(ctx, c.KeyFile)
	return s, "", err
}

// colleagues is as in hub.Config.
func colleagues(cluster store.Cluster) func(context.Context) []string {
	if cluster == nil {
		return nil
	}
	return func(ctx context.Context) (names []string) {
		members, _ := cluster.Members(ctx) // an agent can do with one manager's address
		for _, member := range members {
			names = append(names, member.Name)
		}
		return names
	}
}

const founderKey = "founder"

// isFounder tells whether this manager's was the first start on its store.
func (p *parts) isFounder(ctx context.Context) (is bool, err error) {
	if p.name == "" {
		return true, nil
	}
	err = store.AgentData{Store: p.store}.Update(ctx, founderKey, func(founder []byte) ([]byte, error) {
		is = founder == nil || string(founder) == p.name
		if is {
			founder = []byte(p.name)
		}
		return founder, nil
	})
	return is, err
}

// BrokerConfig is hub.BrokerConfig for a manager's store.
func BrokerConfig(ctx context.Context, config Config) (string, error) {
	s, _, err := config.openStore(ctx, true)
	if err != nil {
		return "", err
	}
	text, err := hub.BrokerConfig(ctx, store.AgentData{Store: s})
	return text, errors.Join(err, s.Close())
}
