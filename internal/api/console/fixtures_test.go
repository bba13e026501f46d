//go:build browser

package console_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"

	"github.com/chromedp/chromedp"
)

// brittle is the folder whose files steer a deployment of brittle.yaml.
type brittle struct {
	*visitor
	folder string
}

// deployBrittle makes the deployment "app", and installs nothing.
func (v *visitor) deployBrittle(inputs ...string) brittle {
	v.Helper()
	b := brittle{v, v.TempDir()}
	v.uploadAlone("brittle", "brittle.yaml")
	v.command(append([]string{"deployments", "create", "app", "-b", "brittle", "-i", "state=" + b.folder}, inputs...)...)
	return b
}

// uploadAlone leaves out the other files of testdata.
func (v *visitor) uploadAlone(id, file string) {
	v.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", file))
	v.must(err)
	v.command("blueprints", "upload", "-b", id, v.write(v.TempDir(), file, string(text)))
}

func (v *visitor) write(folder, name, text string) (path string) {
	v.Helper()
	path = filepath.Join(folder, name)
	v.must(os.WriteFile(path, []byte(text), 0o644))
	return path
}

func (b brittle) tell(what string) { b.write(b.folder, what, "") }

func (b brittle) relent(what string) { b.must(os.Remove(filepath.Join(b.folder, what))) }

func (b brittle) workers() []string {
	return regexp.MustCompile(`worker_\w{6}`).FindAllString(b.command("node-instances", "list", "-d", "app"), -1)
}

// start does not wait, and returns the execution's id.
func (b brittle) start(workflow, parameters string) string {
	b.Helper()
	var started struct{ ID string }
	request := `{"deployment_id": "app", "workflow_id": "` + workflow + `", "parameters": ` + parameters + `}`
	b.must(json.Unmarshal([]byte(b.send("POST", "/executions", request)), &started))
	return started.ID
}

// wantInputs takes each one's value as JSON.
func (v *visitor) wantInputs(deployment string, want map[string]string) {
	v.Helper()
	var got struct{ Inputs map[string]json.RawMessage }
	v.must(json.Unmarshal([]byte(v.send("GET", "/deployments/"+deployment, "")), &got))
	for name, value := range want {
		if string(got.Inputs[name]) != value {
			v.Errorf("the input %s is %s, want %s", name, got.Inputs[name], value)
		}
	}
}

// set gives a control a value, as typing or choosing it would.
func (v *visitor) set(name, value string) {
	v.Helper()
	v.await("dialog [name="+name+"]", value, `const control = document.querySelector(selector);
		if (!control) return false;
		control.value = text;
		for (const kind of ['input', 'change']) control.dispatchEvent(new Event(kind, { bubbles: true }));
		return control.value === text`)
}

// tick clicks, in the dialog or else the page, the first that matches and has the text.
func (v *visitor) tick(selector, text string) {
	v.Helper()
	v.await(selector, text, find+"found?.click(); return Boolean(found)")
}

func (v *visitor) choose(field string, files ...string) {
	v.Helper()
	for i, file := range files {
		whole, err := filepath.Abs(file)
		v.must(err)
		files[i] = whole
	}
	v.see("[name="+field+"]", "")
	v.do(chromedp.SetUploadFiles("dialog [name="+field+"]", files))
}

// ask opens a dialog by a button of the page's heading, which a link there may be named like.
func (v *visitor) ask(verb string) {
	v.Helper()
	v.focus(".actions button", verb)
	v.keys("\r")
}

// run previews what a dialog would do, and has it done.
func (v *visitor) run(verb string) {
	v.Helper()
	v.press("Preview")
	v.confirm(verb)
}

// holdReplies keeps back the replies to requests that are no reads, until the page's release is called.
func (v *visitor) holdReplies() {
	v.Helper()
	v.await("", "", `const real = fetch, gate = Promise.withResolvers();
		window.held = 0;
		window.release = () => { window.fetch = real; gate.resolve(); };
		window.fetch = async (address, request) => {
			const reply = await real(address, request);
			if ((request?.method ?? 'GET') === 'GET') return reply;
			const text = await reply.text();
			window.held++;
			await gate.promise;
			setTimeout(() => (window.delivered = true));
			return { ok: reply.ok, status: reply.status, headers: reply.headers, text: async () => text };
		};
		return true`)
}
