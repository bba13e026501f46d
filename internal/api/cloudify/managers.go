package cloudify

import (
	"cmp"
	"context"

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
