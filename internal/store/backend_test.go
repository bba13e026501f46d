package store_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

var newBackend = func(t *testing.T) store.Backend {
	backend, err := bolt.Open(filepath.Join(t.TempDir(), "store.db"))
	check(t, err)
	return backend
}

func listing(r store.Reader, table, prefix, from string) (lines []string, err error) {
	err = r.Scan(table, prefix, from, func(key string, data []byte) (bool, error) {
		again, err := r.Get(table, key)
		lines = append(lines, fmt.Sprintf("%q=%s=%s", key, data, again))
		return true, err
	})
	return lines, err
}

// TestABackendIsAnOrderedMap sends transactions at once, so that they share
// commits, and then plays them on a model in the order in which they ran.
func TestABackendIsAnOrderedMap(t *testing.T) {
	backend, model := newBackend(t), &storetest.Memory{}
	defer backend.Close()
	keys := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 'a', 'b', 0xff}), 1, 3),
		func(key []byte) string { return string(key) })
	transactions := rapid.Custom(func(t *rapid.T) func(store.Writer) ([]string, error) {
		table, key, prefix := rapid.SampledFrom([]string{"a", "ab"}).
			Draw(t, "table"),
			keys.Draw(t, "key"), keys.Draw(
				t,
				"prefix",
			)
		action, many := rapid.IntRange(0, 5).Draw(t, "action"), rapid.IntRange(1, 90).Draw(t, "many")
		return func(w store.Writer) (seen []string, err error) {
			data, err := w.Get(table, key)
			if action%2 == 0 && err == nil {
				seen, err = listing(w, table, prefix[1:], key)
			}
			if action == 1 && err == nil {
				seen, err = w.Tables()
			}
			switch action {
			case 0, 1:
				w.DeletePrefix(table, prefix)
				w.Put(table, key, []byte(prefix))
			case 2:
				w.Delete(table, key)
			case 3, 4:
				for i := range many {
					w.Put(table, fmt.Sprint(key, i), []byte(prefix))
				}
			default:
				w.Put(table, key, []byte("refused"))
				err = errors.New("refused")
			}
			return append(seen, string(data)), err
		}
	})
	rapid.Check(t, func(rt *rapid.T) {
		var senders sync.WaitGroup
		for _, transaction := range rapid.SliceOfN(transactions, 1, 8).Draw(rt, "transactions") {
			senders.Go(func() {
				_ = backend.Update(t.Context(), func(w store.Writer) error {
					got, refusal := transaction(w)
					_ = model.Update(t.Context(), func(w store.Writer) error {
						want, err := transaction(w)
						if !slices.Equal(got, want) || (err == nil) != (refusal == nil) {
							rt.Errorf("it read %q (%v), not %q", got, refusal, want)
						}
						return err
					})
					return refusal
				})
			})
		}
		senders.Wait()
	})
}
