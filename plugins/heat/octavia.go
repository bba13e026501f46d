package heat

import (
	"context"
	"errors"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// balancerTypes gives each type also under the name that Neutron's retired extension had for it.
func balancerTypes() map[string]*cloudType {
	fields := names{
		"vip_subnet":    "vip_subnet_id",
		"tenant_id":     "project_id",
		"flavor":        "flavor_id",
		"loadbalancer":  "loadbalancer_id",
		"default_pool":  "default_pool_id",
		"listener":      "listener_id",
		"pool":          "pool_id",
		"subnet":        "subnet_id",
		"redirect_pool": "redirect_pool_id",
	}
	all := map[string]*cloudType{}
	for name, t := range map[string]*cloudType{
		"LoadBalancer": {kind: cloud.LoadBalancer, refs: kinds{"vip_subnet": cloud.Subnet, "flavor": cloud.BalancerFlavor}},
		"Listener": {
			kind: cloud.Listener, refs: kinds{"loadbalancer": cloud.LoadBalancer, "default_pool": cloud.BalancerPool},
			prepare: prepareListener,
		},
		"Pool": {
			kind: cloud.BalancerPool, refs: kinds{"loadbalancer": cloud.LoadBalancer, "listener": cloud.Listener},
			check: func(p cloud.Object) error {
				if !value.Truthy(p["listener"]) && !value.Truthy(p["loadbalancer"]) {
					return errors.New("a pool needs a listener or a loadbalancer")
				}
				return nil
			},
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				for _, optional := range []string{"session_persistence", "tls_enabled"} {
					if !value.Truthy(body[optional]) {
						delete(body, optional)
					}
				}
				return nil
			},
		},
		"PoolMember": {
			kind: cloud.Member, nameless: true, parent: "pool", refs: kinds{"pool": cloud.BalancerPool, "subnet": cloud.Subnet},
			publish: func(_ context.Context, s *step, _ cloud.Object) error {
				s.runtime["pool_id"] = s.Properties["pool"]
				return nil
			},
		},
		"HealthMonitor": {
			kind: cloud.HealthMonitor, nameless: true, refs: kinds{"pool": cloud.BalancerPool},
			prepare: func(_ context.Context, s *step, body cloud.Object) error {
				// The retired type has defaults for these, which Octavia takes only for HTTP.
				if !strings.HasPrefix(body.Text("type"), "HTTP") && strings.Contains(s.typeName, "LBaaS") {
					translate(body, names{"http_method": "", "url_path": "", "expected_codes": ""})
				}
				return nil
			},
		},
		"L7Policy": {kind: cloud.L7Policy, refs: kinds{"listener": cloud.Listener, "redirect_pool": cloud.BalancerPool}},
		"L7Rule":   {kind: cloud.L7Rule, nameless: true, parent: "l7policy", refs: kinds{"l7policy": cloud.L7Policy}},
	} {
		t.names = fields
		all["OS::Octavia::"+name], all["OS::Neutron::LBaaS::"+name] = t, t
	}
	return all
}

// prepareListener finds the load balancer of a listener that names only its pool.
func prepareListener(ctx context.Context, s *step, body cloud.Object) error {
	if body["loadbalancer_id"] != nil || body["default_pool_id"] == nil {
		return nil
	}
	pool, err := s.Get(ctx, cloud.BalancerPool, body.Text("default_pool_id"))
	for _, balancer := range pool.Objects("loadbalancers") {
		body["loadbalancer_id"] = balancer.ID()
	}
	return err
}
