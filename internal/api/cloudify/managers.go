package cloudify

import (
	"cmp"
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

type liveManager struct {
	Hostname string `json:"hostname"`
	// PrivateIP is what the manager advertises to hosts, and else PublicIP.
	PrivateIP string `json:"private_ip"`
	// PublicIP is the host that the request was sent to. Cloudify's command line falls
	// back on this address with its password, so it must be none that the user did not give.
	PublicIP string `json:"public_ip"`
}

// embedded is a broker or a database within a manager.
type embedded struct {
	Name     string `json:"name"`
	Host     string `json:"host"`
	External bool   `json:"is_external"`
	// Port and Networks are always null. Cloudify's command line reads the keys.
	Port     *int              `json:"port"`
	Networks map[string]string `json:"networks"`
}

func describeMember(c caller, m manager.Member) liveManager {
	return liveManager{m.Name, cmp.Or(m.Advertised, c.host), c.host}
}

// addManagers lists a lone manager in all three, or Cloudify's command line would take it for a cluster of one.
func addManagers(s *router, cluster *manager.Manager) {
	routeList(s, auth.SignedIn, "/managers", func(ctx context.Context, c caller) (all []liveManager, _ error) {
		members, err := cluster.Members(ctx)
		for _, m := range members {
			all = append(all, describeMember(c, m))
		}
		return all, err
	})
	route(s, auth.SignedIn, "GET /cluster-status", http.StatusOK,
		func(ctx context.Context, c caller, _ *struct{}) (client.ClusterStatus, error) {
			return clusterStatus(ctx, c, cluster)
		})
	s.passesOver("GET /cluster-status", idle{"summary": "false"})
	for path, has := range map[string]func(manager.Member) bool{
		"/brokers":  func(m manager.Member) bool { return m.OwnBus },
		"/db-nodes": func(m manager.Member) bool { return m.OwnStore },
	} {
		routeList(s, auth.SignedIn, path, func(ctx context.Context, c caller) (all []embedded, _ error) {
			members, err := cluster.Members(ctx)
			for _, m := range members {
				if has(m) {
					all = append(all, embedded{Name: m.Name, Host: describeMember(c, m).PrivateIP})
				}
			}
			return all, err
		})
	}
}

// clusterStatus is as this manager finds things.
func clusterStatus(ctx context.Context, c caller, cluster *manager.Manager) (client.ClusterStatus, error) {
	members, err := cluster.Members(ctx)
	service := func(sound bool, has func(manager.Member) bool) client.ClusterService {
		nodes := map[string]client.ClusterNode{}
		for _, m := range members {
			if has(m) {
				nodes[m.Name] = client.ClusterNode{PrivateIP: describeMember(c, m).PrivateIP}
			}
		}
		return client.ClusterService{Status: verdict(sound), External: len(nodes) == 0, Nodes: nodes}
	}
	stores, reachesBus := cluster.Trouble() == nil, !cluster.BusAway()
	return client.ClusterStatus{Status: verdict(stores && reachesBus), Services: map[string]client.ClusterService{
		"manager": service(stores, func(manager.Member) bool { return true }),
		"db":      service(stores, func(m manager.Member) bool { return m.OwnStore }),
		"broker":  service(reachesBus, func(m manager.Member) bool { return m.OwnBus }),
	}}, err
}

func verdict(sound bool) string {
	if sound {
		return "OK"
	}
	return "Fail"
}
