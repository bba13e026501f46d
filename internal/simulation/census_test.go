package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// sharedName is that of our resources and of another user's.
const sharedName = "shop"

// collections are where another user of the project keeps something, and may delete ours.
var collections = []struct{ path, one, more string }{
	{"/compute/v2.1/servers", "server", `, "flavorRef": "1", "networks": []`},
	{"/volume/v3/volumes", "volume", `, "size": 1`},
	{"/network/v2.0/networks", "network", ""},
	{"/network/v2.0/subnets", "subnet", `, "network_id": "$network", "cidr": "10.9.0.0/24"`},
	{"/network/v2.0/ports", "port", `, "network_id": "$network"`},
	{"/network/v2.0/routers", "router", ""},
	{"/network/v2.0/security-groups", "security_group", ""},
	{"/network/v2.0/floatingips", "floatingip", `, "floating_network_id": "$external"`},
	{"/compute/v2.1/os-server-groups", "server_group", ""},
}

type foreigner struct {
	collection string
	was        map[string]any
}

func (w *world) addForeigners() {
	for _, c := range collections {
		networks := w.cloud.List("networks")
		more := strings.NewReplacer("$external", networks[0]["id"].(string),
			"$network", networks[len(networks)-1]["id"].(string)).
			Replace(c.more)
		body := fmt.Sprintf(`{%q: {"name": %q%s}}`, c.one, sharedName, more)
		if status := w.cloud.Call(http.MethodPost, c.path, body); status != http.StatusOK {
			w.t.Fatalf("a foreign %s: status %d", c.one, status)
		}
	}
	for _, c := range collections {
		for _, resource := range w.cloud.List(c.one + "s") {
			w.foreign = append(w.foreign, foreigner{c.one + "s", resource})
		}
	}
	w.cloud.Forgive()
	if w.setting.agents == nil {
		time.Sleep(time.Minute) // so that no listing lags behind them
	}
}

func (w *world) isForeign(id any) bool {
	return slices.ContainsFunc(w.foreign, func(f foreigner) bool { return f.was["id"] == id })
}

// deleteBehindItsBack asks for the nth of our resources to be deleted. The cloud may refuse.
func (w *world) deleteBehindItsBack(nth int) {
	var paths []string
	for _, c := range collections {
		for _, resource := range w.cloud.List(c.one + "s") {
			if !w.isForeign(resource["id"]) && markOf(resource) != "" {
				paths = append(paths, fmt.Sprintf("%s/%s", c.path, resource["id"]))
			}
		}
	}
	if len(paths) > 0 {
		path := paths[nth%len(paths)]
		w.note("another user deletes %s: %d", path, w.cloud.Call(http.MethodDelete, path, ""))
	}
}

var markPattern = regexp.MustCompile(`cfy-[a-z0-9]{10}-[0-9a-f]{24}[^\]"]*`)

func markOf(resource map[string]any) string {
	own, _ := json.Marshal([]any{resource["name"], resource["description"], resource["metadata"]})
	return string(markPattern.Find(own))
}

// census counts what there is of each kind, beyond what was there first.
func (w *world) census() map[string]int {
	counts := map[string]int{}
	for _, leak := range w.cloud.Leaks() {
		collection, _, _ := strings.Cut(leak, ":")
		counts[collection]++
	}
	if objects := len(w.cluster.Paths()); objects > 0 {
		counts["Kubernetes objects"] = objects
	}
	if w.setting.agents != nil {
		counts["agents"], counts["scripts run"] = len(w.setting.agents.installed()), w.setting.agents.scriptsRun()
	}
	return counts
}

func (w *world) checkNoDuplicates() {
	for _, c := range collections {
		seen := map[string]bool{}
		for _, resource := range w.cloud.List(c.one + "s") {
			mark := markOf(resource)
			if mark != "" && seen[mark] {
				w.violate("twin: two %ss carry %s", c.one, mark)
			}
			seen[mark] = true
		}
	}
}

func (w *world) checkNoOrphans() {
	orphans, _, err := w.revive().manager.Orphans.List(w.life.ctx, admin)
	w.must(err)
	for _, orphan := range orphans {
		w.violate("orphan: %s %s", orphan.Kind, orphan.ID)
	}
}

// checkAsItBegan first lets whatever is still on its way arrive.
func (w *world) checkAsItBegan() {
	w.background.Wait()
	w.cloud.Finish()
	for _, leak := range slices.Concat(w.cloud.Leaks(), w.cluster.Paths()) {
		w.violate("leak: %s", leak)
	}
	for _, f := range w.foreign {
		unchanged := func(is map[string]any) bool { return reflect.DeepEqual(is, f.was) }
		if !slices.ContainsFunc(w.cloud.List(f.collection), unchanged) {
			w.violate("foreign: %s %s was changed or deleted", f.collection, f.was["id"])
		}
	}
}
