package cloudify

import "testing"

func TestAnExportHasOnlyWhatItsCallerMayRead(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/open", `{"value": "text"}`)
	r.expect(200, "user", "PUT /secrets/hidden", `{"value": "marker", "is_hidden_value": true}`)
	r.expect(200, "user", "PUT /secrets/own", `{"value": "marker", "visibility": "private"}`)
	r.expect(200, "foreigner", "PUT /secrets/far", `{"value": "marker"}`)
	r.expect(200, "admin", "PUT /tenants/users", `{"username": "colleague", "tenant_name": "other", "role": "viewer"}`)
	r.expect(200, "colleague@team", "GET /secrets/share/export?_all_tenants=True", "", `"value":"text"`, "!marker")
	r.expect(200, "user", "GET /secrets/share/export?visibility=private", "", `"key":"own"`, "!hidden\"", "!open")
	sealed := r.expect(200, "user", "GET /secrets/share/export?_passphrase=sesame", "", `"encrypted":true`, "!marker")
	r.expect(200, "admin", "GET /audit?creator_name=user", "", "3 secrets, encrypted true", "!sesame")

	request := `{"tenant_map": {"team": "other"}, "secrets_list": ` + sealed
	r.expect(400, "admin", "POST /secrets/share/import", request+"}", "give its passphrase")
	r.expect(400, "admin", "POST /secrets/share/import", request+`, "passphrase": "barley"}`, "passphrase is wrong")
	r.expect(200, "foreigner", "GET /secrets", "", `"total":1`)
	r.expect(200, "admin", "POST /secrets/share/import", request+`, "passphrase": "sesame"}`)
	r.expect(200, "foreigner", "GET /secrets/hidden", "", `"value":"marker"`, `"is_hidden_value":true`)
}
