//go:build cluster

package simulation

import (
	"context"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/postgres"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

// With this file, all the package's tests run on PostgreSQL.
func init() {
	disks = func(t *testing.T) func(*testing.T) disk {
		server := storetest.StartPostgres(t)
		// Only the managers crash here, so the server's disk has nothing to prove.
		url := server.NewStore(t)
		_, leave := postgresDisk{t, url}.attach() // which makes the tables
		leave()
		storetest.Query(t, url, `ALTER SYSTEM SET fsync = off`)
		storetest.Query(t, url, `SELECT pg_reload_conf()::text`)
		return func(t *testing.T) disk {
			storetest.Query(t, url, `TRUNCATE cfy_go_records, cfy_go_members`)
			return postgresDisk{t, url}
		}
	}
}

type postgresDisk struct {
	t   *testing.T
	url string
}

// attach ends a dead manager's lease by closing its back end, as the database's
// clock is the real one and would make each crash take seconds.
func (d postgresDisk) attach() (store.Backend, func()) {
	backend, err := postgres.Open(context.Background(), postgres.Config{URL: d.url, Lease: 10 * time.Minute})
	check(d.t, err)
	return backend, func() { check(d.t, backend.Close()) }
}
