//go:build browser

package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/wagon"
	"github.com/cfy-go/cfy-go/internal/wagon/wagontest"
)

// act presses a button of a row, by the name that a screen reader gives it.
func (v *visitor) act(label string) {
	v.Helper()
	v.focus(`main button[aria-label^="`+label+`"]`, "")
	v.keys("\r")
}

// wantStored takes parts of what the daemon answers for a route.
func (v *visitor) wantStored(route string, parts ...string) {
	v.Helper()
	stored := v.send("GET", route, "")
	for _, part := range parts {
		if !strings.Contains(stored, part) {
			v.Errorf("%s is %s, want %s in it", route, stored, part)
		}
	}
}

func TestSecrets(t *testing.T) {
	v := visit(t)
	v.send("PUT", "/secrets/root_key", `{"value": "of the administrator", "is_hidden_value": true}`)
	v.addUser("ann", map[string]string{"default_tenant": "user"})
	v.signInAs("ann")
	v.press("Secrets")
	v.press("New secret")
	v.enter("key", "db_password")
	v.enter("value", markup)
	v.miss("option", "Every tenant")
	v.photograph("new-secret")
	v.confirm("Create")
	v.see("td", "db_password")
	v.miss("body", "onerror")
	v.miss("[aria-label$=root_key]", "")
	v.photograph("secrets")
	v.act("Show db_password")
	v.see("code", markup)
	v.press("Close")

	v.act("Change db_password")
	v.tick("[name=hidden]", "")
	v.confirm("Change")
	v.wantStored("/secrets/db_password", "onerror", `"is_hidden_value":true`)

	// The rows move down, and each button still acts on its own.
	v.send("PUT", "/secrets/api_key", `{"value": "another"}`)
	v.see("td", "api_key")
	v.focus("tbody tr:first-child button", "Delete")
	v.keys("\r")
	v.see("h2", "Delete api_key")
	v.see("form", "default_tenant")
	v.confirm("Delete")
	v.seeRows("db_password hidden|root_key hidden")
	v.wantComplaints()
}

func TestAStructuredSecretAndItsOwner(t *testing.T) {
	v := visit(t)
	v.addUser("ann", map[string]string{"default_tenant": "user"})
	v.signIn()
	v.press("Secrets")
	v.press("New secret")
	v.enter("key", "ports")
	v.enter("value", "[80, 443")
	v.tick("[name=json]", "")
	v.press("Create")
	v.see(".problem", "not valid JSON")
	v.enter("value", "[80, 443]")
	v.confirm("Create")
	v.act("Change ports")
	v.enter("owner", "ann")
	v.confirm("Change")
	v.wantStored("/secrets/ports", `"value":[80,443]`, `"created_by":"ann"`)
	v.wantComplaints()
}

func TestPlugins(t *testing.T) {
	v, dir := visit(t), t.TempDir()
	content, err := wagontest.Make(wagon.Metadata{Package: "hello-plugin", Version: "1.2"}, archive.Files{"hello.py": nil})
	v.must(err)
	v.must(os.WriteFile(filepath.Join(dir, "hello.wgn"), content, 0o644))
	const types = "plugins:\n  hello:\n    executor: central_deployment_agent\n" +
		"    package_name: hello-plugin\n    package_version: '1.2'\n"
	v.must(os.WriteFile(filepath.Join(dir, "plugin.yaml"), []byte(types), 0o644))
	v.signIn()
	v.press("Plugins")
	v.press("Upload")
	v.choose("wagon", filepath.Join(dir, "hello.wgn"))
	v.choose("types", filepath.Join(dir, "plugin.yaml"))
	v.confirm("Upload")
	v.act("Change hello-plugin 1.2")
	v.set("visibility", "global")
	v.tick("[name=allow]", "")
	v.confirm("Change")
	v.seeRows("hello-plugin global for confined tenants too")
	v.photograph("plugins")
	v.act("Delete hello-plugin 1.2")
	v.confirm("Delete")
	v.see(".empty", "No plugins")
	v.wantComplaints()
}

func TestSchedules(t *testing.T) {
	v := visit(t)
	v.addDeployments(1)
	v.signIn()
	v.press("Schedules")
	v.press("New schedule")
	v.enter("deployment", "site-0\t")
	v.set("workflow", "execute_operation")
	v.enter("operation", "greet")
	v.enter("id", "nightly")
	v.set("since", "2099-01-31T03:00")
	v.enter("recurrence", "1 day")
	v.photograph("new-schedule")
	v.confirm("Create")
	v.see("td", "Jan 31, 2099, 3:00")
	v.photograph("schedules")

	v.act("Change nightly of site-0")
	v.enter("recurrence", "2 weeks")
	v.confirm("Change")
	v.see("td", "every 2 weeks")
	v.act("Disable nightly")
	v.confirm("Disable")
	v.see(".badge", "disabled")
	v.wantStored("/execution-schedules/nightly?deployment_id=site-0", `"operation":"greet"`, `"since":"2099-01-`)
	v.act("Delete nightly")
	v.confirm("Delete")
	v.see(".empty", "No schedules yet")
	v.wantComplaints()
}

func TestAViewerIsOfferedNoChange(t *testing.T) {
	v := visit(t)
	v.addDeployments(1)
	v.send("PUT", "/secrets/key", `{"value": "text", "is_hidden_value": true}`)
	v.send("PUT", "/execution-schedules/later?deployment_id=site-0",
		`{"workflow_id": "install", "since": "+1y", "count": 1}`)
	v.send("PUT", "/deployment-groups/edge", `{"deployment_ids": ["site-0"]}`)
	v.addUser("ann", map[string]string{"default_tenant": "viewer"})
	v.signInAs("ann")
	for _, page := range []string{"Schedules", "Blueprints", "Plugins", "Secrets", "Groups", "edge"} {
		v.press(page)
		v.see("h1", page)
		v.miss("main button", "")
	}
	v.miss(".side", "Users")
	v.open("#/audit")
	v.see(".problem", "not for your role")
	v.wantComplaints()
}
