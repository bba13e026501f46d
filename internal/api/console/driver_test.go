//go:build browser

package console_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/cfy-go/cfy-go/client"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of each page, light and dark")

// patience only ends a test that has failed.
const patience = time.Minute

// visitor is a browser on the console of a daemon of its own.
type visitor struct {
	*testing.T
	ctx        context.Context
	url, token string

	program, dir string
	daemon       *exec.Cmd

	mu         sync.Mutex // guards complaints
	complaints []string
}

func (v *visitor) must(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

func visit(t *testing.T) *visitor {
	v := &visitor{T: t}
	v.setUpDaemon()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, closeAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(func() { closeBrowser(); closeAllocator() })
	v.ctx = ctx
	v.must(chromedp.Do(ctx, chromedp.EmulateViewport(1360, 860)))
	messages := chromedp.Console(ctx)
	go func() {
		for message := range messages {
			if message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleWarning || message.IsException() {
				v.mu.Lock()
				v.complaints = append(v.complaints, fmt.Sprintf("%s (%s:%d)", message, message.URL, message.Line+1))
				v.mu.Unlock()
			}
		}
	}()
	v.do(chromedp.Navigate(v.url))
	return v
}

func (v *visitor) setUpDaemon() {
	v.program, v.dir = filepath.Join(v.TempDir(), "cfy-go"), v.TempDir()
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", v.program,
		"../../../cmd/cfy-go").CombinedOutput(); err != nil {
		v.Fatalf("%v: %s", err, out)
	}
	v.startDaemon()
	v.Cleanup(func() {
		if v.Failed() { // or its agents would live on
			_ = exec.Command(v.program, "--data-dir", v.dir, "uninstall", "shop").Run()
		}
		v.must(v.daemon.Process.Signal(syscall.SIGTERM))
		v.must(v.daemon.Wait())
	})
}

func (v *visitor) killDaemon() {
	v.must(v.daemon.Process.Kill())
	_ = v.daemon.Wait() // it tells of the kill
}

// startDaemon takes the address of the one before, if there was one.
func (v *visitor) startDaemon() {
	v.daemon = exec.Command(v.program, "serve", "--data-dir", v.dir, "--listen",
		cmp.Or(strings.TrimPrefix(v.url, "http://"), "127.0.0.1:0"))
	v.daemon.Stderr = v.Output()
	v.must(v.daemon.Start())
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(v.dir, name))
		return strings.TrimSpace(string(data))
	}
	for deadline := time.Now().Add(patience); v.url == "" || v.token == ""; time.Sleep(20 * time.Millisecond) {
		v.url, v.token = read("daemon.url"), read("admin.token")
		if time.Now().After(deadline) {
			v.Fatal("the daemon did not start")
		}
	}
}

// send is the administrator's request, past the browser.
func (v *visitor) send(method, route, body string) {
	v.Helper()
	request, err := http.NewRequest(method, v.url+client.BasePath+route, strings.NewReader(body))
	v.must(err)
	request.Header.Set("Authentication-Token", v.token)
	reply, err := http.DefaultClient.Do(request)
	v.must(err)
	v.must(reply.Body.Close())
	if reply.StatusCode >= http.StatusBadRequest {
		v.Fatalf("%s %s: %s", method, route, reply.Status)
	}
}

func (v *visitor) do(actions ...chromedp.Action[chromedp.Void]) {
	v.Helper()
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	v.must(chromedp.Do(ctx, actions...))
}

// await waits until the body of a function of selector and text returns true.
func (v *visitor) await(selector, text, body string) {
	v.Helper()
	arguments, err := json.Marshal([]string{selector, text})
	v.must(err)
	script := fmt.Sprintf("((selector, text) => { %s })(...%s)", body, arguments)
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		done, err := chromedp.Run(v.ctx, chromedp.Evaluate[bool](script))
		if done {
			return
		}
		if time.Now().After(deadline) {
			page, _ := chromedp.Run(v.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			v.Fatalf("waited in vain for %s with %q (%v)\nconsole: %q\npage: %s", selector, text, err, v.takeComplaints(), page)
		}
	}
}

const find = `const scope = document.querySelector('dialog') ?? document;
	const found = [...scope.querySelectorAll(selector)].find((e) => e.textContent.includes(text));`

func (v *visitor) see(selector, text string) {
	v.Helper()
	v.await(selector, text, find+"return Boolean(found)")
}

func (v *visitor) focus(selector, text string) {
	v.Helper()
	v.await(selector, text, find+"found?.focus(); return document.activeElement === found")
}

func (v *visitor) keys(keys string) {
	v.Helper()
	v.do(chromedp.KeyEvent(keys))
}

// press works a button or a link by the keyboard, as the tests do nearly everything.
// A link must have just that text, and a button have it somewhere.
func (v *visitor) press(text string) {
	v.Helper()
	v.await("button, a", text, `const within = document.querySelector('dialog') ?? document;
		const found = [...within.querySelectorAll(selector)]
		.find((e) => e.href ? e.textContent === text : e.textContent.includes(text));
		found?.focus(); return document.activeElement === found`)
	v.keys("\r")
}

// click holds the mouse down across a refresh of the page, as a hand may.
func (v *visitor) click(selector, text string) {
	v.Helper()
	v.await(selector, text, find+"const box = found?.getBoundingClientRect(); window.spot = box && [box.x + 4, "+
		"box.y + 4]; return Boolean(box)")
	spot, err := chromedp.Run(v.ctx, chromedp.Evaluate[[2]float64]("spot"))
	v.must(err)
	left := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1)}
	v.do(chromedp.MouseEvent("mousePressed", spot[0], spot[1], left...), chromedp.Sleep(1200*time.Millisecond),
		chromedp.MouseEvent("mouseReleased", spot[0], spot[1], left...))
}

// confirm submits a dialog, and waits for it to close.
func (v *visitor) confirm(verb string) {
	v.Helper()
	v.focus("dialog [type=submit]", verb)
	v.keys("\r")
	v.await("dialog", "", "return !document.querySelector(selector)")
}

func (v *visitor) enter(field, text string) {
	v.Helper()
	v.await("[name="+field+"]", "", find+"found?.focus(); found?.select?.(); return document.activeElement === found")
	v.keys(text)
}

func (v *visitor) pick(field, file string) {
	v.Helper()
	whole, err := filepath.Abs(file)
	v.must(err)
	v.do(chromedp.SetUploadFiles("dialog [name="+field+"]", []string{whole}))
	v.await("dialog [name=id]", "", "return document.querySelector(selector).value !== ''")
}

func (v *visitor) signIn() {
	v.Helper()
	v.enter("secret", v.token+"\r")
	v.see("h1", "Deployments")
}

func (v *visitor) takeComplaints() (taken []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	taken, v.complaints = v.complaints, nil
	return taken
}

// wantComplaints takes a part of each error or warning that the browser's console should have.
func (v *visitor) wantComplaints(parts ...string) {
	v.Helper()
	got := v.takeComplaints()
	matching := len(got) == len(parts)
	for i := 0; matching && i < len(got); i++ {
		matching = strings.Contains(got[i], parts[i])
	}
	if !matching {
		v.Errorf("the browser's console has %q, want %q", got, parts)
	}
}

func (v *visitor) photograph(name string) {
	v.Helper()
	if *screenshots == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(v.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		v.must(err)
		picture, err := chromedp.Run(v.ctx, chromedp.CaptureScreenshot())
		v.must(err)
		v.must(os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o644))
	}
}
