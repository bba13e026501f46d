package cloud

import (
	"net/url"
	"strings"
)

// The kinds of Octavia. A Member and an L7Rule lie Under a pool and a policy.
var (
	LoadBalancer  = define(octaviaKind("load balancer", "loadbalancers", "loadbalancer", "loadbalancers"))
	Listener      = define(octaviaKind("listener", "listeners", "listener", "listeners"))
	BalancerPool  = define(octaviaKind("pool", "pools", "pool", "pools"))
	Member        = define(octaviaKind("pool member", "pools/*/members", "member", "members"))
	HealthMonitor = define(octaviaKind("health monitor", "healthmonitors", "healthmonitor", "healthmonitors"))
	L7Policy      = define(octaviaKind("L7 policy", "l7policies", "l7policy", "l7policies"))
	L7Rule        = define(octaviaKind("L7 rule", "l7policies/*/rules", "rule", "rules"))
	// A BalancerFlavor is only looked up.
	BalancerFlavor = &Kind{
		Name: "load balancer flavor", service: octavia, path: "lbaas/flavors", one: "flavor", many: "flavors",
	}
)

func octaviaKind(name, path, one, many string) Kind {
	return Kind{
		Name: name, service: octavia, path: "lbaas/" + path, one: one, many: many, mark: inTags{},
		statusField: "provisioning_status", ready: []string{"ACTIVE"}, failed: []string{"ERROR"},
		deleting: []string{"PENDING_DELETE"}, ended: []string{"DELETED"}, busyStatus: 400,
	}
}

const under = " of "

// Under returns the kind for the resources that lie beneath one parent.
func (k *Kind) Under(parent string) *Kind {
	nested := *k
	nested.Name, nested.parent = k.Name+under+parent, parent
	nested.path = strings.Replace(k.path, "*", url.PathEscape(parent), 1)
	return &nested
}

// kindNamed returns nil for a name that this release does not know.
func kindNamed(name string) *Kind {
	name, parent, nested := strings.Cut(name, under)
	if nested && kinds[name] != nil {
		return kinds[name].Under(parent)
	}
	return kinds[name]
}
