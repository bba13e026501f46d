//go:build browser

package console_test

import "testing"

func TestWhatIsWrongComesFirst(t *testing.T) {
	v := visit(t)
	b := v.deployBrittle()
	last := b.workers()[2]
	v.signIn()
	v.open("#/deployments/app")
	v.see(".title .badge", "not installed")
	v.see(".actions button", "Delete")

	b.tell("start.waits." + last)
	install := b.start("install", "{}")
	v.see(".card.warn", "1 retrying, 2 started")
	v.see(".card.warn[aria-pressed=true] .reason", "the volume is not attached yet")

	v.send("POST", "/executions/"+install, `{"action": "cancel"}`)
	v.see(".title .badge", "partly installed")
	v.see(".card.warn", "1 interrupted")
	v.see(".actions button", "Uninstall")
	v.miss(".actions button", "Delete")

	b.tell("start.fails." + last)
	v.press("Resume")
	v.confirm("Resume")
	v.see(".title:has(.badge.bad) h1", "Install")
	v.open("#/deployments/app")
	v.see(".card.bad[aria-pressed=true]", "1 failed, 2 started")
	v.see(".detail h3", last)
	v.see(".detail .problem", "start: the disk is full")
	v.see(".trouble", last+".start")
	v.photograph("failed")
	v.press("front")
	v.see(".inspector h2", "front")
	v.tick(".trouble", last)
	v.see(".detail h3", last)

	// What is broken stays so in the badge, whatever succeeds afterwards.
	b.relent("start.fails." + last)
	b.relent("start.waits." + last)
	v.command("executions", "start", "install", "-d", "app")
	v.see(".title .badge.good", "installed")
	v.miss(".troubles", "")
	b.tell("check_status.fails." + last)
	b.start("check_status", "{}")
	v.see(".title .badge.bad", "broken")
	v.command("executions", "start", "execute_operation", "-d", "app", "-p", "operation=start")
	v.see(".facts", "Execute operation completed")
	v.see(".title .badge.bad", "broken")
	v.see(".card.bad", "1 broken")
	v.press("Deployments")
	v.see("td .badge.bad", "broken")
	v.wantComplaints()
}

func TestASilentAgentIsSeen(t *testing.T) {
	v := visit(t)
	v.command("install", "testdata/shop", "-i", "servers=1", "-i", "gate="+t.TempDir())
	v.signIn()
	v.open("#/deployments/shop/agents")
	v.see(".plot:has(polyline + polyline) b", "")
	// The daemon would take most of a minute to call an agent nonresponsive, so its replies are made to say so.
	v.await("", "", `const real = (window.realFetch = fetch);
		window.fetch = async (address, request) => {
			const reply = await real(address, request);
			if (!address.includes('/agents?')) return reply;
			return new Response((await reply.text()).replaceAll('"started"', '"nonresponsive"'), reply);
		};
		return true`)
	v.see(".title .badge.bad", "2 agents silent")
	v.see(".silence", "is silent. Its agent has not answered since")
	v.see(".plot:has(.stale) .badge", "silent")
	v.miss(".plot b", "")
	v.photograph("silent-plots")
	v.press("Topology")
	v.see(".card.bad[aria-pressed=true]", "1 silent")
	v.see(".detail .problem", "has not answered")
	v.photograph("silent")
	v.await("", "", "window.fetch = realFetch; return true")
	v.miss(".troubles", "")
	v.wantComplaints()
	v.command("uninstall", "shop")
}
