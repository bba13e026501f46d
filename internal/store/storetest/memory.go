// Package storetest has back ends for tests of what uses a store.
package storetest

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/internal/store"
)

// Memory is a store.Backend with no disk, which keeps a test of many commits
// quick. It outlasts Close. Its zero value is ready.
type Memory struct {
	mu     sync.RWMutex // guards tables
	tables map[string]map[string][]byte
}

// View implements store.Backend.
func (m *Memory) View(_ context.Context, read func(store.Reader) error) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return read(&transaction{tables: m.tables})
}

// Update implements store.Backend.
func (m *Memory) Update(_ context.Context, change func(store.Writer) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tables == nil {
		m.tables = map[string]map[string][]byte{}
	}
	tx := &transaction{tables: m.tables}
	if err := change(tx); err != nil {
		return err
	}
	for _, write := range tx.writes {
		write()
	}
	return nil
}

// Close implements store.Backend.
func (*Memory) Close() error { return nil }

type transaction struct {
	tables map[string]map[string][]byte
	writes []func()
}

func (tx *transaction) Get(table, key string) ([]byte, error) { return tx.tables[table][key], nil }

func (tx *transaction) keys(table, prefix string) (keys []string) {
	for key := range tx.tables[table] {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (tx *transaction) Scan(table, prefix, from string, visit func(string, []byte) (bool, error)) error {
	for _, key := range tx.keys(table, prefix) {
		if key >= from {
			if more, err := visit(key, tx.tables[table][key]); !more || err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *transaction) Tables() (names []string, _ error) {
	for name, table := range tx.tables {
		if len(table) > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

func (tx *transaction) Put(table, key string, data []byte) {
	tx.writes = append(tx.writes, func() {
		if tx.tables[table] == nil {
			tx.tables[table] = map[string][]byte{}
		}
		tx.tables[table][key] = data
	})
}

func (tx *transaction) Delete(table, key string) {
	tx.writes = append(tx.writes, func() { delete(tx.tables[table], key) })
}

func (tx *transaction) DeletePrefix(table, prefix string) {
	for _, key := range tx.keys(table, prefix) {
		tx.Delete(table, key)
	}
}
