//go:build browser

package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestAPageSaysThatAHungDaemonLeavesItOutOfDate(t *testing.T) {
	v := visit(t)
	v.signIn()
	v.press("Secrets")
	v.see(".empty", "No secrets yet")
	// This page has nothing of its own to ask for.
	still := v.anotherTab("/?tenant=default_tenant#/nowhere")
	still.see(".problem", "no such page")

	v.must(v.process.Process.Signal(syscall.SIGSTOP))
	v.Cleanup(func() { _ = v.process.Process.Signal(syscall.SIGCONT) }) // or a failed test could not end it
	v.see("#trouble", "out of date")
	still.see("#trouble", "out of date")
	v.photograph("hung")
	v.must(v.process.Process.Signal(syscall.SIGCONT))
	v.send("PUT", "/secrets/after", `{"value": "the stall"}`)
	v.see("td", "after")
	v.miss("#trouble", "out of date")
	still.miss("#trouble", "out of date")
	v.wantComplaints()
}

// The page's clock is replaced, so this takes no time.
func TestAStallIsNotFollowedByALongRest(t *testing.T) {
	v := visit(t)
	v.see("h1", "Sign in")
	v.read(`import('/console/lib/live.js').then(({ repeat }) => {
		const [stop, rests, takes, later] = [new AbortController(), [], [10, 37000, 10, 500, 500, 9000, 9000], setTimeout];
		let now = 0;
		performance.now = () => now;
		window.setTimeout = (then, wait) => (then.name === 'wake' ? rests.push(wait) && later(then) : later(then, wait));
		repeat(stop.signal, async () => (takes.length > 0 ? (now += takes.shift()) : stop.abort()), 1000)
			.then(() => (document.querySelector('h1').textContent = 'rests ' + rests.join(' ')));
	}); ''`)
	v.see("h1", "rests 1000 1000 1000 1000 1000 2000 2000 10000")
}

func TestOnePartsSuccessDoesNotHideAnothersFailure(t *testing.T) {
	v := visit(t)
	p := v.newProxy()
	p.Start()
	v.open(p.URL)
	v.signIn()
	mend := p.spoil("GET /summary/deployments", failing)
	v.see("#trouble", "out of date. The request failed with status 500.")
	v.await("#trouble", "", `window.cleared = false;
		new MutationObserver(() => (cleared ||= !document.querySelector(selector).textContent))
			.observe(document.querySelector(selector), { childList: true });
		performance.clearResourceTimings(); return true`)
	v.await("two refreshes of another part", "/executions",
		"return performance.getEntriesByType('resource').filter((e) => e.name.includes(text)).length > 1")
	if v.read("String(cleared)") != "false" {
		t.Error("the banner went away while a part of the page was out of date")
	}
	mend()
	v.miss("#trouble", "out of date")
}

func TestALogWhoseEventsAreHeldBackIsOutOfDate(t *testing.T) {
	v := visit(t)
	p := v.newProxy()
	p.Start()
	install := v.deployBrittle("-i", "count=1").start("install", "{}")
	mend := p.spoil("GET /executions/"+install+"/stream", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	v.open(p.URL + "/?tenant=default_tenant#/executions/" + install)
	v.signIn()
	v.see("#trouble", "out of date. The events")
	v.see(".title .badge", "completed")
	mend()
	v.see(".log .row", "workflow execution succeeded")
	v.miss("#trouble", "out of date")
}

func TestARefusalThatOutlastsItsDialogStaysOnThePage(t *testing.T) {
	v := visit(t)
	v.send("PUT", "/secrets/taken", `{"value": "text"}`)
	v.signIn()
	v.press("Secrets")
	v.press("New secret")
	v.enter("key", "taken")
	v.enter("value", "another")
	v.holdReplies()
	v.press("Create")
	v.await("", "", "return held === 1")
	v.press("Close")
	v.await("dialog", "", "return !document.querySelector(selector)")
	v.read("release(); ''")
	v.see("#trouble", "New secret: ")
	v.send("PUT", "/secrets/later", `{"value": "text"}`)
	v.see("td", "later")
	v.see("#trouble", "New secret: ")
	v.press("Overview")
	v.miss("#trouble", "New secret")
}

func TestAFailureAtLoadIsShownAndRetried(t *testing.T) {
	v := visit(t)
	p := v.newProxy()
	p.Start()
	v.open(p.URL)
	v.signIn()
	for _, route := range []string{"GET /tenants", "GET /user"} {
		mend := p.spoil(route, failing)
		v.open(p.URL)
		v.see(".problem", "status 500")
		v.see("button", "Try again")
		mend()
		v.see("h1", "Overview")
	}
}

func TestTheManagerIsBlamedOnlyIfItDoesNotAnswer(t *testing.T) {
	v := visit(t)
	p := v.newProxy()
	p.Start()
	v.open(p.URL)
	v.signIn()

	wagon := filepath.Join(t.TempDir(), "plugin.wgn")
	v.must(os.WriteFile(wagon, []byte("as it was chosen"), 0o644))
	v.press("Plugins")
	v.press("Upload")
	v.choose("wagon", wagon)
	v.press("Upload")
	v.see(".problem", "")
	v.must(os.WriteFile(wagon, []byte("mended since then"), 0o644))
	v.must(os.Chtimes(wagon, time.Time{}, time.Now().Add(time.Hour)))
	v.press("Upload")
	v.see(".problem", "A file has changed or gone since you chose it")
	v.press("Close")

	p.spoil("PUT /secrets/key", cutOff)
	v.press("Secrets")
	v.press("New secret")
	v.enter("key", "key")
	v.enter("value", "text")
	v.press("Create")
	v.see(".problem", "The manager is there, but its reply did not arrive. The request may have been carried out.")
	p.spoil("GET /ok", cutOff)
	v.press("Create")
	v.see(".problem", "The manager does not answer.")
}
