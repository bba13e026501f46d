package cloudify

import "testing"

func TestAGroupGivesItsRightsUntilTheMomentTheyAreTaken(t *testing.T) {
	const member, role = `{"group_name": "ops", "username": "loner"}`, `{"group_name": "ops", "tenant_name": "team"`
	r := newTeam(t)
	r.expect(201, "admin", "POST /user-groups", `{"group_name": "ops", "role": "default", "ldap_group_dn": null}`)
	r.expect(409, "admin", "POST /user-groups", `{"group_name": "ops"}`)
	r.expect(400, "admin", "POST /user-groups", `{"group_name": "users"}`)
	r.expect(200, "admin", "PUT /user-groups/users", member, `"users":["loner"]`)
	r.expect(409, "admin", "PUT /user-groups/users", member)
	r.expect(403, "loner@team", "GET /secrets", "")

	r.expect(404, "admin", "PATCH /tenants/user-groups", role+`, "role": "viewer"}`)
	r.expect(200, "admin", "PUT /tenants/user-groups", role+`, "role": "viewer"}`, `"groups":{"ops":"viewer"}`)
	r.expect(200, "loner", "GET /secrets", "")
	r.expect(403, "loner", "PUT /secrets/key", `{"value": "text"}`)
	r.expect(200, "admin", "PATCH /tenants/user-groups", role+`, "role": "user"}`)
	r.expect(200, "loner", "PUT /secrets/key", `{"value": "text"}`)
	r.expect(200, "loner", "GET /user", "", `"direct":{}`, `"groups":{"team":{"user":["ops"]}}`)
	r.expect(200, "viewer", "GET /tenants/team", "", "!ops", "!loner")

	// The highest role counts, and a group's never becomes the user's own.
	r.expect(200, "admin", "PUT /tenants/users", `{"username": "loner", "tenant_name": "team", "role": "viewer"}`,
		`"loner":{"roles":["user","viewer"]}`)
	r.expect(200, "admin", "POST /users/loner", `{"password": "another"}`, `"direct":{"team":"viewer"}`)
	r.expect(204, "admin", "DELETE /user-groups/users", member)
	r.expect(403, "loner", "DELETE /secrets/key", "")
	r.expect(404, "admin", "DELETE /user-groups/users", member)

	r.expect(200, "admin", "PUT /user-groups/users", member)
	r.expect(200, "admin", "POST /user-groups/ops", `{"role": "sys_admin"}`)
	r.expect(200, "loner", "GET /users/loner", "", `"role":"default"`, `"group_system_roles":{"sys_admin":["ops"]}`)
	r.expect(400, "admin", "DELETE /user-groups/ops", "", "still in the tenants team")
	r.expect(204, "admin", "DELETE /tenants/user-groups", role+"}")
	r.expect(204, "admin", "DELETE /user-groups/ops", "")
	r.expect(201, "admin", "POST /user-groups", `{"group_name": "ops", "role": "sys_admin"}`, `"users":[]`)
	r.expect(403, "loner", "GET /users", "")
}

func TestAGroupsRoleConfinesItsTenantAndKeepsIt(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "admin", "POST /tenants/fresh", "", `"trusted":true`)
	r.expect(201, "admin", "POST /user-groups", `{"group_name": "ops", "role": "sys_admin"}`)
	r.expect(200, "admin", "PUT /tenants/user-groups", `{"group_name": "ops", "tenant_name": "fresh", "role": "user"}`,
		`"trusted":true`)
	r.expect(200, "admin", "POST /user-groups/ops", `{"role": "default"}`)
	r.expect(200, "admin", "GET /tenants/fresh", "", `"trusted":false`)
	r.expect(400, "admin", "DELETE /tenants/fresh", "", "still has user groups")
}
