package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// ErrOccupied tells that a store is in the place of one that was to be made.
var ErrOccupied = errors.New("there is a store already")

// Record is one key as a backend holds it, sealed.
type Record struct {
	Table, Key string
	// Data is valid only during the call that it is given to.
	Data []byte
}

// Records calls visit with each record of a store, in order of table and key,
// until visit fails.
type Records func(visit func(Record) error) error

// Records reads all of them in one transaction.
func (s *Store) Records(ctx context.Context) Records {
	return func(visit func(Record) error) error {
		return s.backend.View(ctx, func(r Reader) error { return RecordsOf(ctx, r)(visit) })
	}
}

// RecordsOf reads all of them in a transaction that is open.
func RecordsOf(ctx context.Context, r Reader) Records {
	return func(visit func(Record) error) error {
		tables, err := r.Tables()
		for i := 0; i < len(tables) && err == nil; i++ {
			err = r.Scan(tables[i], "", "", func(key string, data []byte) (bool, error) {
				if err := ctx.Err(); err != nil {
					return false, err
				}
				return true, visit(Record{tables[i], key, data})
			})
		}
		return err
	}
}

// Verify opens each sealed record, and holds each list of the index to its length.
func (s *Store) Verify(ctx context.Context) error {
	return s.VerifiedRecords(ctx)(func(Record) error { return nil })
}

// VerifiedRecords is Records that fails where Verify would, at the latest after the last of them.
func (s *Store) VerifiedRecords(ctx context.Context) Records {
	return func(visit func(Record) error) error { return s.verify(ctx, visit) }
}

func (s *Store) verify(ctx context.Context, visit func(Record) error) error {
	v, excess := &View{cipher: s.cipher}, map[string]int{}
	number := func(data []byte) int {
		n, _ := strconv.Atoi(string(data)) // what is no number counts as 0, and so makes a length wrong
		return n
	}
	err := s.Records(ctx)(func(r Record) error {
		switch list, _, isMember := strings.Cut(r.Key, "/"); {
		case r.Table == metaTable && r.Key == versionKey:
		case r.Table != indexTable:
			if _, err := (table[[]byte]{name: r.Table}).decode(v, r.Key, r.Data); err != nil {
				return fmt.Errorf("%w: the record %q of %s is not as it was sealed",
					ErrDamaged, strings.ReplaceAll(r.Key, separator, "/"), r.Table)
			}
		case isMember:
			excess[list] += number(r.Data)
		default:
			excess[r.Key[max(len(r.Key)-listNameLength, 0):]] -= number(r.Data)
		}
		return visit(r)
	})
	maps.DeleteFunc(excess, func(_ string, by int) bool { return by == 0 })
	if err == nil && len(excess) > 0 {
		return fmt.Errorf("%w: %d lists of its index have the wrong length", ErrDamaged, len(excess))
	}
	return err
}

// CheckResealed fails unless the first key alone opens each record.
func (s *Store) CheckResealed(ctx context.Context) error {
	v := &View{cipher: s.cipher.AEAD}
	return s.Records(ctx)(func(r Record) error {
		if r.Table == indexTable || r.Table == metaTable && r.Key == versionKey {
			return nil
		} else if _, err := (table[[]byte]{name: r.Table}).decode(v, r.Key, r.Data); err != nil {
			return fmt.Errorf("the record %q of %s is not under the new key",
				strings.ReplaceAll(r.Key, separator, "/"), r.Table)
		}
		return nil
	})
}

// Census counts the records of all tenants.
type Census struct {
	// Deployments are by their overall standing.
	Deployments map[string]int
	Executions  map[Status]int
}

// Census reads the index alone.
func (v *View) Census() (Census, error) {
	c := Census{map[string]int{}, map[Status]int{}}
	tenants, err := v.Tenants().List()
	var scopes []Scope
	for _, tenant := range tenants {
		scopes = append(scopes, Scope{Tenant: tenant.Name})
	}
	count := func(kind, field, value string) int {
		var u union
		if err == nil {
			u, err = v.index().unionOf(kind, scopes, Filter{field, []string{value}})
		}
		return u.length
	}
	for _, standing := range []string{"good", "in_progress", "requires_attention", HeldStanding} {
		c.Deployments[standing] = count(deployments.name, "deployment_status", standing)
	}
	for _, status := range []Status{Queued, Started, Cancelling, ForceCancelling, Terminated, Failed, Cancelled} {
		c.Executions[status] = count(executions.name, "status", string(status))
	}
	return c, err
}
