package manager

import (
	"context"
	"os"
)

// Member is a manager that runs now.
type Member struct {
	Name string
	// Advertised is "" unless it was given an address.
	Advertised string
	// OwnStore and OwnBus tell that these are within its process.
	OwnStore, OwnBus bool
}

// Members lists those that hold a lease in the cluster, or else this manager alone.
func (m *Manager) Members(ctx context.Context) ([]Member, error) {
	agents, cluster := m.config.Hub, m.store.Cluster()
	if cluster == nil {
		name, _ := os.Hostname() // it only labels the manager
		address, err := agents.Advertised(ctx)
		return []Member{{name, address, true, agents.EmbedsBroker()}}, err
	}
	live, err := cluster.Members(ctx)
	members := make([]Member, len(live))
	for i := 0; i < len(live) && err == nil; i++ {
		members[i] = Member{Name: live[i].Name, OwnBus: agents.EmbedsBroker()}
		members[i].Advertised, err = agents.AdvertisedBy(ctx, live[i].Name)
	}
	return members, err
}

// BusAway tells that this manager needs the bus, and cannot reach it.
func (m *Manager) BusAway() bool { return m.config.Hub.BusAway() }
