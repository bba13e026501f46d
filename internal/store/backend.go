package store

import "context"

// Backend is an ordered, transactional map from a table and a key to bytes.
// It sees no plain text but the keys.
type Backend interface {
	// View calls read with a consistent snapshot.
	View(ctx context.Context, read func(Reader) error) error
	// Update calls change as if no other transaction ran, and returns once its
	// writes are durable. If change fails, none is made. It may be called more
	// than once, and need not see its own writes.
	Update(ctx context.Context, change func(Writer) error) error
	Close() error
}

// Reader reads within a transaction. The bytes that it gives are valid only
// until the transaction ends.
type Reader interface {
	// Get returns nil for a missing key.
	Get(table, key string) ([]byte, error)
	// Scan visits the keys that have prefix and are not below from, in order,
	// until visit returns false or fails.
	Scan(table, prefix, from string, visit func(key string, data []byte) (bool, error)) error
	// Tables names those that hold a key, in order.
	Tables() ([]string, error)
}

// Writer reads and writes within a transaction.
type Writer interface {
	Reader
	Put(table, key string, data []byte)
	Delete(table, key string)
	DeletePrefix(table, prefix string)
}
