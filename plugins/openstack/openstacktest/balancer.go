package openstacktest

import (
	"net/http"
	"slices"
)

const (
	provisioning = "provisioning_status"
	// defaultOf is a field of the fake's own, on a pool that was made for a listener.
	defaultOf = "default_of"
)

// octavia holds the load balancers, which take one change at a time, and their parts.
type octavia struct {
	*Cloud
	balancers *table
	// parents gives the collection of each field that leads towards a load balancer.
	parents map[string]string
}

func addBalancing(c *Cloud) {
	const base = "/load-balancer/v2.0/lbaas/"
	o := &octavia{Cloud: c, parents: map[string]string{
		"loadbalancer_id": "loadbalancers", "listener_id": "listeners", "pool_id": "pools", "l7policy_id": "l7policies",
	}}
	for _, t := range []*table{
		{path: "loadbalancers", one: "loadbalancer", many: "loadbalancers"},
		{path: "listeners", one: "listener", many: "listeners"},
		{path: "pools", one: "pool", many: "pools"},
		{path: "pools/{parent}/members", one: "member", many: "members", parentField: "pool_id"},
		{path: "healthmonitors", one: "healthmonitor", many: "healthmonitors"},
		{path: "l7policies", one: "l7policy", many: "l7policies"},
		{path: "l7policies/{parent}/rules", one: "rule", many: "rules", parentField: "l7policy_id"},
	} {
		t.path = base + t.path
		t.creating = func(item object) *refusal { return o.create(t, item) }
		t.updating = func(item, _ object) *refusal { return o.change(item, "PENDING_UPDATE", func() {}) }
		t.deleting = func(item object) *refusal { return o.delete(t, item) }
		c.define(t)
	}
	o.balancers = c.tables["loadbalancers"]
	o.balancers.cascading = func(balancer object) *refusal { return o.remove(o.balancers, balancer) }
	o.balancers.showing = func(balancer object) { balancer["pools"] = o.references("pools", "loadbalancer_id", balancer) }
	c.tables["listeners"].showing = func(listener object) {
		listener["loadbalancers"] = []any{map[string]any{"id": listener["loadbalancer_id"]}}
		for _, pool := range c.tables["pools"].where(defaultOf, listener.ID()) {
			listener["default_pool_id"] = pool.ID()
		}
	}
	c.tables["pools"].showing = func(pool object) {
		pool["members"], pool["listeners"] = o.references("members", "pool_id", pool), []any{}
		if pool[defaultOf] != nil {
			pool["listeners"] = []any{map[string]any{"id": pool[defaultOf]}}
		}
		for _, monitor := range c.tables["healthmonitors"].where("pool_id", pool.ID()) {
			pool["healthmonitor_id"] = monitor.ID()
		}
	}
	c.tables["l7policies"].showing = func(policy object) { policy["rules"] = o.references("rules", "l7policy_id", policy) }
}

// references lists the parts that name a parent in a field.
func (o *octavia) references(parts, field string, parent object) []any {
	ids := []any{}
	for _, part := range o.tables[parts].where(field, parent.ID()) {
		ids = append(ids, map[string]any{"id": part.ID()})
	}
	return ids
}

// balancerOf returns the load balancer that an item belongs to, or is.
func (o *octavia) balancerOf(item object) (object, *refusal) {
	for field, collection := range o.parents {
		if item[field] != nil {
			parent, refused := o.tables[collection].need(item.Text(field))
			if refused != nil {
				return nil, refused
			}
			return o.balancerOf(parent)
		}
	}
	return item, nil
}

func (o *octavia) change(item object, status string, then func()) *refusal {
	balancer, refused := o.balancerOf(item)
	if refused != nil {
		return refused
	}
	switch state, own := balancer[provisioning], balancer.ID() == item.ID(); {
	case state == nil, state == "ACTIVE", state == "ERROR" && own && status == "PENDING_DELETE":
	case own:
		return refuse(http.StatusConflict, "Invalid state %s of loadbalancer resource %s", state, balancer.ID())
	default:
		return refuse(http.StatusConflict, "Load Balancer %s is immutable and cannot be updated.", balancer.ID())
	}
	balancer[provisioning] = "PENDING_UPDATE"
	item[provisioning] = status
	o.later(func() {
		balancer[provisioning], item[provisioning] = "ACTIVE", "ACTIVE"
		then()
	})
	return nil
}

func (o *octavia) create(t *table, item object) *refusal {
	if t == o.balancers {
		subnet, refused := o.tables["subnets"].need(item.Text("vip_subnet_id"))
		if refused != nil {
			return refused
		}
		ip := map[string]any{"subnet_id": subnet.ID(), "ip_address": item["vip_address"]}
		port, refused := o.Cloud.create(o.tables["ports"], object{"network_id": subnet["network_id"], "fixed_ips": []any{ip}})
		if refused != nil {
			return refused
		}
		item["vip_port_id"], item["vip_address"] = port.ID(), port.Objects("fixed_ips")[0]["ip_address"]
	}
	if listener, _ := o.tables["listeners"].need(item.Text("listener_id")); listener != nil && t.many == "pools" {
		item["loadbalancer_id"] = listener["loadbalancer_id"] // a pool outlives its listener
		item[defaultOf] = item.Take("listener_id")
	}
	if t.many == "healthmonitors" {
		item["pools"] = []any{map[string]any{"id": item["pool_id"]}}
	}
	return o.change(item, "PENDING_CREATE", func() {})
}

func (o *octavia) delete(t *table, item object) *refusal {
	inUse := func(collection string) bool { return len(o.tables[collection].where("loadbalancer_id", item.ID())) > 0 }
	if t == o.balancers && slices.ContainsFunc([]string{"listeners", "pools"}, inUse) {
		return refuse(http.StatusBadRequest, "Cannot delete Load Balancer %s with children", item.ID())
	}
	return o.remove(t, item)
}

func (o *octavia) remove(t *table, item object) *refusal {
	return o.change(item, "PENDING_DELETE", func() {
		for _, port := range o.tables["ports"].where("id", item.Text("vip_port_id")) {
			o.tables["ports"].deleting(port)
		}
		o.removeWithParts(t, item)
	})
}

func (o *octavia) removeWithParts(t *table, item object) {
	t.remove(item)
	for parts, field := range map[string]string{
		"listeners": "loadbalancer_id", "pools": "loadbalancer_id", "members": "pool_id", "healthmonitors": "pool_id",
		"l7policies": "listener_id", "rules": "l7policy_id",
	} {
		for _, part := range o.tables[parts].where(field, item.ID()) {
			o.removeWithParts(o.tables[parts], part)
		}
	}
}
