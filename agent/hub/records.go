package hub

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io/fs"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
)

const recordPrefix = "agent/"

// Host names a host instance.
type Host struct {
	Tenant     string          `json:"tenant"`
	Deployment string          `json:"deployment"`
	Instance   plan.InstanceID `json:"instance"`
}

func hostOf(call *plugins.Call) Host { return Host{call.Tenant, call.Deployment, call.Self.Host} }

func shortDigest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// scope begins the ids of a deployment's agents.
func scope(tenant, deployment string) string { return shortDigest(tenant + "/" + deployment) }

// id is the agent's user name, and a part of its subjects.
func (h Host) id() string { return scope(h.Tenant, h.Deployment) + shortDigest(string(h.Instance)) }

// record exists from before an agent is installed until it is revoked.
type record struct {
	Host
	Node    plan.NodeID `json:"node"`
	IP      string      `json:"ip"`
	Method  string      `json:"method"`
	Created time.Time   `json:"created"`
	// Setup is the host's, with no credentials and no addresses.
	Setup wire.Setup `json:"setup"`

	// Token may be exchanged for a secret until Expires, unless it is Spent.
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
	Spent   bool      `json:"spent,omitempty"`
	// Secret is empty until the agent has enrolled.
	Secret wire.Secret `json:"secret,omitempty"`
	// Failure is why the last install script gave up.
	Failure string `json:"failure,omitempty"`

	Folder  string `json:"folder,omitempty"`
	Version string `json:"version,omitempty"`
	Stopped bool   `json:"stopped,omitempty"`
}

// renew gives r a token that is good for a while, and keeps one that is unused,
// as a server that is being built may hold it.
func (r *record) renew(lifetime time.Duration) {
	if r.Token == "" || r.Spent || time.Now().After(r.Expires) {
		r.Token, r.Spent = rand.Text(), false
	}
	r.Expires, r.Failure = time.Now().Add(lifetime), ""
}

// checkPlace keeps a tenant from a local agent that it got while it was trusted.
func (r *record) checkPlace(confinement plugins.Confinement) error {
	return settings{method: r.Method}.checkPlace(confinement)
}

func same(given, known string) bool {
	return known != "" && subtle.ConstantTimeCompare([]byte(given), []byte(known)) == 1
}

func (r *record) hasPassword(password string) bool {
	return r.Secret != "" && same(password, r.Secret.Password())
}

func (r *record) hasToken(token string) bool {
	return same(token, r.Token) && time.Now().Before(r.Expires)
}

var errNoAgent = fmt.Errorf("the host's agent: %w", fs.ErrNotExist)

// registry keeps the records of agents.
type registry struct{ store Store }

// load returns nil for a host with no agent.
func (reg registry) load(ctx context.Context, id string) (*record, error) {
	data, err := reg.store.Get(ctx, recordPrefix+id)
	if data == nil {
		return nil, err
	}
	r := new(record)
	return r, json.Unmarshal(data, r)
}

// change gives errNoAgent if there is no record and create is not set.
func (reg registry) change(
	ctx context.Context, id string, create bool, edit func(*record) error,
) (r *record, err error) {
	err = reg.store.Update(ctx, recordPrefix+id, func(old []byte) ([]byte, error) {
		r = &record{Created: time.Now()}
		if old == nil && !create {
			return nil, errNoAgent
		} else if old != nil {
			if err := json.Unmarshal(old, r); err != nil {
				return nil, err
			}
		}
		if err := edit(r); err != nil {
			return nil, err
		}
		return json.Marshal(r)
	})
	return r, err
}

func (reg registry) list(ctx context.Context, scope string) ([]record, error) {
	all, err := reg.store.List(ctx, recordPrefix+scope)
	records := make([]record, len(all))
	for i := 0; i < len(all) && err == nil; i++ {
		err = json.Unmarshal(all[i], &records[i])
	}
	return records, err
}

func (reg registry) delete(ctx context.Context, id string) error {
	return reg.store.Update(ctx, recordPrefix+id, func([]byte) ([]byte, error) { return nil, nil })
}

func (h *Hub) revoke(ctx context.Context, host Host) error {
	id := host.id()
	if err := h.registry.delete(ctx, id); err != nil {
		return err
	}
	h.messenger.keepPeer(host, "")
	if l := h.endpoints.running.Load(); l != nil {
		l.disconnect(id)
	}
	return nil
}

// Forget revokes the agents of a deployment that was deleted with no uninstall.
func (h *Hub) Forget(ctx context.Context, tenant, deployment string) error {
	records, err := h.registry.list(ctx, scope(tenant, deployment))
	for i := 0; i < len(records) && err == nil; i++ {
		err = h.revoke(ctx, records[i].Host)
	}
	return err
}

func (reg registry) admits(ctx context.Context, id, password string) bool {
	r, err := reg.load(ctx, id)
	return err == nil && r != nil && r.hasPassword(password)
}
