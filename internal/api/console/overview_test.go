//go:build browser

package console_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestTheFirstPageShowsWhatNeedsAttention(t *testing.T) {
	v := visit(t)
	v.signIn()
	v.see(".empty", "No deployments yet")
	v.command("blueprints", "upload", "-b", "site", "testdata/site.yaml")
	v.command("blueprints", "upload", "-b", "gated", "testdata/gated.yaml")
	v.send("PUT", "/deployments/idle", `{"blueprint_id": "site"}`)
	v.see(".empty", "Nothing needs attention")

	v.send("PUT", "/deployments/sound", `{"blueprint_id": "site"}`)
	v.send("PUT", "/deployments/faulty", `{"blueprint_id": "site", "inputs": {"refuses": "1"}}`)
	v.send("PUT", "/deployments/slow",
		fmt.Sprintf(`{"blueprint_id": "gated", "inputs": {"gate": %q}}`, filepath.Join(t.TempDir(), "gate")))
	for _, id := range []string{"sound", "slow"} {
		v.send("POST", "/executions", fmt.Sprintf(`{"deployment_id": %q, "workflow_id": "install"}`, id))
	}
	v.send("PUT", "/execution-schedules/soon?deployment_id=faulty",
		`{"workflow_id": "install", "since": "+1sec", "count": 1}`)
	v.see(".tiles", "1 needs attention1 in progress1 installed1 not installed")
	v.see("tr:has(.badge.bad)", "release 1 does not start here")
	v.miss(".empty:not([hidden] *)", "")
	v.do(chromedp.Reload())
	v.see(".panel:has([href='#/schedules'])", "soon")
	v.see("tr:has(progress)", "slow")
	v.photograph("overview")
	v.focus(".tile", "needs attention")
	v.keys("\r")
	v.seeRows("faulty")
	v.wantComplaints()
}

func TestEachPageFitsAPhoneAndNamesItsControls(t *testing.T) {
	v := visit(t)
	v.addDeployments(1)
	v.send("PUT", "/secrets/a_secret_whose_key_is_far_too_long_for_one_line_of_a_phone", `{"value": "text"}`)
	v.signIn()
	v.do(chromedp.EmulateViewport(phone, tall))
	for _, section := range []string{
		"Deployments", "Executions", "Schedules", "Agents", "Groups", "Rollouts", "Blueprints", "Plugins", "Secrets",
		"Users", "User groups", "Tenants", "Audit log", "Overview",
	} {
		v.focus("button[aria-label=Sections]", "")
		v.keys("\r")
		v.press(section)
		v.see("h1", section)
		v.see("[aria-current=page]", section)
		v.miss(".side:popover-open", "")
		v.await("a page no wider than the phone", section, `return [document.documentElement,
			...document.querySelectorAll('.scroll')].every((e) => e.scrollWidth <= e.clientWidth)`)
		v.await("a, button, input, select", section, `return [...document.querySelectorAll(selector)]
			.every((e) => e.textContent.trim() || e.ariaLabel || e.labels?.length)`)
	}
	v.focus(".skip", "")
	v.keys("\r" + kb.Tab)
	v.see("main :focus", "")
	v.wantComplaints()
}
