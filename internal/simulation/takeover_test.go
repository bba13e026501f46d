package simulation

import (
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// takeOver abandons a deployment and adopts it again, from nothing but its instances' states and runtime properties.
func takeOver(scalable string) []chapter {
	var left []*model.Instance
	key := store.DeploymentKey{Tenant: admin.Tenant, ID: deploymentID}
	note := func(w *world) {
		w.must(w.revive().store.View(w.life.ctx, func(v *store.View) (err error) {
			left, err = v.Instances().List(key)
			return err
		}))
	}
	bringBack := func(w *world) {
		w.checkUnmarked()
		w.must(w.revive().store.Update(w.life.ctx, func(tx *store.Tx) error {
			for _, was := range left {
				tx.Instances().Replace(key, &model.Instance{
					Instance: was.Instance, State: was.State, Runtime: was.Runtime, Generation: was.Generation + 1,
				})
			}
			return nil
		}))
	}
	second := manager.NewUpdate{Inputs: dsl.Inputs{Values: value.Map{"edition": "second"}}}
	return []chapter{
		{name: "install", order: run("install", nil), calm: true},
		{name: "abandon", prepare: note, order: run("abandon", nil)},
		{name: "adopt", prepare: bringBack, order: run("adopt", nil), returns: true},
		{name: "scale out", prepare: (*world).checkNothingToUpdate, order: scale(scalable, 1), calm: true},
		{name: "heal", order: run("heal", nil), calm: true},
		{name: "update", order: update(second), calm: true},
		{name: "uninstall", order: run("uninstall", nil), calm: true},
	}
}

// checkUnmarked passes over server groups, whose marks are in their names.
func (w *world) checkUnmarked() {
	for _, c := range collections {
		for _, resource := range w.cloud.List(c.one + "s") {
			if c.one != "server_group" && markOf(resource) != "" {
				w.violate("mark: %s %s still has one", c.one, resource["id"])
			}
		}
	}
	if labelled := w.cluster.Labelled("cfy-go-mark"); len(labelled) > 0 {
		w.violate("mark: %s still have one", strings.Join(labelled, ", "))
	}
}

func (w *world) checkNothingToUpdate() {
	preview, err := w.revive().manager.Updates.Start(w.life.ctx, admin, deploymentID, manager.NewUpdate{Preview: true})
	w.must(err)
	if len(preview.Graph.Changes) > 0 {
		w.violate("loss: an update would do %+v", preview.Graph.Changes)
	}
}

func TestCrashSweepOfATakeOver(t *testing.T) {
	for _, s := range []subject{
		{folder: "blueprint", story: takeOver("web"), damage: deleteOneServer},
		{folder: "kubernetes", story: takeOver("worker"), damage: deleteShop},
	} {
		s.checks = true
		t.Run(s.folder, func(t *testing.T) {
			newDisk := disks(t)
			sweep(t, s, func(story func(*world)) error { return simulate(t, setting{workers: 1, newDisk: newDisk}, story) })
		})
	}
}
