//go:build browser

package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
)

// addDeployments makes site-0 and onwards, of the blueprint "plain".
func (v *visitor) addDeployments(count int) {
	v.Helper()
	v.command("blueprints", "upload", "-b", "plain", "testdata/plain.yaml")
	for i := range count {
		v.send("PUT", fmt.Sprint("/deployments/site-", i), `{"blueprint_id": "plain"}`)
	}
}

func (v *visitor) search(text string) {
	v.Helper()
	v.await("main [type=search]", "", find+"found?.focus(); found?.select(); return document.activeElement === found")
	v.keys(text)
}

// seeRows waits until the first cells of the page's tables are just these, with "|" between them.
func (v *visitor) seeRows(names string) {
	v.Helper()
	v.await("td:first-child", names,
		"return [...document.querySelectorAll(selector)].map((e) => e.textContent.trim()).join('|') === text")
}

func TestAListKeepsItsPageAndFollowsDeletions(t *testing.T) {
	v := visit(t)
	v.addDeployments(52)
	v.signIn()
	v.press("Deployments")
	v.search("SITE")
	v.await("the address", "search=SITE", "return location.hash.includes(text)")
	v.press("Next")
	v.seeRows("site-1|site-0")
	v.press("site-1")
	v.see("h1", "site-1")
	v.read("history.back(); ''")
	v.see("footer", "51–52 of 52")
	v.do(chromedp.Reload())
	v.see("footer", "51–52 of 52")
	v.await("[type=search]", "SITE", "return document.querySelector(selector).value === text")

	for i := range 5 {
		v.send("DELETE", fmt.Sprint("/deployments/site-", 10+i), "")
	}
	v.await("tbody tr", "", "return document.querySelectorAll(selector).length === 47")
	v.miss("main footer", "")

	v.read("scrollTo(0, 600); ''")
	v.await("the scroll to be noted", "", "return history.state?.scroll === 600")
	v.open("#/blueprints")
	v.see("h1", "Blueprints")
	v.read("history.back(); ''")
	v.await("the scroll to return", "", "return scrollY === 600")
	v.wantComplaints()
}

func TestSearchFindsWhatAListShows(t *testing.T) {
	v := visit(t)
	v.addDeployments(1)
	v.send("PUT", "/deployments/d1", `{"blueprint_id": "plain", "display_name": "Zürich Shop"}`)
	v.send("PUT", "/deployments/d2", `{"blueprint_id": "plain", "labels": [{"env": "Live"}]}`)
	v.signIn()
	v.press("Deployments")
	v.see("td", "site-0")
	v.photograph("deployments")
	for text, rows := range map[string]string{"zÜrich": "Zürich Shop d1", "env: live": "d2", "SITE": "site-0"} {
		v.search(text)
		v.seeRows(rows)
	}
	v.search("oslo")
	v.see(".empty", "Nothing matches")
	v.send("PATCH", "/deployments/d2", `{"labels": [{"city": "Oslo"}]}`)
	v.seeRows("d2")
	v.search("live")
	v.see(".empty", "Nothing matches")

	// A deployment's page tells the id by which its dialogs name it.
	v.open("#/deployments/d1")
	v.see(".heading:has(code)", "Zürich Shop")
	v.see(".facts code", "d1")
	v.open("#/deployments/d2")
	v.see(".facts .tag", "city: Oslo")
	v.wantComplaints()
}

func TestAgentsAreFoundByDeploymentAndAddress(t *testing.T) {
	v := visit(t)
	v.command("install", "testdata/shop", "-i", "servers=1", "-i", "gate="+t.TempDir())
	v.signIn()
	v.press("Agents")
	for _, text := range []string{"SHOP", "127.0.0.1"} {
		v.search("elsewhere")
		v.see(".empty", "Nothing matches")
		v.search(text)
		v.see("td .badge", "started")
	}
	v.open("#/deployments/shop/agents")
	v.see(".plot", "loadavg")
	v.focus("[aria-label='Filter metrics']", "")
	v.keys("LOADAVG.15_N")
	v.see(".plot:first-of-type:last-of-type", "loadavg.15_normalized")

	// An agent takes most of a minute to count as silent, so the first page is given the started ones in their place.
	v.read(`{ const real = fetch;
		window.fetch = (address, request) => real(address.replace('state=nonresponsive', 'state=started'), request) } ''`)
	v.press("Overview")
	v.see(".panel:has(td [href$=shop])", "Agents that do not answer")
	v.wantComplaints()
	v.command("uninstall", "shop")
}

func TestAGlobalBlueprintIsMarkedAndOnlyItsKeepersMayDelete(t *testing.T) {
	v := visit(t)
	v.send("POST", "/tenants/other", "")
	v.addUser("ann", map[string]string{"default_tenant": "manager"})
	v.command("blueprints", "upload", "-b", "common", "testdata/plain.yaml")
	v.signInAs("ann")
	v.open("#/blueprints/common")
	v.see("button", "Delete")
	v.command("blueprints", "set-visibility", "common", "-l", "global")
	v.see(".title .tag", "global")
	v.miss("button", "Delete")
	v.press("Blueprints")
	v.see("td .tag", "global")

	v.press("Sign out")
	v.signIn()
	v.open("/?tenant=other#/blueprints/common")
	v.see(".title .tag", "global, of default_tenant")
	v.miss("button", "Delete")
	v.open("/?tenant=default_tenant#/blueprints/common")
	v.press("Delete")
	v.see("p", "each tenant loses it")
	v.see("form", "default_tenant")
	v.confirm("Delete")
	v.see(".empty", "No blueprints yet")
	v.wantComplaints()
}
