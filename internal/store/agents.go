package store

import (
	"bytes"
	"context"
	"errors"
	"slices"
)

var agentData = table[[]byte]{"agents", "agent"}

// AgentData is a map in which the manager's end of the agents keeps its own.
type AgentData struct{ Store *Store }

func (AgentData) get(v *View, key string) ([]byte, error) {
	data, err := agentData.get(v, key)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return data, err
}

// Get returns nil for a missing key.
func (a AgentData) Get(ctx context.Context, key string) ([]byte, error) {
	return Read(ctx, a.Store, func(v *View) ([]byte, error) { return a.get(v, key) })
}

// List returns the values whose keys have prefix.
func (a AgentData) List(ctx context.Context, prefix string) ([][]byte, error) {
	return Read(ctx, a.Store, func(v *View) ([][]byte, error) { return agentData.list(v, prefix) })
}

// Update replaces a value. Nil stands for a missing one, both ways.
func (a AgentData) Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error {
	return a.Store.Update(ctx, func(tx *Tx) error {
		old, err := a.get(&tx.View, key)
		if err != nil {
			return err
		}
		data, err := change(slices.Clone(old))
		if data == nil {
			agentData.delete(tx, key)
		} else {
			agentData.put(tx, key, data)
		}
		if !bytes.Equal(old, data) {
			tx.amend(agentData.name, key, data)
		}
		return err
	})
}
