package store_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
	"github.com/cfy-go/cfy-go/workflow/model"
)

var (
	key        = bytes.Repeat([]byte{1}, store.KeySize)
	deployment = store.DeploymentKey{Tenant: "t", ID: "web"}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *store.Store { return openOn(t, newBackend(t)) }

func openOn(t *testing.T, backend store.Backend) *store.Store {
	s, err := store.Open(t.Context(), backend, key)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func TestAFailedTransactionLeavesItsNeighboursWhole(t *testing.T) {
	s := open(t)
	check(t, s.Update(t.Context(), func(tx *store.Tx) error {
		tx.Deployments().Put(&store.Deployment{DeploymentKey: deployment})
		return nil
	}))
	var writers sync.WaitGroup
	for i := range 100 {
		writers.Go(func() {
			err := s.Update(t.Context(), func(tx *store.Tx) error {
				d, err := tx.Deployments().Get(deployment)
				if err != nil {
					return err
				}
				d.Fence++
				tx.Deployments().Put(d)
				switch i % 4 {
				case 1:
					return errors.New("refused")
				case 3:
					panic("a bug")
				}
				return nil
			})
			if (err != nil) != (i%2 == 1) {
				t.Errorf("writer %d got %v", i, err)
			}
		})
	}
	writers.Wait()
	d, err := store.Read(t.Context(), s,
		func(v *store.View) (*store.Deployment, error) { return v.Deployments().Get(deployment) })
	check(t, err)
	if d.Fence != 50 {
		t.Fatalf("50 increments gave %d", d.Fence)
	}
}

func TestANewLeaseVoidsTheOld(t *testing.T) {
	s := open(t)
	d := &store.Deployment{DeploymentKey: deployment}
	old, current := d.TakeLease(), d.TakeLease()
	check(t, s.Update(t.Context(), func(tx *store.Tx) error { tx.Deployments().Put(d); return nil }))
	check(t, s.View(t.Context(), func(v *store.View) error {
		if _, err := v.Deployments().Leased(old); !errors.Is(err, store.ErrLeaseLost) {
			t.Errorf("the old lease gave %v", err)
		}
		_, err := v.Deployments().Leased(current)
		return err
	}))
}

func TestEventsAreFoundFromAnyOffset(t *testing.T) {
	s := open(t)
	execution := &store.Execution{ID: "e"}
	for _, count := range []int{1, 600, 3} {
		events := make([]model.Event, count)
		for i := range events {
			events[i].Message = strconv.Itoa(execution.Events + i)
		}
		check(t, s.Update(t.Context(), func(tx *store.Tx) error { tx.Events().Append(execution, events...); return nil }))
	}
	for _, offset := range []int{0, 1, 256, 257, 258, 603, 604, 1000} {
		next := offset
		check(t, s.View(t.Context(), func(v *store.View) error {
			return v.Events().Scan("e", offset, func(event model.Event) bool {
				next++
				return event.Message == strconv.Itoa(next-1)
			})
		}))
		if next != max(offset, 604) {
			t.Errorf("from %d the events ran to %d", offset, next)
		}
	}
}

func TestDeletingADeploymentSparesOneWithALongerID(t *testing.T) {
	s := open(t)
	longer := store.DeploymentKey{Tenant: "t", ID: "web2"}
	check(t, s.Update(t.Context(), func(tx *store.Tx) error {
		tx.Instances().Put(deployment, &model.Instance{})
		tx.Instances().Put(longer, &model.Instance{})
		return nil
	}))
	check(t, s.Update(t.Context(), func(tx *store.Tx) error { return tx.Deployments().Delete(deployment, time.Now()) }))
	for k, want := range map[store.DeploymentKey]int{deployment: 0, longer: 1} {
		instances, err := store.Read(t.Context(), s,
			func(v *store.View) ([]*model.Instance, error) { return v.Instances().List(k) })
		check(t, err)
		if len(instances) != want {
			t.Errorf("%s has %d instances", k.ID, len(instances))
		}
	}
}

func TestAStoreIsSealedAndVersioned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	backend, err := bolt.Open(path)
	check(t, err)
	s := openOn(t, backend)
	check(t, s.Update(t.Context(), func(tx *store.Tx) error {
		tx.Secrets().Put(&store.Secret{Tenant: "t", Key: "k", Value: "marker"})
		return nil
	}))
	if data, err := os.ReadFile(path); err != nil || bytes.Contains(data, []byte("marker")) {
		t.Fatalf("the file holds the secret in clear, or %v", err)
	}
	if _, err := store.Open(t.Context(), backend, make([]byte, store.KeySize)); !errors.Is(err, store.ErrWrongKey) {
		t.Errorf("another key gave %v", err)
	}
	if _, err := bolt.Open(path); !errors.Is(err, bolt.ErrLocked) {
		t.Errorf("a second open gave %v", err)
	}
	check(t, backend.Update(t.Context(), func(w store.Writer) error { w.Put("meta", "format", []byte("99")); return nil }))
	if _, err := store.Open(t.Context(), backend, key); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("a newer format gave %v", err)
	}
}

// cutOff reads as its back end does, but gets no execution.
type cutOff struct {
	store.Backend
	store.Reader
}

func (c cutOff) View(ctx context.Context, read func(store.Reader) error) error {
	return c.Backend.View(ctx, func(r store.Reader) error { return read(cutOff{Reader: r}) })
}

func (c cutOff) Get(table, key string) ([]byte, error) {
	if table == "executions" {
		return nil, store.ErrUnavailable
	}
	return c.Reader.Get(table, key)
}

func TestAListThatIsCutOffHasNoHoles(t *testing.T) {
	s := openOn(t, cutOff{Backend: newBackend(t)})
	check(t, s.Update(t.Context(), func(tx *store.Tx) error {
		e := &store.Execution{ID: "e", Deployment: deployment, CreatedAt: time.Now()}
		tx.Executions().Add(e)
		tx.Executions().Put(e)
		return nil
	}))
	check(t, s.View(t.Context(), func(v *store.View) error {
		all, badAll := v.Executions().List(deployment)
		page, _, badPage := v.Executions().Find(store.Where(deployment.Tenant, "deployment_id", deployment.ID))
		if badAll == nil || badPage == nil || slices.Contains(append(all, page...), nil) {
			t.Errorf("got %v with %v, and %v with %v", all, badAll, page, badPage)
		}
		return nil
	}))
}
