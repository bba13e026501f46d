package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

func TestAnUpgradeTellsNamesakesApartAndFindsWhoNeedsTheCloudsSecret(t *testing.T) {
	ctx, backend, key := t.Context(), &storetest.Memory{}, make([]byte, store.KeySize)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := store.Open(ctx, backend, key)
	must(err)
	recreated := time.Now()
	credentials := &store.Secret{Tenant: "t", Key: store.CloudSecret, Value: "text"}
	must(s.Update(ctx, func(tx *store.Tx) error {
		tx.Users().Put(&store.User{Name: "ann", CreatedAt: recreated})
		tx.Secrets().Put(credentials)
		for id, age := range map[string]time.Duration{"former": -time.Hour, "own": time.Hour} {
			d := &store.Deployment{CreatedBy: "ann", CreatedAt: recreated.Add(age), Visibility: store.Private}
			d.DeploymentKey = store.DeploymentKey{Tenant: "t", ID: id}
			tx.Deployments().Put(d)
			tx.Deployments().PutPlan(d.DeploymentKey, &plan.Plan{})
		}
		tx.ConcealAsFormat1(store.DeploymentKey{Tenant: "t", ID: "own"}, credentials.Value)
		return nil
	}))
	must(backend.Update(ctx, func(w store.Writer) error {
		w.Put("meta", "format", []byte("1"))
		return nil
	}))

	s, err = store.Open(ctx, backend, key)
	must(err)
	must(s.View(ctx, func(v *store.View) error {
		withheld, err := v.Deployments().Private(store.Scope{Tenant: "t", Viewer: "ann"})
		must(err)
		if !slices.Equal(withheld, []string{"former"}) {
			t.Errorf("ann is kept from %v", withheld)
		}
		readers, err := v.Deployments().MayRead(credentials)
		if len(readers) != 1 || readers[0].ID != "own" {
			t.Errorf("the credentials are needed by %v", readers)
		}
		return err
	}))
}
