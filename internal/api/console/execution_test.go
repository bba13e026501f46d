//go:build browser

package console_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func TestAnExecutionsPageTellsNoMoreThanIsTrue(t *testing.T) {
	v := visit(t)
	b := v.deployBrittle("-i", "count=10")
	b.tell("start.fails")
	install := b.start("install", "{}")
	v.signIn()
	v.open("#/executions/" + install)
	v.see(".title .badge", "failed")
	v.see(".holdups header", "10 failed")
	v.see(".holdups footer", "and 4 more")
	v.see(".log .message .bad", "the disk is full")
	v.miss("main", "[31m")
	v.photograph("failure")
	v.do(chromedp.EmulateViewport(phone, tall))
	v.await(".holdups td", "", `return [...document.querySelectorAll(selector)]
		.every((cell) => cell.textContent || !cell.checkVisibility())`)
	v.do(chromedp.EmulateViewport(wide, tall))

	time.Sleep(time.Second) // which is the pause
	b.relent("start.fails")
	v.press("Resume")
	v.confirm("Resume")
	v.see(".title .badge", "completed")
	v.see(".log .message .good", "start")
	v.see(".timeline header", "paused for")
	v.photograph("resumed")
	// Each bar leaves the pause free, and its time is that of its parts.
	const fits = `const ms = (text) => parseFloat(text) * (text.endsWith(' ms') ? 1 : 1000);
		const span = (e) => [parseFloat(e.style.left), parseFloat(e.style.left) + parseFloat(e.style.width)];
		const row = [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text));
		if (!row) return false;
		const [from, to] = span(row.querySelector('s')), bars = [...row.querySelectorAll('.track i')].map(span);
		const pause = ms(document.querySelector('.timeline header .grow').textContent.split('paused for ')[1]);
		const drawn = bars.reduce((sum, [a, b]) => sum + b - a, 0) * pause / (to - from);
		return bars.every(([a, b]) => b <= from + 0.02 || a >= to - 0.02) &&
			Math.abs(ms(row.querySelector('.end small').textContent) - drawn) < 100 + drawn / 10`
	v.await(".timeline .row:has(i.bad):has(i.good)", ".start", fits)
	v.tick(".timeline label", "By node")
	v.await(".timeline .row", "worker.start × 10", fits)

	// Neither a scale-out that was rolled back, nor an execution that another has followed, can be resumed.
	b.tell("start.fails")
	v.open("#/executions/" + b.start("scale", `{"scalable_entity_name": "worker", "size": 11}`))
	v.see(".title:has(.badge.bad) h1", "Scale")
	v.miss(".actions button", "Resume")
	v.open("#/executions/" + b.start("execute_operation", `{"operation": "start"}`))
	v.see(".actions button", "Resume")
	v.command("executions", "start", "check_status", "-d", "app")
	v.miss(".actions button", "Resume")
	v.see(".holdups h2", "What was left")
	v.wantComplaints()
}

func TestLongNamesLeaveRoomForTheInstanceAndTheOperation(t *testing.T) {
	v := visit(t)
	v.uploadAlone("long", "long.yaml")
	v.command("deployments", "create", "long", "-b", "long")
	v.command("executions", "start", "install", "-d", "long")
	v.signIn()
	v.open("#/deployments/long")
	v.press("Install")
	v.see(".title .badge", "completed")
	for _, width := range []int64{wide, phone} {
		v.do(chromedp.EmulateViewport(width, tall))
		for _, label := range []string{".timeline .row .label", ".log .subject"} {
			v.await(label, ".configure", find+`const box = found?.getBoundingClientRect();
				return found?.lastChild.getBoundingClientRect().right <= box?.right + 1 && box.right <= innerWidth`)
		}
		v.await(".axis small", "", `const ticks = [...document.querySelectorAll(selector)]
			.map((e) => e.getBoundingClientRect());
			return ticks.length > 0 && ticks.every((tick, i) => i === 0 || ticks[i - 1].right <= tick.left)`)
	}
	v.photograph("long-names")
	v.wantComplaints()
}
