package store_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

var epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func randomDeployment(random *rand.Rand) *store.Deployment {
	return &store.Deployment{
		DeploymentKey: store.DeploymentKey{Tenant: pick(random, "a", "a", "a", "b"), ID: fmt.Sprint("D", random.IntN(2000))},
		Blueprint:     pick(random, "web", "db", fmt.Sprint("rare", random.IntN(40))),
		CreatedBy:     pick(random, "ann", "bob"),
		Visibility:    pick(random, "", "", store.Shared, store.Private),
		Labels:        map[string][]string{"env": {pick(random, "test", "live")}},
		DisplayName:   pick(random, "", "Paris", "Oslo"),
		Installed:     random.IntN(20) > 0,
		// Many share a time, and the rest are spread over years.
		CreatedAt: epoch.Add(time.Duration(random.Int64N(pick[int64](random, 1, 1e3, 1e14))) * time.Microsecond),
	}
}

func randomQuery(random *rand.Rand) store.Query {
	return store.Query{
		Scopes: pick(random, []store.Scope{{Tenant: "a"}}, []store.Scope{{Tenant: "a"}, {Tenant: "b"}},
			[]store.Scope{{Tenant: "a", Viewer: "ann"}}),
		Where: slices.Concat(
			pick(random, nil, nil, []store.Filter{{Field: "blueprint_id", Values: []string{"web", "db", "web"}}},
				[]store.Filter{{Field: "blueprint_id", Values: []string{"rare1"}}}),
			pick(random, nil, []store.Filter{{Field: "installation_status", Values: []string{"active"}}}),
			pick(random, nil, []store.Filter{{Field: store.LabelField, Values: []string{"env:live"}}}),
		),
		Search:     pick(random, "", "", "", "d1"),
		Mentions:   pick(random, "", "", "", "PAR", "env: li", "d2"),
		Since:      pick(random, time.Time{}, time.Time{}, time.Time{}, epoch.Add(time.Hour)),
		Before:     pick(random, time.Time{}, time.Time{}, time.Time{}, epoch.AddDate(1, 0, 0)),
		ByID:       pick(random, false, false, true),
		Descending: pick(random, false, true),
		Offset:     pick(random, 0, 7, 300),
		Size:       pick(random, 0, 5, 200, store.All),
	}
}

// answer is what a query means, with no index.
func answer(all []*store.Deployment, q store.Query) (page []store.DeploymentKey, total int) {
	all = slices.DeleteFunc(all, func(d *store.Deployment) bool {
		installation, _, _ := d.Standing()
		fields := map[string]string{
			"blueprint_id":        d.Blueprint,
			"installation_status": installation,
			store.LabelField:      "env:" + d.Labels["env"][0],
		}
		return !slices.ContainsFunc(q.Scopes, func(s store.Scope) bool {
			return s.Tenant == d.Tenant && (s.Viewer == "" || s.Viewer == d.CreatedBy || d.Visibility != store.Private)
		}) || slices.ContainsFunc(q.Where, func(f store.Filter) bool {
			return !slices.Contains(f.Values, fields[f.Field])
		}) || !strings.Contains(store.Fold(d.ID+" "+d.DisplayName+" "+fields[store.LabelField]), store.Fold(q.Mentions)) ||
			!strings.Contains(strings.ToLower(d.ID),
				q.Search) || d.CreatedAt.Before(q.Since) || !q.Before.IsZero() && !d.CreatedAt.Before(q.Before)
	})
	slices.SortFunc(all, func(a, b *store.Deployment) int {
		if q.Descending {
			a, b = b, a
		}
		if byTime := a.CreatedAt.Compare(b.CreatedAt); !q.ByID && byTime != 0 {
			return byTime
		}
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Tenant, b.Tenant))
	})
	for _, d := range all[min(q.Offset, len(all)):min(q.Offset+q.Size, len(all))] {
		page = append(page, d.DeploymentKey)
	}
	return page, len(all)
}

func TestTheIndexesAnswerAsAScanWould(t *testing.T) {
	backend := newBackend(t)
	s := openOn(t, backend)
	random, model := rand.New(rand.NewPCG(1, 2)), map[store.DeploymentKey]*store.Deployment{}
	for range 4 {
		// One transaction writes some records twice, and deletes some that it wrote.
		check(t, s.Update(t.Context(), func(tx *store.Tx) error {
			for range 800 {
				if d := randomDeployment(random); random.IntN(5) > 0 {
					model[d.DeploymentKey] = d
					tx.Deployments().Put(d)
				} else if err := tx.Deployments().Delete(d.DeploymentKey, epoch); err != nil {
					return err
				} else {
					delete(model, d.DeploymentKey)
				}
			}
			return nil
		}))
		for range 120 {
			q := randomQuery(random)
			wanted, wantedTotal := answer(slices.Collect(maps.Values(model)), q)
			check(t, s.View(t.Context(), func(v *store.View) error {
				page, total, err := v.Deployments().Find(q)
				if total != wantedTotal ||
					!slices.EqualFunc(page, wanted, hasKey) {
					t.Errorf("%+v gave %d of %d, and not these %d of %d: %v", q, len(page), total, len(wanted), wantedTotal, wanted)
				}
				return err
			}))
		}
	}
	check(t, backend.View(t.Context(), func(r store.Reader) error {
		return r.Scan("index", "", "", func(key string, _ []byte) (bool, error) {
			if strings.Contains(key, "env:live") {
				t.Errorf("the key %q has a label in clear", key)
			}
			return true, nil
		})
	}))
}

func hasKey(d *store.Deployment, key store.DeploymentKey) bool { return d.DeploymentKey == key }
