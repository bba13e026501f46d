package manager

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// named keeps the records of one table to what a principal may see and change.
type named[T store.NamedRecord] struct{ table store.NamedTable[T] }

func namedOrigin(n store.Named) Origin {
	return originOf(n.Tenant, n.Visibility, n.CreatedAt, n.CreatedBy)
}

func (t named[T]) read(v *store.View, who auth.Principal, id string) (none T, _ error) {
	record, err := t.table.Get(v, who.Tenant, id)
	if err == nil && !who.Sees(record.Head().Visibility, record.Head().CreatedBy) {
		return none, absent(t.table.Noun(), id)
	}
	return record, err
}

func (t named[T]) list(v *store.View, who auth.Principal) ([]T, error) {
	all, err := t.table.List(v, who.Tenant)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(r T) bool { return !who.Sees(r.Head().Visibility, r.Head().CreatedBy) }), nil
}

// changeable is read for one who is to change the record.
func (t named[T]) changeable(v *store.View, who auth.Principal, id string) (none T, _ error) {
	if err := who.Require(auth.Operate); err != nil {
		return none, err
	}
	record, err := t.read(v, who, id)
	if err != nil {
		return none, err
	}
	return record, checkChangeable(who, t.table.Noun(), id, record.Head().Tenant, record.Head().Visibility)
}

// newHead refuses an id that is taken.
func (t named[T]) newHead(v *store.View, who auth.Principal, id string) (none store.Named, _ error) {
	if err := cmp.Or(who.Require(auth.Operate), checkID(t.table.Noun(), id)); err != nil {
		return none, err
	}
	if _, err := v.Tenants().Get(who.Tenant); err != nil { // it may have been deleted meanwhile
		return none, err
	}
	switch _, err := t.table.Get(v, who.Tenant, id); {
	case err == nil:
		return none, fault.New(fault.Conflict, "%s %q exists already", t.table.Noun(), id)
	case !errors.Is(err, store.ErrNotFound):
		return none, err
	}
	return store.Named{Tenant: who.Tenant, ID: id, CreatedAt: time.Now(), CreatedBy: who.User}, nil
}

// put stores a record with the visibility that is wanted of it, or with "" the one that it has.
func (t named[T]) put(tx *store.Tx, who auth.Principal, record T, wanted store.Visibility) (err error) {
	head := record.Head()
	if head.Visibility, err = widen(who, head.Visibility, wanted); err != nil {
		return err
	}
	if head.Visibility == "" {
		head.Visibility = store.Shared
	}
	if head.Visibility == store.Global {
		err = checkUnique(&tx.View, t.table.Noun(), head.Tenant, head.ID, func(tenant string) (*T, error) {
			rival, err := t.table.Get(&tx.View, tenant, head.ID)
			if err != nil || rival.Head().Tenant == head.Tenant {
				return nil, err
			}
			return &rival, nil
		})
	}
	head.UpdatedAt = time.Now()
	t.table.Put(tx, record)
	return err
}
