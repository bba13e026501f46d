//go:build browser

package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/cfy-go/cfy-go/internal/archive"
)

const markup = `<img src=x onerror=alert(1)> & "é"`

func (v *visitor) upload(field, file string) {
	v.Helper()
	v.press("Blueprints")
	v.press("Upload")
	v.pick(field, file)
}

// finish waits for a workflow to complete, and goes back to its deployment.
func (v *visitor) finish(workflow string) {
	v.Helper()
	v.see(".title:has(.badge.good) h1", workflow)
	v.focus("h1 a", "")
	v.keys("\r")
	v.see(".card", "")
}

func TestADeploymentsLife(t *testing.T) {
	v, gate := visit(t), filepath.Join(t.TempDir(), "gate")
	v.see("h1", "Sign in")
	v.photograph("sign-in")
	v.signIn()
	v.upload("folder", "testdata/shop")
	v.confirm("Upload")
	v.press("Deploy")
	v.enter("gate", gate)
	v.enter("password", "marker-of-a-secret")
	v.see(".field:has([name=servers])", "Web servers")
	v.see("select[name=tier]", "large")
	v.photograph("inputs")
	v.confirm("Deploy")

	v.see(".holdups tr:has(.badge.warn)", "the volume is not attached yet")
	v.see(".holdups td:last-child", "app_")
	v.photograph("waiting")
	v.click("button", "Cancel")
	v.confirm("Cancel it")
	v.see(".title .badge", "cancelled")
	v.must(os.WriteFile(gate, nil, 0o644))
	v.press("Resume")
	v.confirm("Resume")
	v.see(".title .badge", "completed")
	v.see(".log .row", "Welcome")
	v.photograph("timeline")
	v.focus(".timeline [type=checkbox]", "")
	v.keys(" ")
	v.await(".timeline .row .label", "", `const nodes = [...document.querySelectorAll(selector)]
		.map((e) => e.textContent.replace(/_[^_]*\..*/, ''));
		return [...new Set(nodes)].join() === 'network,db_host,database,app,balancer'`)
	v.focus(".timeline .rows", "")
	v.keys(kb.End)
	v.see(".timeline footer", "It had to wait for app_")
	v.finish("Install")

	v.see(".frame.group", "web × 2")
	v.see(".frame.host", "host")
	v.press("Scale")
	v.enter("size", "3")
	v.press("Preview")
	v.see(".preview", "2 to add")
	v.confirm("Scale")
	v.finish("Scale")
	v.see(".frame.group", "web × 3")
	v.press("app")
	v.see(".card[aria-pressed=true]", "3 started")
	v.see(".inspector dd", "Welcome")
	v.photograph("topology")
	v.do(chromedp.EmulateViewport(phone, tall))
	v.await(".card[aria-pressed=true]", "", find+"return found.getBoundingClientRect().right < innerWidth")
	v.do(chromedp.EmulateViewport(wide, tall))

	v.press("Update")
	v.enter("banner", markup)
	v.press("Preview")
	v.see(".diff del", "Welcome")
	v.see(".diff ins", markup)
	v.photograph("preview")
	v.confirm("Update")
	v.see(".log .row", markup)
	v.finish("Update")
	v.press("Heal")
	v.confirm("Heal")
	v.finish("Heal")
	v.press("Details")
	v.see("dd", markup)
	v.await("dd", "marker-of-a-secret", "return !document.body.textContent.includes(text)")
	v.photograph("details")
	v.focus("main .tabs a", "Agents")
	v.keys("\r")
	v.see("td .badge", "started")
	v.see(".plot:has(polyline)", "loadavg")
	v.photograph("agents")

	v.press("Uninstall")
	v.confirm("Uninstall")
	v.finish("Uninstall")
	v.see(".card", "3 deleted")
	v.press("Executions")
	v.see("td", "Uninstall")
	v.photograph("executions")
	v.press("shop")
	v.press("Delete")
	v.confirm("Delete")
	v.see(".empty", "No deployments yet")
	v.press("Sign out")
	v.see("h1", "Sign in")
	v.wantComplaints()
}

func TestRefusalsAreShown(t *testing.T) {
	v := visit(t)
	v.enter("secret", "wrong\r")
	v.see(".problem", "")
	v.signIn()
	v.upload("file", "testdata/broken.yaml")
	v.press("Upload")
	v.see(".problem code", "broken.yaml:4:16")
	v.photograph("refusal")
	v.keys(kb.Escape)
	v.open("/?tenant=default_tenant#/deployments/%3Cb%3Enone")
	v.see(".problem", "<b>none")
	v.wantComplaints("401", "400", "404")
	v.await("a refusal of markup", "", "try { document.body.innerHTML = '<b>' } catch { return true } return false")
}

