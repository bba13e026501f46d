package postgres

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cfy-go/cfy-go/internal/store"
)

// Replace makes records the whole store at a URL, in one transaction. It refuses
// while a manager holds a lease. A store that is there is first given to keep, which may refuse too.
func Replace(ctx context.Context, url string, records store.Records, keep func(store.Records) error) error {
	settings, err := parse(url)
	if err != nil {
		return err
	}
	pool, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return err
	}
	defer pool.Close()
	if err = migrate(ctx, pool); err == nil {
		err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if err := vacate(ctx, tx, keep); err != nil {
				return err
			}
			return load(ctx, tx, records)
		})
	}
	if err != nil {
		return fmt.Errorf("the database %q on %s: %w", settings.ConnConfig.Database, settings.ConnConfig.Host, err)
	}
	return nil
}

// vacate holds back, until tx ends, any manager that would join.
func vacate(ctx context.Context, tx pgx.Tx, keep func(store.Records) error) error {
	var holders []string
	var occupied bool
	batch := &pgx.Batch{}
	batch.Queue(`LOCK TABLE cfy_go_members IN EXCLUSIVE MODE`)
	batch.Queue(`SELECT ARRAY(SELECT name FROM cfy_go_members WHERE expires > clock_timestamp() ORDER BY name),
		EXISTS (SELECT FROM cfy_go_records)`).
		QueryRow(func(r pgx.Row) error { return r.Scan(&holders, &occupied) })
	switch err := tx.SendBatch(ctx, batch).Close(); {
	case err != nil:
		return err
	case len(holders) > 0:
		return fmt.Errorf("managers are using it (%s): stop them all first", strings.Join(holders, ", "))
	case occupied:
		if err := keep(store.RecordsOf(ctx, readerIn(ctx, tx))); err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, `TRUNCATE cfy_go_records; INSERT INTO cfy_go_restores DEFAULT VALUES`)
	return err
}

func load(ctx context.Context, tx pgx.Tx, records store.Records) error {
	var failure error
	next, stop := iter.Pull(func(yield func([]any) bool) {
		failure = records(func(r store.Record) error {
			if !yield([]any{[]byte(fullKey(r.Table, r.Key)), r.Data}) {
				return errors.New("the copy was given up")
			}
			return nil
		})
	})
	defer stop()
	_, err := tx.CopyFrom(
		ctx,
		pgx.Identifier{"cfy_go_records"},
		[]string{"key", "data"},
		pgx.CopyFromFunc(func() ([]any, error) {
			row, _ := next()
			return row, failure
		}),
	)
	if err == nil {
		_, err = tx.Exec(ctx, `ANALYZE cfy_go_records`)
	}
	return err
}
