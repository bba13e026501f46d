package cloudify

import "testing"

func TestAManagerGivesASecretToAnotherUser(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/key", `{"value": "marker", "is_hidden_value": true}`)
	r.expect(403, "colleague", "PATCH /secrets/key", `{"creator": "colleague"}`)
	r.expect(403, "user", "PATCH /secrets/key", `{"creator": "colleague"}`, "only a manager")
	r.expect(400, "manager", "PATCH /secrets/key", `{"creator": "foreigner"}`, "no active user")
	r.expect(400, "manager", "PATCH /secrets/key", `{"creator": "nobody"}`, "no active user")
	r.expect(200, "manager", "PATCH /secrets/key", `{"creator": "colleague"}`, `"created_by":"colleague"`, "!marker")
	r.expect(200, "colleague", "GET /secrets/key", "", "marker")
	r.expect(200, "user", "GET /secrets/key", "", "!marker")
	r.expect(200, "user", "GET /secrets?created_by=colleague", "", `"total":1`)
}

func TestADeploymentChangesHandsOnlyWithWhatItNeeds(t *testing.T) {
	const creator = `{"creator": "colleague"}`
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/key", `{"value": "marker", "visibility": "private"}`)
	r.expect(201, "user", "PUT /blueprints/part", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /blueprints/b?visibility=private", r.zip(plainBlueprint+`
  part:
    type: cloudify.nodes.Component
    properties:
      resource_config: {blueprint: {id: part, external_resource: true}, deployment: {id: child}}
      secrets: {made: text}
outputs: {it: {value: {get_secret: key}}}`))
	r.expect(201, "user", "PUT /deployments/d", `{"blueprint_id": "b", "visibility": "private"}`)
	r.install("user", "d")

	r.expect(400, "manager", "PATCH /deployments/d", creator, "secret key, blueprint b")
	r.expect(200, "user", "GET /secrets/made", "")
	r.expect(200, "manager", "PATCH /secrets/key", creator)
	r.expect(200, "manager", "PATCH /blueprints/b", creator, `"created_by":"colleague"`)
	r.expect(200, "manager", "PATCH /deployments/d", creator, `"created_by":"colleague"`)
	for _, path := range []string{"/deployments/d", "/deployments/child", "/blueprints/b", "/secrets/made"} {
		r.expect(404, "user", "GET "+path, "")
		r.expect(200, "colleague", "GET "+path, "")
	}
	r.expect(200, "user", "GET /executions", "", `"total":0`)
	r.expect(200, "colleague", "GET /deployments/d/outputs", "", "marker")
}

func TestAGlobalSecretDoesNotFollowItsDeployment(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/part", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint+`
  part:
    type: cloudify.nodes.Component
    properties:
      resource_config: {blueprint: {id: part, external_resource: true}, deployment: {id: child}}
      secrets: {made: text}`))
	r.expect(201, "user", "PUT /deployments/d", `{"blueprint_id": "b"}`)
	r.install("user", "d")
	r.expect(200, "admin", "PATCH /secrets/made?_tenant=team", `{"visibility": "global"}`)
	r.expect(200, "manager", "PATCH /deployments/d", `{"creator": "colleague"}`)
	r.expect(200, "user", "GET /secrets/made", "", `"created_by":"user"`)
}
