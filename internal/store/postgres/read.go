package postgres

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cfy-go/cfy-go/internal/store"
)

// A scan reads pages that grow, as most are given up early or are short.
const (
	firstPage   = 64
	longestPage = 4096
	// pageBytes keeps a page of large records short.
	pageBytes = 8 << 20
)

// fullKey is ordered as the store's keys are, within each table.
func fullKey(table, key string) string { return table + "\x00" + key }

// beyond returns the first key that does not begin with prefix, which is a fullKey.
func beyond(prefix string) []byte {
	end := []byte(prefix)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}

type row struct{ Key, Data []byte }

// reader implements store.Reader on a way to fetch rows.
type reader func(query string, args ...any) ([]row, error)

func (fetch reader) Get(table, key string) ([]byte, error) {
	rows, err := fetch(`SELECT ''::bytea, data FROM cfy_go_records WHERE key = $1`, []byte(fullKey(table, key)))
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0].Data, err
}

func (fetch reader) Scan(table, prefix, from string, visit func(string, []byte) (bool, error)) error {
	next, end := []byte(fullKey(table, max(prefix, from))), beyond(fullKey(table, prefix))
	for size := firstPage; ; {
		rows, err := fetch(`SELECT key, data FROM cfy_go_records WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3`, next,
			end, size)
		if err != nil {
			return err
		}
		largest := 1
		for _, r := range rows {
			largest = max(largest, len(r.Data))
			if more, err := visit(string(r.Key[len(table)+1:]), r.Data); err != nil || !more {
				return err
			}
		}
		if len(rows) < size {
			return nil
		}
		next = append(next[:0], rows[size-1].Key...)
		next = append(next, 0)
		size = min(4*size, longestPage, max(pageBytes/largest, 4))
	}
}

func (fetch reader) Tables() (names []string, err error) {
	for next := []byte{}; ; {
		rows, err := fetch(`SELECT key, ''::bytea FROM cfy_go_records WHERE key >= $1 ORDER BY key LIMIT 1`, next)
		if len(rows) == 0 {
			return names, err
		}
		name, _, _ := strings.Cut(string(rows[0].Key), "\x00")
		names, next = append(names, name), beyond(fullKey(name, ""))
	}
}

// exchange sends what is queued and then a query, in one round trip.
func exchange(
	ctx context.Context, conn *pgxpool.Conn, queued *pgx.Batch, query string, args []any,
) (found []row, err error) {
	queued.Queue(query, args...).Query(func(rows pgx.Rows) (err error) {
		found, err = pgx.CollectRows(rows, func(r pgx.CollectableRow) (one row, err error) {
			err = r.Scan(&one.Key, &one.Data)
			return one, err
		})
		return err
	})
	err = conn.SendBatch(ctx, queued).Close()
	return found, err
}

// View implements store.Backend. The snapshot begins with the first read, which
// outlasts an outage that is shorter than the lease.
func (b *Backend) View(ctx context.Context, read func(store.Reader) error) error {
	var conn *pgxpool.Conn
	defer func() {
		if conn != nil {
			ctx, cancel := context.WithTimeout(ctx, readLimit)
			defer cancel()
			_, _ = conn.Exec(ctx, "ROLLBACK") // if it fails, the pool drops the connection
			conn.Release()
		}
	}()
	return read(reader(func(query string, args ...any) (rows []row, err error) {
		ctx, cancel := context.WithTimeout(ctx, readLimit)
		defer cancel()
		if conn != nil {
			rows, err = exchange(ctx, conn, &pgx.Batch{}, query, args)
			return rows, classify(err)
		}
		err = b.persist(ctx, b.membership.Load(), func() error {
			fresh, err := b.reading.Acquire(ctx)
			if err != nil {
				return err
			}
			opening := &pgx.Batch{}
			opening.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
			if rows, err = exchange(ctx, fresh, opening, query, args); err != nil {
				fresh.Release()
			} else {
				conn = fresh
			}
			return err
		})
		return rows, err
	}))
}
