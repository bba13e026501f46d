package cloudify

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/cfy-go/cfy-go/client"
)

// bringing is the body of an update that brings a blueprint along.
func (r *rig) bringing(blueprint string) string {
	return `{"files": {"archive": "` + base64.StdEncoding.EncodeToString([]byte(r.zip(blueprint))) + `"}}`
}

func (r *rig) update(as, deployment, body string) client.Update {
	r.Helper()
	update := decode[client.Update](r, r.expect(200, as, "POST /deployment-updates/"+deployment+"/update/initiate", body))
	r.expect(200, as, "GET /executions/"+update.ID+"/stream", "", "workflow_succeeded")
	return update
}

func sharing(deployment string) string {
	return plainBlueprint + `
  shared: {type: cloudify.nodes.SharedResource, properties: {resource_config: {deployment: {id: ` + deployment + `}}}}
`
}

func TestASharedDeploymentLendsNoneOfItsCreatorsRights(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/k1", `{"value": "marker", "visibility": "private"}`)
	r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint+"capabilities: {it: {value: marker}}"))
	r.expect(201, "user", "PUT /deployments/own", `{"blueprint_id": "b", "visibility": "private"}`)
	r.expect(201, "user", "PUT /deployments/open", `{"blueprint_id": "b"}`)
	for _, expression := range []string{"{get_secret: {concat: [k, {get_attribute: [box, node_instance_index]}]}}",
		"{get_capability: [own, it]}"} {
		r.update("colleague", "open", r.bringing(plainBlueprint+"outputs: {it: {value: "+expression+"}}"))
		r.expect(200, "colleague", "GET /deployments/open/outputs", "", "not found")
	}
	r.expect(400, "colleague", "POST /deployment-updates/open/update/initiate",
		r.bringing(plainBlueprint+"outputs: {it: {value: {get_secret: k1}}}"), "do not exist")

	r.expect(201, "user", "PUT /blueprints/sharing", r.zip(sharing("own")))
	r.expect(201, "user", "PUT /deployments/sharing", `{"blueprint_id": "sharing"}`)
	id := decode[client.Execution](r,
		r.expect(201, "colleague", "POST /executions", `{"workflow_id": "install", "deployment_id": "sharing"}`)).ID
	r.expect(200, "colleague", "GET /executions/"+id+"/stream", "", "workflow_failed")
	r.expect(204, "user", "DELETE /deployments/own", "") // neither has come to depend on it

	r.expect(201, "user", "PUT /deployments/own", `{"blueprint_id": "b", "visibility": "private"}`)
	r.expect(201, "user", "PUT /deployments/closed", `{"blueprint_id": "sharing", "visibility": "private"}`)
	r.install("user", "closed")
	r.expect(400, "user", "PATCH /deployments/closed/set-visibility", `{"visibility": "tenant"}`, "private deployment")

	r.expect(201, "user", "PUT /blueprints/naming", r.zip(plainBlueprint+"outputs: {it: {value: {get_secret: k1}}}"))
	r.expect(201, "user", "PUT /deployments/naming", `{"blueprint_id": "naming"}`)
	r.expect(200, "user", "GET /deployments/naming/outputs", "", "marker")
	r.expect(200, "colleague", "GET /deployments/naming/outputs", "", "!marker")
}

func TestNobodyReplacesTheScriptsOfAnothersPrivateDeployment(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /deployments/own", `{"blueprint_id": "b", "visibility": "private"}`)
	r.expectOf(405, r.upload("colleague", "b", plainBlueprint+"# other files", "own"))

	r.expect(201, "user", "PUT /blueprints/part", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /blueprints/whole",
		r.zip("tosca_definitions_version: cloudify_dsl_1_4\nimports: [cloudify/types/types.yaml, 'p--blueprint:part']"))
	r.expect(201, "user", "PUT /deployments/whole", `{"blueprint_id": "whole", "visibility": "private"}`)
	r.expect(403, "colleague", "DELETE /blueprints/part?force=true", "", "private")
	r.expect(204, "user", "DELETE /blueprints/part?force=true", "")
}

func TestNewFilesStayAsPrivateAsTheOld(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/b?visibility=private", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /deployments/d", `{"blueprint_id": "b", "visibility": "private"}`)
	r.expectOf(201, r.upload("manager", "b", plainBlueprint+"# mended", "d"), `"visibility":"private"`)
	for i, user := range []string{"user", "manager"} {
		brought := r.update(user, "d", r.bringing(fmt.Sprint(plainBlueprint, "description: v", i))).NewBlueprint
		r.expect(200, "user", "GET /blueprints/"+brought, "")
	}
	r.expect(200, "colleague", "GET /blueprints", "", `"total":0`)
}

func TestAHiddenSecretIsInNoLabelAndNoChildsParameters(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/key", `{"value": "marker", "is_hidden_value": true}`)
	r.expect(200, "user", "PUT /secrets/site", `{"value": "north"}`)
	r.expect(201, "user", "PUT /blueprints/child", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /deployments/child", `{"blueprint_id": "child"}`)
	r.expect(201, "user", "PUT /blueprints/parent", r.zip(sharing("child")+`
  user:
    type: cloudify.nodes.Root
    relationships:
      - type: cloudify.relationships.depends_on_shared_resource
        target: shared
        target_interfaces:
          cloudify.interfaces.relationship_lifecycle:
            unlink: {inputs: {workflow_id: stop}}
            establish: {inputs: {workflow_id: start, parameters: {operation_parms: {password: {get_secret: key}}}}}
labels: {a: {values: [{get_secret: key}]}, b: {values: [{get_secret: site}]}}
`))
	r.expect(201, "user", "PUT /deployments/parent", `{"blueprint_id": "parent"}`)
	r.install("user", "parent")
	r.expect(200, "viewer", "GET /executions?deployment_id=child", "", `"password":"`, "!marker")
	r.expect(200, "viewer", "GET /deployments", "", "redacted", "!north", "!marker")
}
