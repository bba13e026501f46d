package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// scenario is a random blueprint, and what befalls it.
type scenario struct {
	Workers int
	Parts   []part
	Steps   []step
}

// step is one workflow. The first is an install, and the last an uninstall.
type step struct {
	Workflow string
	// Target counts among the parts, and Parts is an update's new blueprint.
	Target  int
	Parts   []part
	Strikes []strike
	// Resume says what the operator does if it fails or is cancelled.
	Resume bool
}

// strike is a fault that waits for After moments to pass, and takes the next that suits it.
type strike struct {
	After int
	Kind  faultKind
	Lasts time.Duration
}

var faultKinds = []faultKind{
	crashBefore,
	crashAfter,
	crashInFlight,
	lostReply,
	landsLate,
	failsAfterActing,
	conflict,
	rateLimit,
	serverError,
	unavailable,
	overQuota,
	tokensExpire,
	listingsPage,
	listingsLag,
	buildsStick,
	serversFail,
	diskFills,
	othersDelete,
	cancel,
	forceCancel,
	rivalRequest,
}

func (k faultKind) suits(m moment) bool {
	switch k {
	case crashInFlight, lostReply, landsLate, failsAfterActing:
		return !m.commit && m.writes
	case conflict, overQuota:
		logsIn := strings.HasSuffix(m.name, "/auth/tokens")
		return !m.commit && m.writes && !logsIn && (k == conflict || strings.HasPrefix(m.name, "POST"))
	case rateLimit, serverError, unavailable:
		return !m.commit
	}
	return true
}

func (k faultKind) passes() bool {
	return !slices.Contains(
		[]faultKind{conflict, overQuota, buildsStick, serversFail, othersDelete, cancel, forceCancel, rivalRequest}, k)
}

var strikes = rapid.Custom(func(t *rapid.T) strike {
	s := strike{After: rapid.IntRange(0, 40).Draw(t, "after"), Kind: rapid.SampledFrom(faultKinds).Draw(t, "kind")}
	longest := settleTime - listingLag - time.Second
	if s.Kind == buildsStick || s.Kind == diskFills {
		longest = time.Hour
	}
	s.Lasts = longest - time.Second*time.Duration(rapid.IntRange(0, int(longest/time.Second)).Draw(t, "shorter"))
	return s
})

func drawStep(t *rapid.T, workflow string) step {
	s := step{
		Workflow: workflow,
		Strikes:  rapid.SliceOfN(strikes, 0, 6).Draw(t, "strikes"),
		Resume:   rapid.Bool().Draw(t, "resume"),
	}
	switch workflow {
	case "update":
		s.Parts = parts.Draw(t, "parts")
	case "scale out", "scale in":
		s.Target = rapid.IntRange(0, maxParts).Draw(t, "target")
	}
	return s
}

var scenarios = rapid.Custom(func(t *rapid.T) scenario {
	dayTwo := rapid.Custom(func(t *rapid.T) step {
		return drawStep(t,
			rapid.SampledFrom([]string{"scale out", "scale in", "heal", "update", "install", "rollback"}).Draw(t, "workflow"))
	})
	return scenario{
		Workers: rapid.SampledFrom([]int{1, 2, 128}).Draw(t, "workers"),
		Parts:   parts.Draw(t, "parts"),
		Steps: slices.Concat([]step{drawStep(t, "install")}, rapid.SliceOfN(dayTwo, 0, 3).Draw(t, "steps"),
			[]step{drawStep(t, "uninstall")}),
	}
})

func strikeInTurn(strikes []strike) func(moment) fault {
	passed := 0
	return func(m moment) fault {
		passed++
		if len(strikes) == 0 || passed <= strikes[0].After || !strikes[0].Kind.suits(m) {
			return fault{}
		}
		f := fault{strikes[0].Kind, strikes[0].Lasts}
		strikes, passed = strikes[1:], 0
		return f
	}
}

