//go:build browser

package console_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of each page: light, dark and on a phone")

// patience only ends a test that has failed.
const patience = time.Minute

const wide, tall, phone = 1360, 860, 390

// The tests share one build of the program, and one browser.
var (
	program string
	browser context.Context
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "console")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "cfy-go")
	out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "../../../cmd/cfy-go").CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Even with no window, Chromium would start a renderer for each test's address bar.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	allocator, closeAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	defer closeAllocator()
	var closeBrowser context.CancelFunc
	browser, closeBrowser = chromedp.NewContext(allocator)
	defer closeBrowser()
	if err := chromedp.Do(browser); err != nil {
		panic(err)
	}
	m.Run()
}

// visitor is a tab on the console of a daemon of its own.
type visitor struct {
	*testing.T
	*daemon
	ctx context.Context

	mu         sync.Mutex // guards complaints
	complaints []string
}

func (v *visitor) must(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

// visit runs a test beside the others, with cookies and storage of its own. The flags are the daemon's.
func visit(t *testing.T, flags ...string) *visitor {
	t.Parallel()
	v := &visitor{T: t, daemon: &daemon{dir: t.TempDir(), flags: flags}}
	v.setUpDaemon()
	v.openTab(browser, chromedp.WithNewBrowserContext())
	v.open("/?tenant=default_tenant")
	return v
}

// anotherTab shares the visitor's cookies and storage.
func (v *visitor) anotherTab(address string) *visitor {
	v.Helper()
	other := &visitor{T: v.T, daemon: v.daemon}
	other.openTab(v.ctx)
	other.open(address)
	return other
}

func (v *visitor) openTab(parent context.Context, options ...chromedp.ContextOption) {
	ctx, closeTab := chromedp.NewContext(parent, options...)
	v.Cleanup(closeTab)
	v.ctx = ctx
	v.must(chromedp.Do(ctx, chromedp.EmulateViewport(wide, tall)))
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
}

// open takes a whole address, or one that is relative to the page, such as "#/blueprints", or to the daemon.
func (v *visitor) open(address string) {
	v.Helper()
	switch address[0] {
	case '#':
		v.await("", address, "location.hash = text; return true")
	case '/':
		v.do(chromedp.Navigate(v.url + address))
	default:
		v.do(chromedp.Navigate(address))
	}
}

// read gives the text that an expression has in the page.
func (v *visitor) read(expression string) string {
	v.Helper()
	text, err := chromedp.Run(v.ctx, chromedp.Evaluate[string](expression))
	v.must(err)
	return text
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

// miss waits until nothing matches. See first what shows that the page has been drawn.
func (v *visitor) miss(selector, text string) {
	v.Helper()
	v.await(selector, text, find+"return !found")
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
		.find((e) => e.checkVisibility() && (e.href ? e.textContent === text : e.textContent.includes(text)));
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

// pick chooses a blueprint to upload.
func (v *visitor) pick(field, file string) {
	v.Helper()
	v.choose(field, file)
	v.await("dialog [name=id]", "", "return document.querySelector(selector).value !== ''")
}

func (v *visitor) signIn() {
	v.Helper()
	v.enter("secret", v.token+"\r")
	v.see(".bar ~ main h1", "")
}

func (v *visitor) signInAs(user string) {
	v.Helper()
	v.enter("username", user)
	v.enter("secret", password+"\r")
	v.see(".bar ~ main h1", "")
}

func (v *visitor) switchTenant(name string) {
	v.Helper()
	v.focus("button.tenant", "")
	v.keys("\r")
	v.focus("#tenants a", name)
	v.keys("\r")
	v.await("main h1", "?tenant="+name, "return location.search === text && Boolean(document.querySelector(selector))")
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
	for _, look := range []struct {
		name, scheme string
		width        int64
	}{{"phone", "light", phone}, {"dark", "dark", wide}, {"light", "light", wide}} {
		_, err := chromedp.Call(v.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}},
		})
		v.must(err)
		v.do(chromedp.EmulateViewport(look.width, tall))
		picture, err := chromedp.Run(v.ctx, chromedp.CaptureScreenshot())
		v.must(err)
		v.must(os.WriteFile(filepath.Join(*screenshots, name+"-"+look.name+".png"), picture, 0o644))
	}
}
