package cloudify

import (
	"fmt"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/store"
)

func (r *rig) deleteUser(name, tenant string) {
	r.Helper()
	r.expect(204, "admin", "DELETE /tenants/users", `{"username": "`+name+`", "tenant_name": "`+tenant+`"}`)
	r.expect(204, "admin", "DELETE /users/"+name, "")
}

func TestANamesakeInheritsNothing(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/private", `{"value": "marker", "visibility": "private"}`)
	r.expect(200, "user", "PUT /secrets/hidden", `{"value": "marker", "is_hidden_value": true}`)
	r.expect(201, "user", "PUT /blueprints/b?visibility=private", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /deployments/d", `{"blueprint_id": "b", "visibility": "private"}`)
	execution := r.install("user", "d")
	r.tokens["former"] = r.tokens["user"]
	r.deleteUser("user", "team")
	r.addUser("user", "team", "user")

	r.expect(401, "former", "GET /secrets", "")
	for _, path := range []string{"/secrets/private", "/blueprints/b", "/deployments/d", "/executions/" + execution} {
		r.expect(404, "user", "GET "+path, "")
		r.expect(200, "manager", "GET "+path, "", `"created_by":"user"`)
	}
	for _, path := range []string{"/blueprints", "/deployments", "/executions"} {
		r.expect(200, "user", "GET "+path, "", `"total":0`)
		r.expect(200, "manager", "GET "+path+"?created_by=user", "", `"total":1`)
	}
	r.expect(200, "user", "GET /secrets/hidden", "", "!marker")
	r.expect(403, "user", "DELETE /secrets/hidden", "")
}

// occupy makes a deployment busy until the execution that it returns is cancelled.
func (r *rig) occupy(key store.DeploymentKey) (execution string) {
	e := &store.Execution{ID: "0", Deployment: key, Workflow: "install"}
	r.must(r.store.Update(r.Context(), func(tx *store.Tx) error {
		d, err := tx.Deployments().Get(key)
		if err == nil {
			tx.Executions().Activate(d, e, time.Now())
			tx.Executions().Add(e)
			tx.Executions().Put(e)
			tx.Deployments().Put(d)
		}
		return err
	}))
	return string(e.ID)
}

func TestNothingStartsForAUserWhoIsShutOut(t *testing.T) {
	const member = `{"username": "user", "tenant_name": "team", "role": "viewer"}`
	for reason, shutOut := range map[string]func(r *rig){
		"is deactivated": func(r *rig) {
			r.expect(200, "admin", "POST /users/active/user", `{"action": "deactivate"}`)
		},
		"may no longer run workflows": func(r *rig) { r.expect(200, "admin", "PATCH /tenants/users", member) },
		"is no longer in the tenant":  func(r *rig) { r.expect(204, "admin", "DELETE /tenants/users", member) },
		"has been deleted":            func(r *rig) { r.deleteUser("user", "team"); r.addUser("user", "team", "user") },
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newTeam(t)
			r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint))
			r.expect(201, "user", "PUT /deployments/d", `{"blueprint_id": "b"}`)
			occupant := r.occupy(store.DeploymentKey{Tenant: "team", ID: "d"})
			queue := func(as string) string {
				const request = `{"workflow_id": "install", "deployment_id": "d", "queue": true, "force": true}`
				return decode[client.Execution](r, r.expect(201, as, "POST /executions", request)).ID
			}
			theirs, colleagues := queue("user"), queue("colleague")
			const schedule = "/execution-schedules/s?deployment_id=d"
			r.expect(201, "user", "PUT "+schedule, `{"workflow_id": "check_status", "since": "+1sec", "recurrence": "1sec"}`)
			shutOut(r)

			r.expect(200, "colleague", "POST /executions/"+occupant, `{"action": "cancel"}`)
			r.expect(200, "colleague", "GET /executions/"+colleagues+"/stream", "", "workflow_succeeded")
			r.expect(200, "colleague", "GET /events?execution_id="+theirs, "", "workflow_cancelled", reason, `"total":1`)

			r.must(r.Manager.Recover(t.Context()))
			await := func(done func(client.Schedule) bool) {
				for !done(decode[client.Schedule](r, r.expect(200, "colleague", "GET "+schedule, ""))) {
					time.Sleep(20 * time.Millisecond)
				}
			}
			await(func(s client.Schedule) bool { return s.Skipped != "" || s.LatestExecution != "" })
			r.expect(200, "colleague", "GET "+schedule, "", reason)
			r.expect(200, "colleague", "GET /executions?workflow_id=check_status", "", `"total":0`)

			r.expect(201, "colleague", "PATCH "+schedule, `{"enabled": true}`, `"created_by":"colleague"`)
			await(func(s client.Schedule) bool { return s.LatestExecution != "" })
		})
	}
}

func TestPoliciesAndSignalsOutlastTheirCreatorUnlessTheyArePrivate(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /deployments/tenant", `{"blueprint_id": "b"}`)
	r.expect(201, "user", "PUT /deployments/private", `{"blueprint_id": "b", "visibility": "private"}`)
	r.deleteUser("user", "team")
	for id, want := range map[string]string{"tenant": "",
		"private": `the deployment is private, and user "user" has been deleted`} {
		for _, by := range []string{store.ByPolicy, store.BySignal} {
			got, err := store.Read(t.Context(), r.store, func(v *store.View) (string, error) {
				d, err := v.Deployments().Get(store.DeploymentKey{Tenant: "team", ID: id})
				r.must(err)
				return v.Users().ShutOut(by, d)
			})
			if got != want || err != nil {
				t.Errorf("%s on %s: %q, %v", by, id, got, err)
			}
		}
	}
}

func TestAChildsExecutionIsOfWhoeverRunsItsParent(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/child", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /blueprints/parent", r.zip(fmt.Sprint(plainBlueprint, `
  part:
    type: cloudify.nodes.Component
    properties: {resource_config: {blueprint: {id: child, external_resource: true}, deployment: {id: child}}}`)))
	r.expect(201, "user", "PUT /deployments/parent", `{"blueprint_id": "parent", "visibility": "private"}`)
	r.deleteUser("user", "team")
	r.install("manager", "parent")
	r.expect(200, "manager", "GET /executions?deployment_id=child", "", `"created_by":"manager"`, `!"created_by":"user"`)
	r.expect(404, "colleague", "GET /deployments/child", "")
}
