package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cfy-go/cfy-go/internal/store"
)

// ReadOnly is a store.Backend that joins no cluster, so it can read a standby too.
type ReadOnly struct{ pool *pgxpool.Pool }

// OpenReadOnly opens the store at a URL, which must be there.
func OpenReadOnly(ctx context.Context, url string) (*ReadOnly, error) {
	settings, err := parse(url)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return nil, err
	}
	var version int
	if err = pool.QueryRow(ctx, selectVersion).Scan(&version); err == nil {
		err = checkVersion(version)
	}
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("the database %q on %s: %w", settings.ConnConfig.Database, settings.ConnConfig.Host, err)
	}
	return &ReadOnly{pool}, nil
}

// View implements store.Backend.
func (r *ReadOnly) View(ctx context.Context, read func(store.Reader) error) error {
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, r.pool, options, func(tx pgx.Tx) error { return read(readerIn(ctx, tx)) })
}

// Update implements store.Backend.
func (*ReadOnly) Update(context.Context, func(store.Writer) error) error { return store.ErrReadOnly }

// Close implements store.Backend.
func (r *ReadOnly) Close() error {
	r.pool.Close()
	return nil
}

func readerIn(ctx context.Context, tx pgx.Tx) reader {
	return func(query string, args ...any) ([]row, error) {
		rows, _ := tx.Query(ctx, query, args...) // its error comes with the rows
		return pgx.CollectRows(rows, pgx.RowToStructByPos[row])
	}
}
