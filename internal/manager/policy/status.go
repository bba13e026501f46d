package policy

import (
	"context"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

// Status is how a policy stands in this process.
type Status struct {
	*Policy
	// Held is why it cannot fire for now, and Refusal why its trigger last started nothing.
	Held, Refusal string
	// Instances counts those that have reported a metric that it reads.
	Instances int
	Latest    store.Firing
}

// Statuses describes a deployment's policies.
func (e *Engine) Statuses(ctx context.Context, key store.DeploymentKey) ([]Status, error) {
	s, err := store.Read(ctx, e.config.Store, func(v *store.View) (*snapshot, error) {
		record, err := v.Deployments().Get(key)
		if err != nil {
			return nil, err
		}
		return readSnapshot(v, record)
	})
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	statuses := make([]Status, len(s.policies))
	for i, p := range s.policies {
		statuses[i] = Status{Policy: p, Held: s.hold()}
		for _, firing := range s.memory.Fired[p.key()] {
			if firing.At.After(statuses[i].Latest.At) {
				statuses[i].Latest = firing
			}
		}
		if end := statuses[i].Latest.At.Add(p.cooldown); p.onGroup && statuses[i].Held == "" && time.Now().Before(end) {
			statuses[i].Held = "its cooldown ends at " + end.UTC().Format(time.RFC3339)
		}
		if w := e.watches[key]; w != nil {
			w.describe(&statuses[i])
		}
	}
	return statuses, nil
}

func (w *watch) describe(status *Status) {
	for _, e := range w.evidence {
		if e.key() != status.key() {
			continue
		}
		status.Instances, status.Refusal = len(e.series)+len(e.last), e.refusal
		if e.Type == hostFailure && status.Held == "" {
			status.Held = w.outage
		}
	}
}
