package store_test

import (
	"fmt"
	"testing"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

func TestAnOverlayShowsItsOwnWritesAndLeavesTheStore(t *testing.T) {
	base, err := store.Open(t.Context(), &storetest.Memory{}, make([]byte, store.KeySize))
	if err != nil {
		t.Fatal(err)
	}
	set := func(s *store.Store, values map[string]string) string {
		err := s.Update(t.Context(), func(tx *store.Tx) error {
			for key, text := range values {
				if tx.Secrets().Put(&store.Secret{Tenant: "t", Key: key, Value: text}); text == "" {
					tx.Secrets().Delete("t", key)
				}
			}
			return nil
		})
		all, badRead := store.Read(t.Context(), s, func(v *store.View) ([]*store.Secret, error) {
			return v.Secrets().List("t")
		})
		listed := ""
		for _, secret := range all {
			listed += secret.Key + "=" + secret.Value + " "
		}
		return fmt.Sprint(listed, err, badRead)
	}
	before := set(base, map[string]string{"b": "old", "d": "old", "e": "old"})
	got := set(base.Overlay(&archive.Spool{}), map[string]string{"a": "new", "b": "new", "c": "new", "d": "", "f": "new"})
	if want := "a=new b=new c=new e=old f=new <nil> <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if after := set(base, nil); after != before {
		t.Errorf("the store went from %s to %s", before, after)
	}
}
