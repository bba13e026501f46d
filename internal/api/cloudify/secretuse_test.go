package cloudify

import (
	"testing"

	"github.com/cfy-go/cfy-go/client"
)

const makingPassword = plainBlueprint + `
  pw: {type: cloudify.nodes.PasswordSecret, properties: {secret_name: pw, length: 12}}
`

func reading(key string) string {
	return plainBlueprint + "outputs: {it: {value: {get_secret: " + key + "}}}\n"
}

// deploy stores a blueprint and a deployment of it under one id.
func (r *rig) deploy(as, id, blueprint, visibility string) {
	r.Helper()
	r.expect(201, as, "PUT /blueprints/"+id, r.zip(blueprint))
	r.expect(201, as, "PUT /deployments/"+id, `{"blueprint_id": "`+id+`", "visibility": "`+visibility+`"}`)
}

// run checks the events of a workflow that has ended, as expect does.
func (r *rig) run(as, workflow, deployment string, parts ...string) {
	r.Helper()
	request := `{"workflow_id": "` + workflow + `", "deployment_id": "` + deployment + `"}`
	id := decode[client.Execution](r, r.expect(201, as, "POST /executions", request)).ID
	r.expect(200, as, "GET /executions/"+id+"/stream", "", parts...)
}

func TestWhatAPrivateDeploymentStoresIsPrivate(t *testing.T) {
	r := newTeam(t)
	r.deploy("user", "maker", makingPassword, "private")
	r.install("user", "maker")
	r.expect(404, "viewer", "GET /secrets/pw", "")
	r.expect(200, "viewer", "GET /secrets", "", `"total":0`)
	password := decode[client.Secret](r, r.expect(200, "user", "GET /secrets/pw", "")).Value

	// One that cannot see the secret neither replaces it nor deletes it, whoever made that one.
	for _, as := range []string{"user", "colleague"} {
		r.deploy(as, as, makingPassword, "tenant")
		r.run(as, "install", as, "may not change it")
		r.run(as, "uninstall", as, "workflow_succeeded")
		r.expect(200, "user", "GET /secrets/pw", "", `"visibility":"private"`)
	}
	if now := decode[client.Secret](r, r.expect(200, "user", "GET /secrets/pw", "")).Value; now != password {
		t.Error("the password has been replaced")
	}

	r.expect(200, "user", "PATCH /deployments/maker/set-visibility", `{"visibility": "tenant"}`)
	r.run("colleague", "uninstall", "maker", "workflow_succeeded")
	r.expect(404, "user", "GET /secrets/pw", "")
}

func TestASecretThatIsNeededIsDeletedOnlyByForce(t *testing.T) {
	for name, blueprint := range map[string]string{
		"outright":    reading("k1"),
		"by an input": reading("{concat: [k, {get_input: n}]}") + "inputs: {n: {default: '1'}}",
		"by a path":   reading("[k1, part]"),
		"at run time": reading("{concat: [k, {get_attribute: [box, node_instance_index]}]}"),
		"by an instance": plainBlueprint + "  pw: {type: cloudify.nodes.PasswordSecret, properties: {length: 9, " +
			"secret_name: {get_secret: {concat: [k, {get_attribute: [SELF, node_instance_index]}]}}}}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newTeam(t)
			r.expect(200, "user", "PUT /secrets/k1", `{"value": "text"}`)
			r.expect(200, "user", "PUT /secrets/k2", `{"value": "text"}`)
			r.deploy("user", "shop", blueprint, "tenant")
			r.install("user", "shop")
			r.expect(400, "user", "DELETE /secrets/k1", "", "shop", "--force")
			r.expect(204, "user", "DELETE /secrets/k2", "")
			r.expect(204, "user", "DELETE /secrets/k1?force=true", "")
			r.expect(200, "user", "PUT /secrets/k1", `{"value": "text"}`)
			r.run("user", "uninstall", "shop", "workflow_succeeded")
			r.expect(204, "user", "DELETE /secrets/k1", "")
		})
	}
}

func TestARefusalNamesNoDeploymentThatTheCallerMayNotSee(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/own", `{"value": "text"}`)
	r.deploy("colleague", "unseen", reading("own"), "private")
	r.expect(400, "user", "DELETE /secrets/own", "", "1 that you may not see", "!unseen")
	r.expect(400, "manager", "DELETE /secrets/own", "", "unseen")

	r.expect(200, "admin@team", "PUT /secrets/all", `{"value": "text", "visibility": "global"}`)
	r.deploy("foreigner", "abroad", reading("all"), "tenant")
	r.expect(403, "manager", "DELETE /secrets/all", "", "!abroad")
	r.expect(400, "admin@team", "DELETE /secrets/all", "", "other/abroad")
}

func TestAnUninstallLeavesItsSecretToThoseThatNeedIt(t *testing.T) {
	r := newTeam(t)
	r.deploy("user", "maker", makingPassword, "tenant")
	r.install("user", "maker")
	r.expect(400, "user", "DELETE /secrets/pw", "", "maker")
	r.deploy("user", "reader", reading("pw"), "tenant")
	r.install("user", "reader")

	r.run("user", "reinstall", "maker", "workflow_succeeded")
	r.run("user", "uninstall", "maker", "workflow_succeeded", "stays until")
	r.expect(204, "user", "DELETE /deployments/maker", "")
	r.expect(200, "user", "GET /secrets/pw", "")
	r.run("user", "uninstall", "reader", "workflow_succeeded")
	r.expect(204, "user", "DELETE /deployments/reader", "")
	r.expect(404, "user", "GET /secrets/pw", "")
}
