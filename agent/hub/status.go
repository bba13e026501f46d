package hub

import (
	"cmp"
	"context"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// State is how an agent stands, in Cloudify's words where it has one.
type State string

// The states.
const (
	Creating      State = "creating"
	Failed        State = "failed"
	Started       State = "started"
	Nonresponsive State = "nonresponsive"
	Stopped       State = "stopped"
	// Unknown is for an agent that has had no time to report to this process.
	Unknown State = "unknown"
)

// Agent describes one agent.
type Agent struct {
	Host
	Node                      plan.NodeID
	Name, IP, Method, Version string
	State                     State
	// LastContact is zero if there has been none with this process.
	Created, LastContact time.Time
}

// Agents lists a tenant's agents: all of them, or those of one deployment.
func (h *Hub) Agents(ctx context.Context, tenant, deployment string) ([]Agent, error) {
	within := ""
	if deployment != "" {
		within = scope(tenant, deployment)
	}
	records, err := h.registry.list(ctx, within)
	var agents []Agent
	for _, r := range records {
		if r.Tenant == tenant {
			p := h.messenger.known(r.id())
			identity, contact := p.seen()
			agents = append(agents, Agent{
				Host:        r.Host,
				Node:        r.Node,
				Name:        r.Setup.Name,
				IP:          r.IP,
				Method:      r.Method,
				Version:     cmp.Or(identity.Version, r.Version),
				State:       h.state(&r, p),
				Created:     r.Created,
				LastContact: contact,
			})
		}
	}
	return agents, err
}

func (h *Hub) state(r *record, p *peer) State {
	switch l := h.endpoints.running.Load(); {
	case r.Stopped:
		return Stopped
	case p.online():
		return Started
	case r.Failure != "":
		return Failed
	case r.Secret == "":
		return Creating
	case l == nil || time.Since(l.since) < onlineFor:
		return Unknown
	}
	return Nonresponsive
}

// States counts the agents of all tenants.
func (h *Hub) States(ctx context.Context) (map[State]int, error) {
	counts := map[State]int{Creating: 0, Started: 0, Nonresponsive: 0, Failed: 0, Stopped: 0, Unknown: 0}
	records, err := h.registry.list(ctx, "")
	for _, r := range records {
		counts[h.state(&r, h.messenger.known(r.id()))]++
	}
	return counts, err
}
