package cloudify

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
	"github.com/cfy-go/cfy-go/workflow/model"
)

func TestEachPageOfADeploymentsEventsIsAPartOfItsWholeHistory(t *testing.T) {
	r, round := newRig(t, &storetest.Memory{}), 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		d := &store.Deployment{DeploymentKey: store.DeploymentKey{Tenant: store.DefaultTenant, ID: fmt.Sprint("d", round)}}
		counts := rapid.SliceOfN(rapid.IntRange(0, 6), 0, 8).Draw(t, "counts")
		running := rapid.IntRange(0, 8).Draw(t, "running")
		var all []string
		for i, count := range counts {
			e := &store.Execution{
				ID: store.ExecutionID(fmt.Sprint(d.ID, "-", i)), Deployment: d.DeploymentKey, CreatedAt: time.Unix(int64(i+1), 0),
			}
			e.Status = []store.Status{store.Terminated, store.Started, store.Queued}[1+min(max(i-running, -1), 1)]
			r.must(r.store.Update(r.Context(), func(tx *store.Tx) error {
				for range count {
					all = append(all, fmt.Sprint(len(all)))
					tx.Events().Append(e, model.Event{Message: all[len(all)-1]})
				}
				if e.Status != store.Queued {
					d.Latest, d.LatestStatus = e.ID, e.Status
				}
				tx.Deployments().Put(d)
				tx.Executions().Put(e)
				return nil
			}))
		}
		offset, size, sort := rapid.IntRange(0, 30).Draw(t, "offset"), rapid.IntRange(0, 12).Draw(t, "size"), "timestamp"
		if rapid.Bool().Draw(t, "descending") {
			sort = "-timestamp"
			slices.Reverse(all)
		}
		line := fmt.Sprintf("GET /events?deployment_id=%s&_offset=%d&_size=%d&_sort=%s", d.ID, offset, size, sort)
		page := decode[client.List[client.Event]](r, r.expect(200, "admin", line, ""))
		want := all[min(offset, len(all)):min(offset+size, len(all))]
		same := func(e client.Event, message string) bool { return e.Message == message }
		if !slices.EqualFunc(page.Items, want, same) || page.Metadata.Pagination.Total != len(all) {
			t.Fatalf("wanted %v of %d, and got %+v", want, len(all), page)
		}
	})
}

func TestAFilterOnStateKeepsWhatAReadOfAllWould(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/b",
		r.zip(plainBlueprint+"  row: {type: cloudify.nodes.Root, instances: {deploy: 2}}"))
	for _, id := range []string{"busy", "edited", "fresh", "gone", "private", "up", "up-too"} {
		visibility := map[bool]string{true: "private"}[id == "private"]
		r.expect(201, "user", "PUT /deployments/"+id, `{"blueprint_id": "b", "visibility": "`+visibility+`"}`)
		if id != "fresh" {
			r.install("user", id)
		}
	}
	list := func(query string) client.List[client.NodeInstance] {
		return decode[client.List[client.NodeInstance]](r, r.expect(200, "viewer", "GET /node-instances?"+query, ""))
	}
	r.run("user", "uninstall", "gone", "workflow_succeeded")
	r.occupy(store.DeploymentKey{Tenant: "team", ID: "busy"})
	edited := list("deployment_id=edited").Items[1]
	r.expect(200, "user", "PATCH /node-instances/"+string(edited.ID),
		fmt.Sprintf(`{"state": "stopped", "version": %d}`, edited.Version))

	for _, states := range [][2]string{{"started", "started"}, {"stopped", ""}, {"deleted", "started"},
		{"uninitialized", "odd"}} {
		all := slices.DeleteFunc(list("").Items, func(i client.NodeInstance) bool {
			return !slices.Contains(states[:], i.State)
		})
		for offset := range len(all) + 1 {
			page := list(fmt.Sprintf("state=%s&state=%s&_offset=%d&_size=4", states[0], states[1], offset))
			same := func(a, b client.NodeInstance) bool { return a.ID == b.ID }
			if !slices.EqualFunc(page.Items, all[offset:min(offset+4, len(all))], same) ||
				page.Metadata.Pagination.Total != len(all) {
				t.Errorf("%v from %d of %d: %+v", states, offset, len(all), page)
			}
		}
	}
	r.must(r.store.Verify(t.Context()))
}