func (s scenario) play(w *world) {
	current := s.Parts
	w.deploy(archive.Files{"blueprint.yaml": blueprintOf(current)}, nil)
	// A forced cancel gives up the second look for late requests, until the uninstall.
	looked := true
	// Faults that pass by themselves must cost time and nothing else.
	passing := true
	for i, step := range s.Steps {
		o := run(step.Workflow, nil)
		switch target := nameOf(step.Target % len(current)); step.Workflow {
		case "scale out":
			o = scale(target+"_group", 1)
		case "scale in":
			o = scale(target+"_group", -1)
			// A server that stays is still in the group or on the network that it was made with.
			kind := current[step.Target%len(current)].Kind
			passing = passing && kind != "rules" && kind != "network"
		case "update":
			w.upload(fmt.Sprint("edition", i), archive.Files{"blueprint.yaml": blueprintOf(step.Parts)})
			o, current = update(manager.NewUpdate{Blueprint: fmt.Sprint("edition", i)}), step.Parts
		}
		w.note("== %s", step.Workflow)
		w.setFate(strikeInTurn(step.Strikes))
		execution, err := w.carryOut(o)
		w.note("%s %s %v", execution.Status, execution.Error, err)
		w.calmDown()
		passing = passing && step.Workflow != "rollback" &&
			!slices.ContainsFunc(step.Strikes, func(s strike) bool { return !s.Kind.passes() })
		if passing && err == nil && execution.Status != store.Terminated {
			w.violate("needless failure: %s: %s", step.Workflow, execution.Error)
		}
		if step.Resume && err == nil && execution.Status != store.Terminated {
			_, err = w.revive().manager.Executions.Resume(w.life.ctx, admin, string(execution.ID), nil)
			w.note("resume: %v", err)
			w.calmDown()
		}
		looked = looked && !slices.ContainsFunc(step.Strikes, func(s strike) bool { return s.Kind == forceCancel })
		if all := w.executions(); looked && len(all) > 0 && all[len(all)-1].Status == store.Terminated {
			w.checkNoDuplicates()
			w.checkNoOrphans()
		}
	}
	w.succeed("uninstall, undisturbed", run("uninstall", nil))
	w.checkAsItBegan()
}

// calmDown lets all faults pass, and all executions end.
func (w *world) calmDown() {
	w.setFate(nil)
	w.background.Wait()
	w.awaitCalm()
	w.mu.Lock()
	w.weather = weather{}
	w.mu.Unlock()
	w.cloud.Finish()
}

func TestRandomFaults(t *testing.T) {
	newDisk := disks(t)
	rapid.Check(t, func(rt *rapid.T) {
		s := scenarios.Draw(rt, "scenario")
		if err := simulate(t, setting{workers: s.Workers, newDisk: newDisk}, s.play); err != nil {
			rt.Fatal(err)
		}
	})
}

func TestAFreshTokenThatIsRefusedCostsOnlyTime(t *testing.T) {
	newDisk := disks(t)
	for after := range 40 {
		// The one moment between the two is the login.
		twice := []strike{{After: after, Kind: tokensExpire}, {After: 1, Kind: tokensExpire}}
		s := scenario{
			Parts: []part{{Kind: "server with an address", Count: 1}},
			Steps: []step{{Workflow: "install", Strikes: twice}, {Workflow: "uninstall", Strikes: twice}},
		}
		if err := simulate(t, setting{workers: 1, newDisk: newDisk}, s.play); err != nil {
			t.Fatal(err)
		}
	}
}

func TestACancelledCreateLeavesNoDuplicates(t *testing.T) {
	play := func(w *world) {
		w.deploy(archive.Files{"blueprint.yaml": blueprintOf([]part{{Kind: "server with an address", Count: 1}})}, nil)
		requests, cancelled := 0, false
		w.setFate(func(m moment) fault {
			switch {
			case requests < 2 && m.name == "POST /compute/v2.1/servers":
				requests++
				return fault{crashInFlight, time.Duration(35-15*requests) * time.Second}
			case requests == 2 && !cancelled && cancel.suits(m):
				cancelled = true
				return fault{kind: cancel}
			}
			return fault{}
		})
		if execution, err := w.carryOut(run("install", nil)); execution.Status != store.Cancelled {
			w.giveUp("the install ended as %q: %v", execution.Status, err)
		}
		w.calmDown()
		w.checkNoDuplicates()
		w.succeed("uninstall", run("uninstall", nil))
		w.checkAsItBegan()
	}
	if err := simulate(t, setting{workers: 1, newDisk: disks(t)}, play); err != nil {
		t.Fatal(err)
	}
}
