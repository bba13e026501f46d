package retention

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
	"github.com/cfy-go/cfy-go/workflow/model"
)

const day = 24 * time.Hour

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// execution is given three events.
type execution struct {
	deployment string
	status     store.Status
	age        time.Duration
	update     bool
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func idOf(i int) store.ExecutionID { return store.ExecutionID(fmt.Sprintf("%06d", i)) }

func storeWith(t *testing.T, history []execution) *store.Store {
	s, err := store.Open(t.Context(), &storetest.Memory{}, make([]byte, store.KeySize))
	check(t, err)
	check(t, s.Update(t.Context(), func(tx *store.Tx) error {
		for i, h := range history {
			k := store.DeploymentKey{Tenant: store.DefaultTenant, ID: h.deployment}
			e := &store.Execution{ID: idOf(i), Deployment: k, Status: h.status, CreatedAt: now.Add(-h.age)}
			if h.status.Final() {
				e.EndedAt = e.CreatedAt
			}
			if h.update {
				tx.Revisions().PutUpdate(k, &store.Update{To: store.Revision{Execution: e.ID}})
			}
			tx.Executions().Add(e)
			tx.Events().Append(e, make([]model.Event, 3)...)
			tx.Executions().Put(e)
			tx.Deployments().Put(&store.Deployment{DeploymentKey: k, Latest: e.ID, LatestStatus: h.status})
		}
		return nil
	}))
	return s
}

// eventsLeft gives -1 for an execution that is gone.
func eventsLeft(t *testing.T, s *store.Store, id store.ExecutionID) (count int) {
	check(t, s.View(t.Context(), func(v *store.View) error {
		if _, err := v.Executions().Get(id); err != nil {
			count--
		}
		return v.Events().Scan(id, 0, func(model.Event) bool { count++; return true })
	}))
	return count
}

func TestASweepKeepsWhatIsYoungOrStillNeeded(t *testing.T) {
	const gone, note, whole = -1, 1, 3
	cases := []struct {
		execution
		want int
	}{
		{execution{"a", store.Failed, 99 * day, false}, gone},
		{execution{"a", store.Terminated, 98 * day, true}, note},
		{execution{"idle", store.Terminated, 97 * day, false}, note},
		{execution{"resumable", store.Failed, 96 * day, false}, whole},
		{execution{"running", store.Started, 95 * day, false}, whole},
		{execution{"a", store.Cancelled, 20 * day, false}, note},
		{execution{"a", store.Terminated, 5 * day, false}, whole},
	}
	var history []execution
	for _, c := range cases {
		history = append(history, c.execution)
	}
	s, policy := storeWith(t, history), Policy{Events: 10 * day, Executions: 30 * day}
	for _, step := range []struct {
		policy Policy
		want   Deleted
	}{{Policy{}, Deleted{}}, {policy, Deleted{Events: 12, Executions: 1}}, {policy, Deleted{}}} {
		if got, err := step.policy.Sweep(t.Context(), s, now); err != nil || got != step.want {
			t.Errorf("%v deleted %v (%v), not %v", step.policy, got, err, step.want)
		}
	}
	for i, c := range cases {
		if got := eventsLeft(t, s, idOf(i)); got != c.want {
			t.Errorf("%v has %d events, not %d", c.execution, got, c.want)
		}
	}
}

func TestManagersThatSweepAtOnceDeleteEachOnceAndKeepTheIndex(t *testing.T) {
	history := make([]execution, 2*executionsAtOnce+50)
	for i := range history {
		history[i] = execution{deployment: fmt.Sprint("d", i%5), status: store.Terminated, age: 9 * day}
	}
	s := storeWith(t, history)
	var deleted [3]Deleted
	var managers sync.WaitGroup
	for i := range deleted {
		managers.Go(func() {
			var err error
			if deleted[i], err = (Policy{Executions: day}).Sweep(t.Context(), s, now); err != nil {
				t.Error(err)
			}
		})
	}
	managers.Wait()
	if sum := deleted[0].Executions + deleted[1].Executions + deleted[2].Executions; sum != len(history)-5 {
		t.Errorf("%d of %d were deleted", sum, len(history))
	}
	check(t, s.Verify(t.Context()))
	check(t, s.View(t.Context(), func(v *store.View) error {
		page, total, err := v.Executions().Find(store.Where(store.DefaultTenant, "status", "terminated"))
		check(t, err)
		listed, err := v.Executions().List(store.DeploymentKey{Tenant: store.DefaultTenant})
		if len(page) != 5 || total != 5 || len(listed) != 5 {
			t.Errorf("the index has %d of %d, and the history %d", len(page), total, len(listed))
		}
		return err
	}))
}
