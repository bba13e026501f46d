package store

import (
	"context"
	"errors"
)

// ErrUnavailable is wrapped by the error for a database that cannot be reached.
var ErrUnavailable = errors.New("the database is away")

// Cluster is a Backend that several managers share. Each holds a lease on the
// database's clock, and can write only while it does. One that has lost its
// lease joins again as another member.
type Cluster interface {
	Backend
	// Membership returns this process's present lease, or its last.
	Membership() Membership
	// Members lists the managers whose leases hold, in order of id.
	Members(ctx context.Context) ([]Member, error)
	// Retire tells the others that this manager takes no more work.
	Retire(ctx context.Context) error
	// Trouble tells why the lease could not be renewed, or is nil.
	Trouble() error
}

// Membership is the time for which one lease holds.
type Membership interface {
	Member() string
	// Holds asks this machine's clock, so it is right at once when a frozen
	// process wakes. It turns false before the database lets the lease expire.
	Holds() bool
	// Ended is closed soon after Holds has turned false.
	Ended() <-chan struct{}
}

// Member is a manager during one Membership.
type Member struct {
	ID string
	// Name outlasts memberships and restarts.
	Name     string
	Retiring bool
}

// Cluster returns nil if no other manager can share the store.
func (s *Store) Cluster() Cluster {
	cluster, _ := s.backend.(Cluster)
	return cluster
}
