//go:build browser

package console_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestARunIsBoundToItsPreview(t *testing.T) {
	v := visit(t)
	b := v.deployBrittle("-i", "count=5")
	v.command("executions", "start", "install", "-d", "app")
	v.signIn()
	v.open("#/deployments/app")

	// A double click opens one dialog, which names the tenant. A heal that would reinstall says so.
	v.press("front")
	v.await(".detail button", "", find+"found?.click(); found?.click(); return Boolean(found)")
	v.see("header", "in tenant default_tenant")
	v.see(".change", "it has no check_status")
	v.see(".change", "is deleted")
	v.see("button.danger", "Heal")
	v.await("dialog", "", "return document.querySelectorAll(selector).length === 1")
	v.photograph("heal")
	v.keys(kb.Escape)

	// Nothing runs with no preview, and one that an edit has overtaken is never shown.
	v.press("Scale")
	v.set("entity", "worker")
	v.enter("size", "6")
	v.see("button:disabled", "Scale")
	v.holdReplies()
	v.press("Preview")
	v.await("", "", "return held === 1")
	v.enter("size", "3")
	v.await("", "", "release(); return window.delivered")
	v.see(".outcome:empty", "")
	v.see("button:disabled", "Scale")

	// Someone else's change voids the preview, and the scale is to the count that was typed.
	v.press("Preview")
	v.see(".preview", "2 to remove")
	v.command("executions", "start", "scale", "-d", "app", "-p", "scalable_entity_name=worker", "-p", "delta=-1")
	v.tick("[type=submit]", "Scale")
	v.see(".problem", "Something has changed since the preview")
	v.press("Preview")
	v.see(".preview", "1 to remove")

	// After a lost reply it is previewed again, which finds it done.
	v.await("", "", `const real = fetch;
		window.fetch = async (address, request) => {
			const reply = await real(address, request);
			if (request?.method !== 'POST') return reply;
			window.fetch = real;
			throw new TypeError('Failed to fetch');
		};
		return true`)
	v.tick("[type=submit]", "Scale")
	v.see(".problem", "")
	v.see("button:disabled", "Scale")
	v.await(".census small[title='3 started']", "", "return Boolean(document.querySelector(selector))")
	v.press("Preview")
	v.see(".preview", "No instance is added, removed or replaced.")
	v.confirm("Scale")
	v.finish("Scale")
	if workers := b.workers(); len(workers) != 3 {
		t.Errorf("the workers are %q", workers)
	}
	if listed := v.command("executions", "list", "-d", "app"); strings.Contains(listed, "dry run") {
		t.Errorf("previews have left executions:\n%s", listed)
	}

	// An update leaves alone a blueprint that the user has not changed, whoever else has.
	v.uploadAlone("newer", "brittle.yaml")
	v.ask("Update")
	v.enter("motto", "mine")
	v.press("Preview")
	v.see(".diff ins", "mine")
	v.command("deployments", "update", "app", "-b", "newer")
	v.tick("[type=submit]", "Update")
	v.see(".problem", "Something has changed since the preview")
	v.press("Preview")
	v.see(".notice", "someone has changed the blueprint from brittle to newer")
	v.confirm("Update")
	v.finish("Update")
	v.see(".facts", "Blueprint newer")

	// What was typed outlasts a change of the blueprint.
	v.ask("Update")
	v.enter("motto", "typed")
	v.await("[name=motto]", "", find+"found.dataset.old = ''; return true")
	v.set("blueprint", "brittle")
	v.await("[name=motto]:not([data-old])", "", find+"return found?.value === 'typed'")
	v.press("Preview")
	v.see(".diff ins", "brittle")
	v.see(".diff ins", "typed")
	v.wantComplaints("409", "409")
}
