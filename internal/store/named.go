package store

import "time"

// Named is the head of a small record that has a name in its tenant, and may be global.
type Named struct {
	Tenant     string     `json:"tenant"`
	ID         string     `json:"id"`
	Visibility Visibility `json:"visibility,omitempty"`
	CreatedAt  time.Time  `json:"created_at"`
	UpdatedAt  time.Time  `json:"updated_at"`
	CreatedBy  string     `json:"created_by"`
}

// Head returns n, for code that is the same for all such records.
func (n *Named) Head() *Named { return n }

// NamedRecord is a pointer to a record that has a Named.
type NamedRecord interface{ Head() *Named }

// NamedTable holds such records. They are few, so it has no index.
type NamedTable[T NamedRecord] struct{ table table[T] }

// Noun is what people call a record of the table.
func (t NamedTable[T]) Noun() string { return t.table.noun }

// Get returns a tenant's record, or else the global one of that id.
func (t NamedTable[T]) Get(v *View, tenant, id string) (T, error) {
	return visible(v, t.table.name, t.table, tenant, id)
}

// List returns a tenant's records in order of id, and then others' global ones.
func (t NamedTable[T]) List(v *View, tenant string) ([]T, error) {
	return listVisible(v, t.table, tenant)
}

// Put stores a record.
func (t NamedTable[T]) Put(tx *Tx, record T) {
	n := record.Head()
	t.table.put(tx, join(n.Tenant, n.ID), record)
	tx.publish(t.table.name, n.Tenant, n.ID, n.Visibility)
}

// Delete removes a record.
func (t NamedTable[T]) Delete(tx *Tx, record T) {
	n := record.Head()
	t.table.delete(tx, join(n.Tenant, n.ID))
	tx.publish(t.table.name, n.Tenant, n.ID, Shared)
}
