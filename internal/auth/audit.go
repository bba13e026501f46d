package auth

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Record adds an entry to the audit log, or brings it up to date.
func (s *Service) Record(ctx context.Context, e *store.AuditEntry) error {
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

// Audit returns a page of the audit log, and its length.
func (s *Service) Audit(ctx context.Context, q store.Query) (page []client.AuditEntry, total int, err error) {
	entries, err := store.Read(ctx, s.store, func(v *store.View) (entries []*store.AuditEntry, err error) {
		entries, total, err = v.Audit().Find(q)
		return entries, err
	})
	if err != nil {
		return nil, 0, err
	}
	for _, e := range entries {
		page = append(page, client.AuditEntry{
			ID: e.ID, Time: client.Time{Time: e.Time}, User: e.User, Token: e.Token, Address: e.Address, Tenant: e.Tenant,
			Method: e.Method, Path: e.Path, Detail: e.Detail, Status: e.Status,
		})
	}
	return page, total, nil
}

// TruncateAudit deletes the entries from before a time, and counts them.
func (s *Service) TruncateAudit(ctx context.Context, before time.Time) (deleted int, err error) {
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
