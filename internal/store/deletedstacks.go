package store

import "time"

// DeletedStack is what is kept of a Stack, as Heat's clients ask for one by its id until it says that it is deleted.
type DeletedStack struct {
	DeploymentKey
	UUID string `json:"uuid"`
	// Owner is a user's name.
	Owner       string    `json:"owner"`
	Description string    `json:"description,omitempty"`
	Tags        []string  `json:"tags,omitempty"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at,omitzero"`
	DeletedAt   time.Time `json:"deleted_at"`
}

// KeptDeletedStacks is how many a tenant keeps. The oldest gives way.
const KeptDeletedStacks = 1000

var (
	deletedStacks = table[*DeletedStack]{"deleted-stacks", "stack"}
	// deletionOrder has their UUIDs by the times of their deletes.
	deletionOrder = table[string]{"deleted-stack-order", "stack"}
)

// DeletedStackView reads deleted stacks.
type DeletedStackView struct{ v *View }

// DeletedStackTx writes them.
type DeletedStackTx struct{ tx *Tx }

// DeletedStacks returns the view of deleted stacks.
func (v *View) DeletedStacks() DeletedStackView { return DeletedStackView{v} }

// DeletedStacks returns the transaction's part for deleted stacks.
func (tx *Tx) DeletedStacks() DeletedStackTx { return DeletedStackTx{tx} }

// Get returns one.
func (in DeletedStackView) Get(tenant, uuid string) (*DeletedStack, error) {
	return deletedStacks.get(in.v, join(tenant, uuid))
}

// List returns a tenant's.
func (in DeletedStackView) List(tenant string) ([]*DeletedStack, error) {
	return deletedStacks.list(in.v, under(tenant))
}

// Add stores s.
func (in DeletedStackTx) Add(s *DeletedStack) error {
	var keys []string
	err := in.tx.reader.Scan(deletionOrder.name, under(s.Tenant), "", func(key string, _ []byte) (bool, error) {
		keys = append(keys, key)
		return true, nil
	})
	for _, key := range keys[:max(len(keys)+1-KeptDeletedStacks, 0)] {
		deletionOrder.delete(in.tx, key)
		deletedStacks.delete(in.tx, join(s.Tenant, lastPart(key)))
	}
	deletedStacks.put(in.tx, join(s.Tenant, s.UUID), s)
	deletionOrder.put(in.tx, join(s.Tenant, ordinal(int(s.DeletedAt.Unix())), s.UUID), s.UUID)
	return err
}
