package auth

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/internal/store"
)

// Audit keeps the log of changes, refusals, sign-ins and readings of secrets.
type Audit struct{ store *store.Store }

// Record adds an entry to the audit log, or brings it up to date. It takes no principal, as it also tells of
// callers who were refused one.
func (s *Audit) Record(ctx context.Context, e *store.AuditEntry) error {
	if e.ID == "" {
		e.ID, e.Time = uuid.Must(uuid.NewV7()).String(), time.Now()
	}
	for _, text := range []*string{&e.User, &e.Tenant, &e.Method, &e.Path, &e.Detail} {
		*text = fmt.Sprintf("%.600s", *text) // a refused request may hold anything
	}
	return s.store.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		tx.Audit().Put(e)
		return nil
	})
}

// Find returns a page of the log, and how many entries all pages hold.
func (s *Audit) Find(
	ctx context.Context, who Principal, q store.Query,
) (page []*store.AuditEntry, total int, err error) {
	if err := who.Require(Administer); err != nil {
		return nil, 0, err
	}
	page, err = store.Read(ctx, s.store, func(v *store.View) (page []*store.AuditEntry, err error) {
		page, total, err = v.Audit().Find(q)
		return page, err
	})
	return page, total, err
}

// Truncate deletes the entries from before a time, and counts them.
func (s *Audit) Truncate(ctx context.Context, who Principal, before time.Time) (deleted int, err error) {
	if err := who.Require(Administer); err != nil {
		return 0, err
	}
	const batch = 1000 // which keeps executions from waiting for the writer
	for {
		var found []*store.AuditEntry
		err := s.store.Update(ctx, func(tx *store.Tx) (err error) {
			found, _, err = tx.Audit().Find(store.Query{Size: batch})
			for len(found) > 0 && err == nil && !found[len(found)-1].Time.Before(before) {
				found = found[:len(found)-1]
			}
			for i := 0; i < len(found) && err == nil; i++ {
				tx.Audit().Delete(found[i].ID)
			}
			return err
		})
		if err != nil || len(found) == 0 {
			return deleted, err
		}
		deleted += len(found)
	}
}
