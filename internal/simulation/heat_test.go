package simulation

import (
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/plugins/heat/origin/origintest"
)

// fromHeat hands a deployment's resources to Heat, and adopts the stack that they make there.
func fromHeat(scalable string) []chapter {
	export := func(w *world) {
		exported, err := w.revive().manager.Exports.Get(w.life.ctx, admin, deploymentID)
		w.must(err)
		w.heat.Add(origintest.FromExport(exported))
	}
	forget := func(w *world) { w.must(w.revive().manager.Deployments.Delete(w.life.ctx, admin, deploymentID, false)) }
	adopt := func(l *life) error {
		_, err := l.manager.Takeovers.Adopt(l.ctx, admin, manager.NewTakeover{
			OldHeat: manager.OldHeat{URL: "http://" + heatHost}, Stack: deploymentID, RecoverHidden: true,
		})
		return err
	}
	checkReleased := func(w *world) {
		if harm, held := w.heat.Harm(), w.heat.Holdings(); len(harm)+len(held) > 0 {
			w.violate("loss: Heat has done %q, and holds %q", harm, held)
		}
		w.checkNothingToUpdate()
	}
	second := manager.NewUpdate{Inputs: dsl.Inputs{Values: value.Map{"edition": "second"}}}
	return []chapter{
		{name: "install", order: run("install", nil), calm: true},
		{name: "abandon", prepare: export, order: run("abandon", nil), calm: true},
		{name: "adopt", prepare: forget, order: adopt, returns: true},
		{name: "scale out", prepare: checkReleased, order: scale(scalable, 1), calm: true},
		{name: "heal", order: run("heal", nil), calm: true},
		{name: "update", order: update(second), calm: true},
		{name: "uninstall", order: run("uninstall", nil), calm: true},
	}
}

func TestCrashSweepOfAnAdoptionFromHeat(t *testing.T) {
	s, newDisk := subject{folder: "template", story: fromHeat("web"), damage: deleteOneServer, checks: true}, disks(t)
	sweep(t, s, func(story func(*world)) error { return simulate(t, setting{workers: 1, newDisk: newDisk}, story) })
}
