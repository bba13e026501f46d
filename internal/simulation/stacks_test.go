package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// tier is a few resources of a template.
type tier struct {
	Kind    string
	Edition int
	// Slot picks among the addresses, for which tiers compete from one revision to the next.
	Slot int
}

// tierKinds hold the resources of each kind, with @ for the tier's name, % for
// its edition and ADDRESS for its fixed address. The one named @ comes last.
var tierKinds = map[string]string{
	"port": `
  @: {type: OS::Neutron::Port, properties: {network: {get_resource: net}, fixed_ips: [{subnet: {get_resource: subnet}, ip_address: ADDRESS}], mac_address: "fa:16:3e:%:00:0NUMBER"}}`,
	"server on a port": `
  @_port: {type: OS::Neutron::Port, properties: {network: {get_resource: net}, fixed_ips: [{subnet: {get_resource: subnet}, ip_address: ADDRESS}]}}
  @_address: {type: OS::Neutron::FloatingIP, depends_on: inside, properties: {floating_network: external, port_id: {get_resource: @_port}}}
  @: {type: OS::Nova::Server, depends_on: @_address, properties: {SERVER, user_data: "edition %", networks: [{port: {get_resource: @_port}}]}}`,
	"server with a volume": `
  @_server: {type: OS::Nova::Server, properties: {SERVER, user_data: "edition %", networks: [{subnet: {get_resource: subnet}, fixed_ip: ADDRESS}]}}
  @_volume: {type: OS::Cinder::Volume, properties: {size: 1, description: "edition %"}}
  @: {type: OS::Cinder::VolumeAttachment, properties: {volume_id: {get_resource: @_volume}, instance_uuid: {get_resource: @_server}}}`,
	"reader": `
  @_source: {type: OS::Heat::TestResource, properties: {value: "%"}}
  @: {type: OS::Nova::Server, properties: {SERVER, user_data: {get_attr: [@_source, output]}, networks: [{network: private}]}}`,
	"network": `
  @_network: {type: OS::Neutron::Net}
  @_subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: @_network}, cidr: 10.%.0.0/24}}
  @: {type: OS::Nova::Server, properties: {SERVER, networks: [{subnet: {get_resource: @_subnet}}]}}`,
	"group": `
  @: {type: OS::Heat::ResourceGroup, update_policy: {rolling_update: {max_batch_size: 1}}, properties: {count: COUNT, resource_def: {type: OS::Nova::Server, properties: {SERVER, user_data: "edition %", networks: [{network: private}]}}}}`,
}

const maxTiers = 4

var tiers = rapid.Custom(func(t *rapid.T) (drawn []tier) {
	slots := rapid.Permutation([]int{0, 1, 2, 3}).Draw(t, "slots")
	kinds := slices.Sorted(maps.Keys(tierKinds))
	for i := range rapid.IntRange(1, maxTiers).Draw(t, "tiers") {
		drawn = append(drawn,
			tier{rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.IntRange(10, 12).Draw(t, "edition"), slots[i]})
	}
	return drawn
})

// templateOf ends in a gate, which fails if doomed. Its output has the id of all that holds data.
func templateOf(tiers []tier, doomed bool) archive.Files {
	var resources string
	var last, ids []string
	for i, t := range tiers {
		text := strings.NewReplacer(
			"@", nameOf(i), "%", fmt.Sprint(t.Edition), "NUMBER", fmt.Sprint(i), "COUNT", fmt.Sprint(1+t.Slot%2),
			"ADDRESS", fmt.Sprint("10.1.0.1", t.Slot), "SERVER", "image: cirros, flavor: m1.tiny, user_data_format: RAW",
		).Replace(tierKinds[t.Kind])
		for line := range strings.Lines(strings.TrimSpace(text)) {
			if name, _, _ := strings.Cut(strings.TrimSpace(line), ":"); t.Kind == "group" {
				ids = append(ids, "{get_attr: ["+name+", refs]}")
			} else {
				ids = append(ids, "{get_resource: "+name+"}")
			}
		}
		resources, last = resources+text, append(last, nameOf(i))
	}
	return archive.Files{"blueprint.yaml": fmt.Appendf(nil, `
heat_template_version: 2018-08-31
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.1.0.0/24}}
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: external}}}
  inside: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}}
  gate: {type: OS::Heat::TestResource, depends_on: [%s], properties: {fail: %t}}%s
outputs:
  ids: {value: [%s]}
`, strings.Join(last, ", "), doomed, resources, strings.Join(ids, ", "))}
}

// history is a random template, and the updates that befall it.
type history struct {
	Workers   int
	Tiers     []tier
	Revisions []revision
	// Abandoned uninstalls it as the last revision has left it.
	Abandoned bool
}

