package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cfy-go/cfy-go/internal/store"
)

// A lease is renewed so many times within its length.
const renewals = 12

var (
	errExpired  = fmt.Errorf("%w, or this process stood still: its lease has expired", store.ErrUnavailable)
	errRestored = errors.New("a snapshot has been restored since this manager started: start it again")
)

// membership implements store.Membership.
type membership struct {
	id string
	// ctx bounds the writer's statements.
	ctx context.Context
	end context.CancelFunc
	// until counts from before the last renewal was sent, so it comes before the database's expiry.
	until atomic.Pointer[time.Time]
	// commits belongs to the writer.
	commits int64
}

func (t *membership) Member() string { return t.id }

func (t *membership) Holds() bool {
	// The wall clock goes on while this machine is suspended.
	if now, until := time.Now(), *t.until.Load(); now.After(until) || now.Round(0).After(until) {
		t.end()
	}
	return t.ctx.Err() == nil
}

func (t *membership) Ended() <-chan struct{} { return t.ctx.Done() }

// Membership implements store.Cluster.
func (b *Backend) Membership() store.Membership { return b.membership.Load() }

// Trouble implements store.Cluster.
func (b *Backend) Trouble() error {
	if err := b.trouble.Load(); err != nil && *err != nil {
		return *err
	} else if !b.membership.Load().Holds() {
		return errExpired
	}
	return nil
}

// join refuses a store that was replaced meanwhile, as the key and the ids that
// this process holds may be another's.
func (b *Backend) join(ctx context.Context) error {
	t := &membership{id: strings.ToLower(rand.Text()[:12])}
	t.until.Store(new(time.Now().Add(b.config.Lease)))
	joined, err := b.own.Exec(ctx, `
		INSERT INTO cfy_go_members (id, name, expires, retiring) SELECT $1, $2, clock_timestamp() + $3, $4
		WHERE (SELECT count(*) FROM cfy_go_restores) = $5`,
		t.id, b.config.Name, b.config.Lease, b.retiring.Load(), b.restores)
	if err != nil {
		return err
	} else if joined.RowsAffected() == 0 {
		return errRestored
	}
	t.ctx, t.end = context.WithCancel(context.Background())
	b.membership.Store(t)
	return nil
}

func (b *Backend) keepLease(ctx context.Context) {
	for ticks := time.Tick(b.config.Lease / renewals); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		attempt, cancel := context.WithTimeout(ctx, b.config.Lease/2)
		err := b.renew(attempt)
		cancel()
		if err != nil {
			b.reading.Reset()
			err = fmt.Errorf("%w: %w", store.ErrUnavailable, err)
		}
		b.trouble.Store(&err)
	}
}

// renew also ends the session of a writer whose lease is over, as a frozen
// process would hold the writers' lock for good.
func (b *Backend) renew(ctx context.Context) error {
	t, until := b.membership.Load(), time.Now().Add(b.config.Lease)
	if !t.Holds() {
		return b.join(ctx)
	}
	renewed, err := b.own.Exec(ctx,
		`UPDATE cfy_go_members SET expires = clock_timestamp() + $2 WHERE id = $1 AND expires > clock_timestamp()`, t.id,
		b.config.Lease)
	if err != nil {
		return err
	} else if renewed.RowsAffected() == 0 {
		t.end()
		return b.join(ctx)
	}
	t.until.Store(&until)
	_, err = b.own.Exec(ctx, `
		WITH expired AS (DELETE FROM cfy_go_members WHERE id IN (
			SELECT id FROM cfy_go_members WHERE expires < clock_timestamp() - interval '1 hour' FOR UPDATE SKIP LOCKED))
		SELECT pg_terminate_backend(pid) FROM cfy_go_members, LATERAL (
			SELECT pid FROM pg_stat_activity WHERE application_name = $1 || id) sessions
		WHERE expires < clock_timestamp()`, writerPrefix)
	return err
}

// leave may fail: the lease then runs out by itself.
func (b *Backend) leave() {
	t := b.membership.Load()
	t.end()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = b.own.Exec(ctx, `DELETE FROM cfy_go_members WHERE id = $1`, t.id)
}

// Retire implements store.Cluster.
func (b *Backend) Retire(ctx context.Context) error {
	b.retiring.Store(true)
	_, err := b.own.Exec(ctx, `UPDATE cfy_go_members SET retiring = true WHERE id = $1`, b.membership.Load().id)
	return classify(err)
}

// Members implements store.Cluster.
func (b *Backend) Members(ctx context.Context) ([]store.Member, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	rows, _ := b.reading.Query(ctx,
		`SELECT id, name, retiring FROM cfy_go_members WHERE expires > clock_timestamp() ORDER BY id`)
	members, err := pgx.CollectRows(rows, pgx.RowToStructByPos[store.Member])
	return members, classify(err)
}
