//go:build browser

package console_test

import (
	"strings"
	"testing"
)

func TestALinkLeadsToItsOwnTenant(t *testing.T) {
	v := visit(t)
	v.send("POST", "/tenants/other", "")
	v.addUser("ann", map[string]string{"default_tenant": "user", "other": "user"})
	for _, tenant := range []string{"default_tenant", "other"} {
		v.command("-t", tenant, "blueprints", "upload", "-b", "plain", "testdata/plain.yaml")
		v.send("PUT", "/deployments/web?_tenant="+tenant, `{"blueprint_id": "plain"}`)
	}
	v.signInAs("ann")
	v.switchTenant("other")
	v.press("Deployments")
	v.see("td a", "web")
	address := v.read("document.querySelector('td a').href")
	v.switchTenant("default_tenant")

	old := v.anotherTab("/#/deployments/web")
	old.see("p", "does not say which of your tenants")
	old.press("default_tenant")
	old.see("h1", "web")

	tab := v.anotherTab(address)
	tab.press("Delete")
	tab.confirm("Delete")
	tab.see(".empty", "No deployments yet")
	if kept := v.send("GET", "/deployments", ""); !strings.Contains(kept, `"id":"web"`) {
		t.Errorf("default_tenant has %s", kept)
	}

	tab.open("/?tenant=third#/deployments/web")
	tab.see("p", "You have no role in a tenant named third.")
	tab.wantComplaints()
}

func TestAUserOfOneTenantOrOfNone(t *testing.T) {
	v := visit(t)
	v.send("POST", "/tenants/shop", "")
	v.addUser("ann", nil)
	v.open("/#/secrets")
	v.signInAs("ann")
	v.see("h1", "You are in no tenant yet")
	v.photograph("no-tenant")
	v.wantComplaints()

	v.send("PUT", "/tenants/users", `{"username": "ann", "tenant_name": "shop", "role": "viewer"}`)
	v.see("h1", "Secrets")
	v.see(".bar .tenant", "shop")
	if got := v.read("location.search"); got != "?tenant=shop" {
		t.Errorf("the address has %q", got)
	}
	v.wantComplaints()
}