func TestATemplatesGroupAndAViewer(t *testing.T) {
	v := visit(t)
	v.signIn()
	v.upload("file", "testdata/stack.yaml")
	v.confirm("Upload")
	v.press("Deploy")
	v.enter("count", "30")
	v.enter("tags", "a,b")
	v.confirm("Deploy")
	v.finish("Install")
	v.press("30 started")
	v.see(".inspector h2", "RandomString")
	v.photograph("template")
	v.press("Scale")
	v.see(".field", "Now 30.")
	v.enter("size", "25")
	v.run("Scale")
	v.finish("Scale")
	v.see(".card", "25 started")

	v.send("PUT", "/users", `{"username": "reader", "password": "a long enough phrase"}`)
	v.send("PUT", "/tenants/users", `{"username": "reader", "tenant_name": "default_tenant", "role": "viewer"}`)
	v.press("Sign out")
	v.enter("username", "reader")
	v.enter("secret", "a long enough phrase\r")
	v.press("Details")
	v.see("dd", `"b"`)
	v.await(".actions button", "", "return !document.querySelector(selector)")
	v.wantComplaints()
}

// deployGated uploads an archive whose main file has another name, and installs it.
func (v *visitor) deployGated(gate string) {
	v.Helper()
	text, err := os.ReadFile("testdata/gated.yaml")
	v.must(err)
	zipped, err := archive.Files{"entrée 1.yaml": text}.Zip("gated")
	v.must(err)
	name := filepath.Join(v.TempDir(), "gated-1.2.zip")
	v.must(os.WriteFile(name, zipped, 0o644))
	v.upload("file", name)
	v.enter("main", "entrée 1.yaml")
	v.confirm("Upload")
	v.see("h1", "gated-1.2")
	v.press("Deploy")
	v.enter("gate", gate)
	v.confirm("Deploy")
}

func TestAnArchiveInAnotherTenantAndTheRunDialog(t *testing.T) {
	v := visit(t)
	v.send("POST", "/tenants/other", "")
	v.signIn()
	v.switchTenant("other")
	v.deployGated(t.TempDir())
	v.finish("Install")

	v.press("Run…")
	v.enter("operation", "greet")
	v.enter("operation_kwargs", `{"name": "Zoë"}`)
	v.press("Preview")
	v.see(".preview", "1 operation would run")
	v.photograph("run")
	v.confirm("Run")
	v.see(".log .row", "Hello, Zoë")
	v.finish("Execute operation")

	v.do(chromedp.Reload())
	v.see(".card", "1 started")
	v.switchTenant("default_tenant")
	v.press("Deployments")
	v.see(".empty", "No deployments yet")
	v.wantComplaints()
}

func TestAnExecutionIsFollowedAcrossARestart(t *testing.T) {
	v, gate := visit(t), filepath.Join(t.TempDir(), "gate")
	v.signIn()
	v.deployGated(gate)
	v.see(".holdups", "the gate is shut")
	v.killDaemon()
	v.see("#trouble", "out of date")
	v.photograph("outage")
	v.must(os.WriteFile(gate, nil, 0o644))
	v.startDaemon()
	v.see(".title .badge", "completed")
	v.see(".log .row", "workflow execution succeeded")
	v.await("#trouble", "", "return document.querySelector(selector).textContent === ''")
	v.focus(".log [type=search]", "")
	v.keys("workflow execution")
	v.await(".log .message", "", `return [...document.querySelectorAll(selector)]
		.map((e) => e.textContent.split(' ')[0]).join() === "Starting,Resuming,'install'"`)

	// A page that could not be opened meanwhile opens by itself.
	v.killDaemon()
	v.press("Deployments")
	v.see(".problem", "does not answer")
	v.startDaemon()
	v.see("td", "gated-1.2")
	for _, complaint := range v.takeComplaints() {
		if !strings.Contains(complaint, "net::ERR_") {
			t.Errorf("the browser's console has %q", complaint)
		}
	}
}

func TestFiveThousandInstances(t *testing.T) {
	const small = "return document.querySelectorAll('*').length < 1000"
	v := visit(t)
	v.signIn()
	v.upload("file", "testdata/fleet.yaml")
	v.confirm("Upload")
	v.press("Deploy")
	v.confirm("Deploy")
	v.see(".log .row", "succeeded")
	v.see(".title .badge", "completed")
	v.see(".timeline .row", "unit.start × 4,900")
	v.photograph("large-timeline")
	v.click(".timeline label", "By node")
	v.see(".timeline .row[aria-setsize='15000']", "")
	v.await("a page of few elements", "", small)
	v.finish("Install")
	v.press("4,900 started")
	v.focus(".inspector .rows", "")
	v.keys(kb.End)
	v.see(".inspector [aria-selected=true][aria-posinset='4900']", "unit_")
	v.see(".detail", "hostname: unit")
	v.await("a page of few elements", "", small)
	v.photograph("large-topology")
	v.wantComplaints()
}
