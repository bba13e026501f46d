//go:build cloud

package parity

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	seeds = 20
	lanes = 2
)

// TestSequences plays each seed's updates under both, and compares after each
// which resources have survived, and the outputs. A lane's seeds follow one
// another on one pair of stacks. One that is run alone, as with
// -run 'Sequences/lane/seed=7$', installs the design that it would have found.
func TestSequences(t *testing.T) {
	c := connect(t)
	var running sync.WaitGroup
	for first := uint64(1); first <= lanes; first++ {
		// The lanes wait for the cloud, so t.Parallel's limit of one for each CPU does not suit them.
		running.Go(func() { t.Run(fmt.Sprint("lane=", first), func(t *testing.T) { playLane(t, c, first) }) })
	}
	running.Wait()
}

func playLane(t *testing.T, c cloud, first uint64) {
	name := fmt.Sprint("parity-", os.Getpid(), "-", first)
	heat, ours := &heatStack{cloud: c, name: name + "-heat"}, &deployment{name: name, folder: t.TempDir()}
	p := &pair{cloud: c, heat: heat, ours: ours}
	defer p.delete(t)
	for seed, start := first, firstDesign; seed <= seeds; seed += lanes {
		var updates []update
		updates, start = sequenceOf(seed, start)
		agreed := t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			for _, u := range updates {
				p.play(t, u)
			}
			p.ours.checkOrphans(t)
		})
		if !agreed || p.design != start {
			p.delete(t)
		}
	}
}

// pair is the same stack under Heat and under cfy-go.
type pair struct {
	cloud               cloud
	heat                *heatStack
	ours                *deployment
	design              design
	heatState, ourState state
}

func (p *pair) delete(t *testing.T) {
	p.ours.delete(t)
	p.heat.delete(t)
}

func (p *pair) installMissing(t *testing.T, d design) {
	heatLacks := !p.heat.exists()
	if heatLacks {
		p.heat.send(t, d)
	}
	if !p.ours.exists {
		check(t, p.ours.apply(t, d))
		p.ourState = stateOf(t, p.ours.outputs(t))
	}
	if heatLacks {
		check(t, p.heat.await(t, "CREATE_COMPLETE"))
		p.heatState = stateOf(t, p.heat.outputs(t))
		p.compareOutputs(t)
	}
	p.design = d
}

func (p *pair) play(t *testing.T, u update) {
	p.installMissing(t, u.from)
	t.Log("update:", u)
	ourBefore, heatBefore := p.ourState, p.heatState
	p.heat.send(t, u.to)
	p.ours.update(t, u.to)
	p.ourState = stateOf(t, p.ours.outputs(t))
	if u.to.Fails {
		for _, loss := range p.losses(t, ourBefore, p.ourState) {
			t.Error("after our rollback,", loss)
		}
		p.observeHeatsRollback(t)
		return
	}
	p.design = u.to
	check(t, p.heat.await(t, "UPDATE_COMPLETE"))
	p.heatState = stateOf(t, p.heat.outputs(t))
	compare(t, "the resource", p.fates(t, heatBefore, p.heatState), p.fates(t, ourBefore, p.ourState))
	p.compareOutputs(t)
}

// losses says how a rollback has failed to return to an earlier state.
func (p *pair) losses(t *testing.T, before, after state) (losses []string) {
	for name, fate := range p.fates(t, before, after) {
		if fate != "kept" {
			losses = append(losses, name+" is "+fate)
		}
	}
	for name, was := range before.outputs {
		if now := after.outputs[name]; now != was {
			losses = append(losses, fmt.Sprintf("the output %s is %s, not %s", name, now, was))
		}
	}
	slices.Sort(losses)
	return losses
}

// observeHeatsRollback holds Heat to nothing. Both agreed before, and ours must
// lose nothing, so they agree again unless Heat's is worse.
func (p *pair) observeHeatsRollback(t *testing.T) {
	if err := p.heat.await(t, "ROLLBACK_COMPLETE"); err != nil {
		t.Log("better than Heat:", err)
		p.heat.delete(t)
		return
	}
	before := p.heatState
	p.heatState = stateOf(t, p.heat.outputs(t))
	losses := strings.Join(p.losses(t, before, p.heatState), "; ")
	if losses != "" {
		t.Log("better than Heat, after whose rollback", losses)
	}
	if !maps.Equal(before.withCacheCorrected(), p.heatState.withCacheCorrected()) || strings.Contains(losses, "lost") {
		p.heat.delete(t) // it is not what its template says, so no later update could be compared
	}
}

func (p *pair) compareOutputs(t *testing.T) {
	heat := p.heatState.withCacheCorrected()
	for name, cached := range p.heatState.outputs {
		if cached != heat[name] {
			t.Logf("better than Heat, whose output %s is stale: %s, not %s", name, cached, heat[name])
		}
	}
	compare(t, "the output", heat, p.ourState.outputs)
}

func compare(t *testing.T, subject string, heat, ours map[string]string) {
	t.Helper()
	both := maps.Clone(heat)
	maps.Copy(both, ours)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if heat[name] != ours[name] {
			t.Errorf("%s %s is %s under Heat, and %s under cfy-go", subject, name, heat[name], ours[name])
		}
	}
}

// state is what a stack's outputs show.
type state struct {
	// resources gives the path of each in the cloud, by name.
	resources map[string]string
	// outputs are JSON, with names in the place of the resources' ids.
	outputs map[string]string
}

func stateOf(t *testing.T, outputs map[string]any) state {
	s := state{map[string]string{}, map[string]string{}}
	physical, listed := outputs["physical"].(map[string]any)
	if !listed {
		t.Fatalf("the outputs name no resources: %v", outputs)
	}
	var names []string
	for collection, ids := range physical {
		for name, id := range ids.(map[string]any) {
			s.resources[name] = fmt.Sprint(collection, "/", id)
			names = append(names, path.Base(s.resources[name]), name)
		}
	}
	for name, output := range outputs {
		text, err := json.Marshal(output)
		check(t, err)
		s.outputs[name] = strings.NewReplacer(names...).Replace(string(text))
	}
	return s
}

// withCacheCorrected gives an output NAME the value of NAME_uncached. That reads
// the attribute show, which Heat never caches.
func (s state) withCacheCorrected() map[string]string {
	outputs := maps.Clone(s.outputs)
	for name := range outputs {
		if now, reread := outputs[name+"_uncached"]; reread {
			outputs[name] = now
		}
	}
	return outputs
}

// fates says what became of each resource, and asks the cloud whether that is so.
func (p *pair) fates(t *testing.T, before, after state) map[string]string {
	exists := func(path string) bool { return p.cloud.call(t, http.MethodGet, path, nil, nil) }
	fates := map[string]string{}
	for name, now := range after.resources {
		switch was := before.resources[name]; {
		case !exists(now):
			fates[name] = "lost"
		case was == "":
			fates[name] = "added"
		case was == now:
			fates[name] = "kept"
		default:
			fates[name] = "replaced"
		}
	}
	for name, was := range before.resources {
		if after.resources[name] == "" {
			fates[name] = "removed"
		}
		if after.resources[name] != was && exists(was) {
			fates[name] += ", and the old one is left"
		}
	}
	return fates
}
