//go:build cluster

package store_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/postgres"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

// With this file, all the package's tests run on PostgreSQL.
func init() {
	newBackend = func(t *testing.T) store.Backend { return join(t, storetest.StartPostgres(t).NewStore(t), time.Minute) }
}

func join(t *testing.T, url string, lease time.Duration) *postgres.Backend {
	backend, err := postgres.Open(t.Context(), postgres.Config{URL: url, Lease: lease})
	check(t, err)
	return backend
}

func increment(w store.Writer) error {
	data, err := w.Get("test", "count")
	count, _ := strconv.Atoi(string(data))
	w.Put("test", "count", []byte(strconv.Itoa(count+1)))
	return err
}

func readCount(t *testing.T, backend store.Backend) (count string) {
	check(t, backend.View(t.Context(), func(r store.Reader) error {
		data, err := r.Get("test", "count")
		count = string(data)
		return err
	}))
	return count
}

func TestEachWriteHappensOnceThroughCrashesOfTheDatabase(t *testing.T) {
	server := storetest.StartPostgres(t)
	url, crashed := server.NewStore(t), make(chan struct{})
	var writers sync.WaitGroup
	var counts [6]int
	var backend *postgres.Backend
	for i := range counts {
		if i%2 == 0 {
			backend = join(t, url, time.Minute)
			defer backend.Close()
		}
		backend := backend
		writers.Go(func() {
			for ; ; counts[i]++ {
				select {
				case <-crashed:
					return
				default:
				}
				if err := backend.Update(t.Context(), increment); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 50 {
		storetest.Query(t, url,
			`SELECT pg_terminate_backend(pid)::text FROM pg_stat_activity WHERE application_name LIKE 'cfy-go%'`)
	}
	for range 3 {
		server.Crash()
		server.Start()
		time.Sleep(300 * time.Millisecond)
	}
	close(crashed)
	writers.Wait()
	total := 0
	for _, count := range counts {
		total += count
	}
	if got := readCount(t, backend); got != strconv.Itoa(total) || total == 0 {
		t.Errorf("%d increments gave %s", total, got)
	}
}

func TestAWriterThatStandsStillPastItsLeaseHoldsUpNobodyAndWritesNothing(t *testing.T) {
	url := storetest.StartPostgres(t).NewStore(t)
	frozen, other := join(t, url, time.Hour), join(t, url, postgres.DefaultLease)
	defer frozen.Close()
	defer other.Close()
	membership := frozen.Membership()
	err := frozen.Update(t.Context(), func(w store.Writer) error {
		storetest.Query(t, url, `UPDATE cfy_go_members SET expires = now() WHERE id = '`+membership.Member()+`'`)
		w.Put("test", "count", []byte("100"))
		return other.Update(t.Context(), increment)
	})
	if !errors.Is(err, store.ErrUnavailable) || membership.Holds() || readCount(t, other) != "1" {
		t.Errorf("it got %v, and the count is %s", err, readCount(t, other))
	}
}

func TestAManagerThatSleptThroughARestoreStaysOut(t *testing.T) {
	url := storetest.StartPostgres(t).NewStore(t)
	frozen := join(t, url, 2*time.Second)
	defer frozen.Close()
	restored := func(visit func(store.Record) error) error {
		return visit(store.Record{Table: "test", Key: "count", Data: []byte("7")})
	}
	// The manager joins again at its next renewal, unless the restore comes first.
	accept := func(store.Records) error { return nil }
	for err := errors.ErrUnsupported; err != nil; err = postgres.Replace(t.Context(), url, restored, accept) {
		storetest.Query(t, url, `UPDATE cfy_go_members SET expires = now()`)
	}
	for tries := 0; !strings.Contains(fmt.Sprint(frozen.Trouble()), "restored"); tries++ {
		time.Sleep(10 * time.Millisecond)
		if tries > 3000 {
			t.Fatalf("its trouble is %v", frozen.Trouble())
		}
	}
	if err := frozen.Update(t.Context(), increment); !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("its write got %v", err)
	}
	fresh := join(t, url, time.Minute)
	defer fresh.Close()
	if count := readCount(t, fresh); count != "7" {
		t.Errorf("the count is %s", count)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	url := storetest.StartPostgres(t).NewStore(t)
	check(t, join(t, url, time.Minute).Close())
	storetest.Query(t, url, `INSERT INTO cfy_go_schema VALUES (99)`)
	if _, err := postgres.Open(t.Context(), postgres.Config{URL: url}); err == nil ||
		!strings.Contains(err.Error(), "version 99") {
		t.Errorf("got %v", err)
	}
}

func TestAStoreIsNotUpgradedUnderAnotherManager(t *testing.T) {
	url, key := storetest.StartPostgres(t).NewStore(t), make([]byte, store.KeySize)
	older, newer := join(t, url, time.Minute), join(t, url, time.Minute)
	defer newer.Close()
	_, err := store.Open(t.Context(), older, key)
	check(t, err)
	check(t, older.Update(t.Context(), func(w store.Writer) error {
		w.Put("meta", "format", []byte("1"))
		return nil
	}))
	if _, err := store.Open(t.Context(), newer, key); err == nil || !strings.Contains(err.Error(), "stop all managers") {
		t.Fatalf("opened beside a manager of format 1: %v", err)
	}
	check(t, older.Close())
	_, err = store.Open(t.Context(), newer, key)
	check(t, err)
}
