//go:build browser

package console_test

import (
	"os"
	"strings"
	"testing"
)

func TestAFormReadsValuesAsTheCommandLineDoes(t *testing.T) {
	v := visit(t)
	v.command("secrets", "create", "first", "-s", "abracadabra")
	v.command("secrets", "create", "second", "-s", "sesame")
	v.uploadAlone("fields", "fields.yaml")
	v.signIn()
	v.open("#/blueprints/fields")
	v.press("Deploy")
	v.see(".rule", "An empty field takes its default")
	v.see(".field:has([name=count])", "from 0 to 99")
	v.see("[name=pin].masked[placeholder='a hidden default']", "")
	wrong := []string{"true", "1e999", "null"}
	for _, text := range wrong {
		v.set("ratio", text)
		v.see(".outcome:empty", "")
		v.tick("[type=submit]", "Deploy")
		v.see(".problem", `"ratio" must be of type float`)
	}
	for name, text := range map[string]string{
		"ratio": ".5", "count": "0042", "word": `{"get_secret": "second"}`, "loose": "[prod] web", "other": "5",
		"pin": "4321", "banner": "Hello",
	} {
		v.set(name, text)
	}
	v.tick("[name=other-json]", "")
	v.photograph("form")
	v.confirm("Deploy")
	v.finish("Install")
	v.wantInputs("fields", map[string]string{"ratio": "0.5", "count": "42", "loose": `"[prod] web"`, "other": "5"})
	v.press("Details")
	v.see(".published dd", "sesame")
	v.see(".published dd", "The word that opens the door.")

	// An update sends only what was changed. An emptied field takes its default, as it does in Deploy.
	v.ask("Update")
	v.await("[name=users]", "", find+`return found && JSON.parse(found.value).join() === 'admin'`)
	v.see(".field:has([name=password][hidden])", "A hidden value")
	v.set("users", "[admin, ann]")
	v.set("other", "6")
	v.set("banner", "")
	v.photograph("update")
	v.run("Update")
	v.finish("Update")
	v.wantInputs("fields", map[string]string{
		"users": `["admin","ann"]`, "other": "6", "banner": `"Welcome"`, "count": "42",
	})
	v.press("Details")
	v.see(".published dd", "4321")

	v.ask("Update")
	v.tick(".field:has([name=pin]) .kept button", "Replace")
	v.set("banner", `""`)
	v.tick("[name=banner-json]", "")
	v.run("Update")
	v.finish("Update")
	v.wantInputs("fields", map[string]string{"banner": `""`})
	v.press("Details")
	v.see(".published dd", "1234")

	v.command("executions", "start", "uninstall", "-d", "fields")
	v.see(".notice", "Nothing is installed")
	v.see(".published dd", "The word that opens the door.")
	v.miss(".published dd", "sesame")
	v.wantComplaints("400", "400", "400")
}

func TestAValueWithASecretLeftOutIsNeverSentBack(t *testing.T) {
	v := visit(t)
	v.command("secrets", "create", "first", "-s", "abracadabra")
	// A password that has once been in the open is hidden wherever it stands.
	text, err := os.ReadFile("testdata/fields.yaml")
	v.must(err)
	open := strings.ReplaceAll(string(text), "hidden: true, ", "")
	v.command("install", v.write(t.TempDir(), "blueprint.yaml", open), "-d", "app")
	v.uploadAlone("fields", "fields.yaml")
	v.command("deployments", "update", "app", "-b", "fields")
	v.signIn()
	v.open("#/deployments/app")
	v.ask("Update")
	v.see(".field:has([name=users][hidden]) .kept", "<redacted>")
	v.tick(".field:has([name=users]) .kept button", "Replace")
	v.await("[name=users]", "", find+"return !found.hidden && found.value === ''")
	v.set("users", `["<redacted>", ann]`)
	v.press("Preview")
	v.see(".problem", "only how a secret in it is shown")
	v.wantComplaints("400")
}

func TestATemplatesFormAndEnvironments(t *testing.T) {
	v := visit(t)
	v.command("blueprints", "upload", "-b", "tuned", "testdata/tuned")
	v.signIn()
	v.open("#/blueprints/tuned")
	v.press("Deploy")
	v.await("dialog legend", "", `return [...document.querySelectorAll(selector)].map((e) => e.textContent).join()
		=== 'Size,Placement,Others'`)
	v.see("fieldset:has([name=workers][required]):has(select[name=flavor])", "How much it can take.")
	v.see(".field:has([name=workers])", "from 1 to 9")
	v.see(".field:has([name=owner])", "length at most 8: It is a login.")
	v.miss("small", "null")
	v.set("flavor", "large")
	v.tick("[name=zones][value=south]", "")
	v.tick("[name=zones][value=east]", "")
	v.set("tags", "a,b")
	v.tick("summary", "Environment files")
	v.choose("environment-file", "testdata/tuned/env.yaml")
	v.see("[name=workers]:not([required])", "")
	v.see(".rule", "the environment's value")
	v.photograph("template-form")
	v.confirm("Deploy")
	v.finish("Install")
	v.wantInputs("tuned", map[string]string{
		"flavor": `"large"`, "zones": `["south","east"]`, "tags": `["a","b"]`, "workers": "2", "owner": `"bob"`,
	})

	v.ask("Update")
	v.tick("summary", "Environment files: env.yaml")
	v.choose("environment-file", "testdata/tuned/env.yaml", "testdata/tuned/large.yaml")
	v.tick(".environments [value='env.yaml']", "")
	v.tick(".environments [value='large.yaml']", "")
	v.press("Preview")
	v.see(".diff ins", "7")
	v.confirm("Update")
	v.finish("Update")
	v.wantInputs("tuned", map[string]string{"workers": "7", "owner": `"bob"`})

	v.ask("Update")
	v.tick("summary", "env.yaml, large.yaml")
	v.tick("label", "Use none of these")
	v.set("workers", "3")
	v.run("Update")
	v.finish("Update")
	v.wantInputs("tuned", map[string]string{"workers": "3", "owner": `"ann"`})
	v.wantComplaints()
}
