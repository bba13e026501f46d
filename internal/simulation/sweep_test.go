package simulation

import (
	"errors"
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// subject is a folder of testdata. Its input "edition" changes some things in
// place, and replaces others.
type subject struct {
	folder, scalable string
	inputs           func(*world) value.Map
	// damage gives heal something to do.
	damage func(*world)
	// checks says that its resources can tell their status and drift.
	checks bool
	// story, if set, takes the place of the usual chapters.
	story []chapter
}

type chapter struct {
	name  string
	order order
	// fails tells that it must, and returns that the outputs must again be those of the install.
	fails, returns bool
	// prepare, if set, comes first, and no crash cuts it off. None cuts off a calm chapter at all.
	prepare func(*world)
	calm    bool
}

func (s subject) chapters() []chapter {
	if s.story != nil {
		return s.story
	}
	return []chapter{
		{name: "install", order: run("install", nil)},
		{name: "scale out", order: scale(s.scalable, 1)},
		{name: "scale in", order: scale(s.scalable, -1)},
		{name: "heal", order: run("heal", nil)},
		{name: "update", order: update(manager.NewUpdate{Inputs: dsl.Inputs{Values: value.Map{"edition": "second"}}})},
		{name: "uninstall", order: run("uninstall", nil)},
	}
}

// crashesAt lists the ways to die at a moment. A read changes nothing outside,
// so dying before it and after it are the same.
func crashesAt(m moment) []fault {
	switch {
	case m.commit:
		return []fault{{kind: crashBefore}, {kind: crashAfter}}
	case m.writes:
		// A request may land while the new manager waits for it, or when that has given up.
		return []fault{
			{kind: crashBefore},
			{kind: crashAfter},
			{crashInFlight, time.Second},
			{crashInFlight, settleTime - 5*time.Second},
		}
	}
	return []fault{{kind: crashAfter}}
}

func crashAtPoint(point int) func(moment) fault {
	return func(m moment) (f fault) {
		ways := crashesAt(m)
		if point >= 0 && point < len(ways) {
			f = ways[point]
		}
		point -= len(ways)
		return f
	}
}

// sweep tells a subject's story once for each point, and kills the manager at
// that point of each workflow. Each must leave what it leaves with no crash.
func sweep(t *testing.T, s subject, play func(story func(*world)) error) {
	tree, _, badFolder := archive.Folder("testdata/" + s.folder)
	files, err := tree.Load()
	if err := errors.Join(badFolder, err); err != nil {
		t.Fatal(err)
	}
	calm, crashes := map[string]map[string]int{}, map[string]int{}
	tell := func(point int) (crashed bool) {
		err := play(func(w *world) {
			var inputs value.Map
			if s.inputs != nil {
				inputs = s.inputs(w)
			}
			w.deploy(files, inputs)
			var installed value.Map
			for _, c := range s.chapters() {
				if c.name == "heal" {
					s.damage(w)
				}
				if c.prepare != nil {
					c.prepare(w)
				}
				before := w.crashes
				if !c.calm {
					w.setFate(crashAtPoint(point))
				}
				if c.fails {
					w.fail(c.name, c.order)
				} else {
					w.succeed(c.name, c.order)
				}
				w.setFate(nil)
				w.background.Wait()
				w.cloud.Finish()
				if census := w.census(); point < 0 {
					calm[c.name] = census
				} else if !maps.Equal(census, calm[c.name]) {
					w.violate("twin: after %s there is\n  %v, not\n  %v", c.name, census, calm[c.name])
				}
				switch {
				case c.name == "install" && s.story != nil:
					installed = w.outputs()
				case c.returns:
					w.checkOutputs(installed)
				case c.fails:
					w.checkNoOrphans()
				}
				if (c.name == "update" || c.returns) && s.checks {
					w.checkSound()
				}
				crashes[c.name] += w.crashes - before
			}
			w.checkAsItBegan()
			crashed = w.crashes > 0
		})
		if err != nil {
			t.Errorf("at point %d (-sweep.first=%[1]d): %v", point, err)
		}
		return crashed || err != nil
	}
	tell(-1)
	if t.Failed() {
		return
	}
	for point := *first; tell(point) && !t.Failed(); {
		point += *stride
	}
	t.Logf("crashes: %v\ninstalled: %v", crashes, calm["install"])
}

func edition(name string, doomed bool) order {
	return update(manager.NewUpdate{Inputs: dsl.Inputs{Values: value.Map{"edition": name, "doomed": doomed}}})
}

func restoreFirstSnapshot(l *life) error {
	snapshots, err := l.manager.Snapshots.List(l.ctx, admin, deploymentID)
	if err == nil {
		_, err = l.manager.Snapshots.Restore(l.ctx, admin, deploymentID, manager.Restore{Snapshot: snapshots[0].ID})
	}
	return err
}

func deleteOneServer(w *world) {
	servers := w.cloud.List("servers")
	w.cloud.Call(http.MethodDelete, "/compute/v2.1/servers/"+servers[len(servers)-1]["id"].(string), "")
}

func deleteShop(w *world) { w.cluster.Delete("/apis/apps/v1/namespaces/shop/deployments/shop") }

func TestCrashSweep(t *testing.T) {
	for _, s := range []subject{
		{folder: "blueprint", scalable: "web", damage: deleteOneServer},
		{folder: "template", scalable: "web", damage: deleteOneServer},
		{folder: "replacements", story: []chapter{
			{name: "install", order: run("install", nil)},
			{name: "failed update", order: edition("second", true), fails: true},
			{name: "rollback", order: update(manager.NewUpdate{Rollback: true}), returns: true},
			{name: "update", order: edition("second", false)},
			{name: "failed update back", order: edition("first", true), fails: true},
			{name: "uninstall", order: run("uninstall", nil)},
		}},
		{folder: "snapshots", story: []chapter{
			{name: "install", order: run("install", nil)},
			{name: "suspend", order: run("suspend", nil)},
			{name: "snapshot", order: run("snapshot", nil)},
			{name: "resume", order: run("resume", nil), returns: true},
			{name: "restore", order: restoreFirstSnapshot, returns: true},
			{name: "uninstall", order: run("uninstall", nil)},
		}},
		{folder: "kubernetes", scalable: "worker", damage: func(w *world) {
			w.cluster.Delete("/apis/apps/v1/namespaces/shop/deployments/shop")
		}},
	} {
		s.checks = true
		t.Run(s.folder, func(t *testing.T) {
			newDisk := disks(t)
			sweep(t, s, func(story func(*world)) error { return simulate(t, setting{workers: 1, newDisk: newDisk}, story) })
		})
	}
}
