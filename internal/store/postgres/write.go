package postgres

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cfy-go/cfy-go/internal/store/internal/group"
)

const (
	// writerPrefix and its member's id name a session while it is writing.
	writerPrefix = "cfy-go writer "
	// maxStatement keeps the records of one statement far below the protocol's gigabyte.
	maxStatement = 16 << 20
)

// commit numbers each group, and stores the number with it. So after a broken
// connection the next attempt can tell whether the last one was committed.
func (b *Backend) commit(transactions []*group.Transaction) error {
	t := b.membership.Load()
	t.commits++
	again := false
	err := b.persist(t.ctx, t, func() error {
		if !t.Holds() {
			return errExpired
		}
		conn, err := b.own.Acquire(t.ctx)
		if err != nil {
			return err
		}
		defer conn.Release() // which drops a connection that is left in a transaction
		if again {           // the server may not have noticed that the last attempt's connection broke
			const terminate = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1`
			if _, err := conn.Exec(t.ctx, terminate, writerPrefix+t.id); err != nil {
				return err
			}
		}
		again = true
		s := &session{ctx: t.ctx, conn: conn, changes: changes{}, known: changes{}}
		return s.commit(t, transactions)
	})
	if errors.Is(err, context.Canceled) {
		return errExpired
	}
	return err
}

// changes maps full keys to their new data, with nil for a deletion.
type changes map[string][]byte

// session is one transaction of the database, which holds a group of the store's.
type session struct {
	ctx  context.Context
	conn *pgxpool.Conn
	// prefixes are to be deleted, and then changes made. Both are of the
	// transactions that have succeeded, and are sent as late as can be.
	prefixes []string
	changes  changes
	wrote    bool
	// known spares a round trip for a key that has been read since the last were sent.
	known changes
	// failure of a statement fails the whole group, whatever its transaction made of it.
	failure error
}

func (s *session) commit(t *membership, transactions []*group.Transaction) error {
	var committed int64
	opening := &pgx.Batch{}
	opening.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	opening.Queue(
		`SELECT set_config('application_name', $1, true), pg_advisory_xact_lock('cfy_go_records'::regclass::oid::bigint)`,
		writerPrefix+t.id)
	opening.Queue(`SELECT commits FROM cfy_go_members WHERE id = $1 AND expires > clock_timestamp()`, t.id).
		QueryRow(func(r pgx.Row) error { return r.Scan(&committed) })
	if err := s.conn.SendBatch(s.ctx, opening).Close(); errors.Is(err, pgx.ErrNoRows) {
		t.end()
		return errExpired
	} else if err != nil {
		return err
	}
	for i := 0; i < len(transactions) && committed != t.commits; i++ {
		w := &writer{session: s, changes: changes{}}
		transactions[i].Refusal = transactions[i].Change(w)
		if s.failure != nil {
			return s.failure
		} else if transactions[i].Refusal == nil {
			s.accept(w)
		}
	}
	closing := s.unsent()
	if s.wrote {
		closing.Queue(`UPDATE cfy_go_members SET commits = $2 WHERE id = $1`, t.id, t.commits)
	}
	closing.Queue("COMMIT")
	return s.conn.SendBatch(s.ctx, closing).Close()
}

func (c changes) dropUnder(prefix string) {
	maps.DeleteFunc(c, func(key string, _ []byte) bool { return strings.HasPrefix(key, prefix) })
}

func (s *session) accept(w *writer) {
	for _, prefix := range w.prefixes {
		s.changes.dropUnder(prefix)
	}
	s.prefixes = append(s.prefixes, w.prefixes...)
	maps.Copy(s.changes, w.changes)
}

// unsent returns the statements for what has been accepted, and forgets that.
func (s *session) unsent() *pgx.Batch {
	batch := &pgx.Batch{}
	for _, prefix := range s.prefixes {
		batch.Queue(`DELETE FROM cfy_go_records WHERE key >= $1 AND key < $2`, []byte(prefix), beyond(prefix))
	}
	var gone, keys, data [][]byte
	size := 0
	put := func() {
		batch.Queue(
			`INSERT INTO cfy_go_records SELECT unnest($1::bytea[]), unnest($2::bytea[])
			ON CONFLICT (key) DO UPDATE SET data = excluded.data`,
			keys,
			data,
		)
		keys, data, size = nil, nil, 0
	}
	for _, key := range slices.Sorted(maps.Keys(s.changes)) {
		if s.changes[key] == nil {
			gone = append(gone, []byte(key))
			continue
		}
		keys, data = append(keys, []byte(key)), append(data, s.changes[key])
		size += len(s.changes[key])
		if size > maxStatement {
			put()
		}
	}
	if len(keys) > 0 {
		put()
	}
	if len(gone) > 0 {
		batch.Queue(`DELETE FROM cfy_go_records WHERE key = ANY($1)`, gone)
	}
	if batch.Len() > 0 {
		s.prefixes, s.changes, s.known, s.wrote = nil, changes{}, changes{}, true
	}
	return batch
}

func (s *session) after(queued func() *pgx.Batch) reader {
	return func(query string, args ...any) (rows []row, err error) {
		if s.failure == nil {
			rows, s.failure = exchange(s.ctx, s.conn, queued(), query, args)
		}
		return rows, s.failure
	}
}

// writer holds writes back until its transaction has succeeded, so that one
// which fails leaves no trace in the group's shared commit.
type writer struct {
	session  *session
	prefixes []string
	changes  changes
}

func (w *writer) Get(table, key string) ([]byte, error) {
	s, full := w.session, fullKey(table, key)
	if data, changed := s.changes[full]; changed ||
		slices.ContainsFunc(s.prefixes, func(prefix string) bool { return strings.HasPrefix(full, prefix) }) {
		return data, nil
	}
	if data, known := s.known[full]; known {
		return data, nil
	}
	data, err := s.after(func() *pgx.Batch { return &pgx.Batch{} }).Get(table, key)
	s.known[full] = data
	return data, err
}

func (w *writer) Scan(table, prefix, from string, visit func(string, []byte) (bool, error)) error {
	return w.session.after(w.session.unsent).Scan(table, prefix, from, visit)
}

func (w *writer) Tables() ([]string, error) { return w.session.after(w.session.unsent).Tables() }

func (w *writer) Put(table, key string, data []byte) { w.changes[fullKey(table, key)] = data }

func (w *writer) Delete(table, key string) { w.Put(table, key, nil) }

func (w *writer) DeletePrefix(table, prefix string) {
	w.changes.dropUnder(fullKey(table, prefix))
	w.prefixes = append(w.prefixes, fullKey(table, prefix))
}
