// Package postgres keeps the store in PostgreSQL, where several managers share it.
//
// Readers take snapshots. Writers take turns under one lock, and each commits
// all that is waiting in its process. So transactions are serial, as on bbolt,
// and none is ever repeated for a conflict.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/internal/group"
)

const (
	// DefaultLease is how long a manager may be silent before others take its work.
	DefaultLease = 6 * time.Second
	readers      = 12
	connectLimit = 5 * time.Second
	// readLimit ends a read from a server that has vanished with no word.
	readLimit  = 20 * time.Second
	retryPause = 100 * time.Millisecond
)

// Config says which database to use, and as whom.
type Config struct {
	// URL is a libpq connection URL. The PG* variables supply what it leaves out.
	URL string
	// Name is this manager's, as in store.Member.
	Name string
	// Guest joins as one who is retiring, and so is given no work.
	Guest bool
	// Lease is zero for DefaultLease.
	Lease time.Duration
}

// Backend implements store.Cluster.
type Backend struct {
	config Config
	// own serves the writer and the lease, which must never wait for readers.
	reading, own *pgxpool.Pool
	writer       *group.Writer
	// restores is how often the store had been replaced when it was opened.
	restores int

	membership atomic.Pointer[membership]
	retiring   atomic.Bool
	trouble    atomic.Pointer[error]

	stopRenewing context.CancelFunc
	renewing     sync.WaitGroup
}

// Open joins the cluster, and first makes or migrates its schema. A schema from
// a newer release is refused and left untouched.
func Open(ctx context.Context, config Config) (*Backend, error) {
	config.Lease = cmp.Or(config.Lease, DefaultLease)
	settings, err := parse(config.URL)
	if err != nil {
		return nil, err
	}
	b := &Backend{config: config}
	b.retiring.Store(config.Guest)
	if err := b.connect(ctx, settings); err != nil {
		b.disconnect()
		return nil, fmt.Errorf("the database %q on %s: %w", settings.ConnConfig.Database, settings.ConnConfig.Host, err)
	}
	b.writer = group.Start(b.commit)
	ctx, b.stopRenewing = context.WithCancel(context.WithoutCancel(ctx))
	b.renewing.Go(func() { b.keepLease(ctx) })
	return b, nil
}

func parse(url string) (*pgxpool.Config, error) {
	if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return nil, errors.New("the store's URL must begin with postgres://")
	}
	settings, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New(
			"the store's URL is not of the form postgres://USER@HOST:PORT/DATABASE?OPTION=VALUE",
		) // the cause may quote a password
	}
	settings.ConnConfig.ConnectTimeout = cmp.Or(settings.ConnConfig.ConnectTimeout, connectLimit)
	settings.ConnConfig.RuntimeParams["application_name"] = "cfy-go"
	// Each query is for the index, but a plan that was made while the table was small would not use it.
	settings.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `
			SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
			SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off`)
		return err
	}
	return settings, nil
}

func (b *Backend) connect(ctx context.Context, settings *pgxpool.Config) (err error) {
	own := settings.Copy()
	settings.MaxConns, own.MaxConns = readers, 3
	if b.reading, err = pgxpool.NewWithConfig(ctx, settings); err != nil {
		return err
	}
	if b.own, err = pgxpool.NewWithConfig(ctx, own); err != nil {
		return err
	}
	if err := migrate(ctx, b.own); err != nil {
		return err
	}
	if err := b.own.QueryRow(ctx, `SELECT count(*) FROM cfy_go_restores`).Scan(&b.restores); err != nil {
		return err
	}
	return b.join(ctx)
}

func (b *Backend) disconnect() {
	for _, pool := range []*pgxpool.Pool{b.reading, b.own} {
		if pool != nil {
			pool.Close()
		}
	}
}

// Update implements store.Backend. It outlasts an outage that is shorter than the lease.
func (b *Backend) Update(ctx context.Context, change func(store.Writer) error) error {
	return b.writer.Update(ctx, change)
}

// Close gives up the lease, so that the others need not wait for it to expire.
func (b *Backend) Close() error {
	b.writer.Stop()
	b.stopRenewing()
	b.renewing.Wait()
	b.leave()
	b.disconnect()
	return nil
}

// persist repeats an attempt for as long as the database is away and t holds.
func (b *Backend) persist(ctx context.Context, t *membership, attempt func() error) error {
	for {
		err := attempt()
		if !isOutage(err) || ctx.Err() != nil || !t.Holds() {
			return classify(err)
		}
		b.reading.Reset() // the other connections are likely to be dead too
		time.Sleep(retryPause)
	}
}

// isOutage tells a server that is gone, stopping, starting or no longer the
// primary from one that has refused a statement.
func isOutage(err error) bool {
	if refusal, refused := errors.AsType[*pgconn.PgError](err); refused {
		const readOnly, tooManyConnections = "25006", "53300"
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57") || refusal.Code == readOnly ||
			refusal.Code == tooManyConnections
	}
	_, broken := errors.AsType[net.Error](err)
	_, unconnected := errors.AsType[*pgconn.ConnectError](err)
	return broken || unconnected || pgconn.SafeToRetry(err) || errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF)
}

func classify(err error) error {
	if isOutage(err) && !errors.Is(err, store.ErrUnavailable) {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return err
}