type revision struct {
	Tiers   []tier
	Doomed  bool
	Strikes []strike
	// RollsBack says what the operator does if it fails, and Setbacks what befalls that.
	RollsBack bool
	Setbacks  []strike
}

var histories = rapid.Custom(func(t *rapid.T) history {
	h := history{
		Workers: rapid.SampledFrom([]int{1, 2, 128}).Draw(t, "workers"), Tiers: tiers.Draw(t, "tiers"),
		Abandoned: rapid.Bool().Draw(t, "abandoned"),
	}
	// What others delete, no rollback brings back.
	harmless := rapid.SliceOfN(
		strikes.Filter(func(s strike) bool { return s.Kind != othersDelete && s.Kind != forceCancel }), 0, 4)
	current := h.Tiers
	for range rapid.IntRange(1, 3).Draw(t, "revisions") {
		next := tiers.Draw(t, "tiers")
		for i := range min(len(next), len(current)) {
			if rapid.IntRange(0, 3).Draw(t, "changes kind") < 3 {
				next[i].Kind = current[i].Kind
			}
		}
		h.Revisions, current = append(h.Revisions, revision{
			Tiers: next, Doomed: rapid.Bool().Draw(t, "doomed"), Strikes: harmless.Draw(t, "strikes"),
			RollsBack: rapid.Bool().Draw(t, "rolls back"), Setbacks: harmless.Draw(t, "setbacks"),
		}), next
	}
	return h
})

// attempt carries out an order among faults, and lets them pass.
func (w *world) attempt(name string, o order, strikes []strike) manager.Execution {
	w.note("== %s", name)
	w.setFate(strikeInTurn(strikes))
	execution, err := w.carryOut(o)
	w.note("%s %s %v", execution.Status, execution.Error, err)
	w.calmDown()
	if execution.Workflow == "install" { // a rival's, which has had the order refused
		return manager.Execution{}
	}
	return execution
}

func (h history) play(w *world) {
	w.deploy(templateOf(h.Tiers, false), nil)
	w.succeed("install", run("install", nil))
	// whole tells that the last update succeeded, so that before is what a rollback must bring back.
	whole, before := true, w.outputs()
	for i, r := range h.Revisions {
		w.upload(fmt.Sprint("edition", i), templateOf(r.Tiers, r.Doomed))
		execution := w.attempt("update", update(manager.NewUpdate{Blueprint: fmt.Sprint("edition", i)}), r.Strikes)
		passing := !slices.ContainsFunc(r.Strikes, func(s strike) bool { return !s.Kind.passes() })
		switch {
		case execution.ID == "":
			continue
		case execution.Status == store.Terminated:
			w.checkSound()
			whole, before = true, w.outputs()
			continue
		case whole && passing && !strings.HasPrefix(execution.Error, "gate_"):
			w.violate("needless failure: %s", execution.Error)
		}
		w.checkNoDuplicates()
		if !whole || !r.RollsBack {
			whole = false
			continue
		}
		rollback := update(manager.NewUpdate{Rollback: true})
		if w.attempt("rollback", rollback, r.Setbacks).Status != store.Terminated {
			w.succeed("rollback, undisturbed", rollback)
		}
		// One that is not doomed may have failed among its deletes.
		w.checkSound()
		if r.Doomed {
			w.checkOutputs(before)
		}
		before = w.outputs()
	}
	if !h.Abandoned {
		w.upload("last", templateOf(h.Tiers, false))
		w.succeed("update, undisturbed", update(manager.NewUpdate{Blueprint: "last"}))
		w.checkSound()
		updated := w.census()
		w.succeed("uninstall", run("uninstall", nil))
		w.succeed("install afresh", run("install", nil))
		if fresh := w.census(); !maps.Equal(fresh, updated) {
			w.violate("twin: the updates left\n  %v, and an install makes\n  %v", updated, fresh)
		}
	}
	w.succeed("uninstall, undisturbed", run("uninstall", nil))
	w.checkAsItBegan()
}

func TestAFloatingIPThatIsRefusedItsPortIsNotForgotten(t *testing.T) {
	moved := revision{Tiers: []tier{{"server on a port", 12, 2}}, RollsBack: true}
	for after := range 24 {
		moved.Strikes = []strike{{After: after, Kind: conflict, Lasts: 20 * time.Second}}
		h := history{Workers: 1, Tiers: []tier{{"server on a port", 12, 0}}, Revisions: []revision{moved}}
		if err := simulate(t, setting{workers: h.Workers, newDisk: disks(t)}, h.play); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRandomUpdatesOfATemplate(t *testing.T) {
	newDisk := disks(t)
	rapid.Check(t, func(rt *rapid.T) {
		h := histories.Draw(rt, "history")
		if err := simulate(t, setting{workers: h.Workers, newDisk: newDisk}, h.play); err != nil {
			rt.Fatal(err)
		}
	})
}
