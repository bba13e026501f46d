package policy

import (
	"strings"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins/diamond"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

func TestThresholdMustHoldAndRestsAcrossARestart(t *testing.T) {
	p := plan.Policy{
		Type: threshold, Properties: value.Map{
			"threshold": map[string]any{"get_input": "limit"}, "stability_time": int64(10),
		},
	}
	scenario(t, p, func(r *rig) {
		r.during(9, loads{"a": 90, "b": 10})
		r.during(1, loads{"a": 79})
		r.during(9, loads{"a": 80})
		r.execute(store.Terminated, nil) // which leaves the evidence as it is
		r.during(4, loads{"a": 80}, "act a")
		r.restart(time.Minute)
		r.during(230, loads{"a": 90, "b": 90}, "act b")
		r.during(15, loads{"a": 90}, "act a")
	})
}

func TestGroupMustAgree(t *testing.T) {
	p := plan.Policy{
		Type: threshold, Properties: value.Map{
			"threshold": 5.0, "upper_bound": false, "policy_operates_on_group": true, "stability_time": 5.0,
		},
	}
	scenario(t, p, func(r *rig) {
		r.during(30, loads{"a": 0, "b": 0, "c": 6})
		r.during(4, everyone)
		r.execute(store.Terminated, map[plan.InstanceID]lifecycle.State{"d": lifecycle.Deleted})
		r.during(4, everyone)
		r.during(100, everyone, "act a")
	})
}

func TestAverageIgnoresASpike(t *testing.T) {
	scenario(t, plan.Policy{Type: ewma, Properties: value.Map{"threshold": 80.0}}, func(r *rig) {
		r.during(5, loads{"a": 0})
		r.during(2, loads{"a": 100}) // 50, 75
		r.during(1, loads{"a": 100}, "act a")
	})
}

func TestEachTriggerRunsOnce(t *testing.T) {
	p := plan.Policy{
		Type: threshold, Properties: value.Map{"threshold": 80.0},
		Triggers: map[string]plan.Trigger{"1": run("act"), "2": run("tell")},
	}
	scenario(t, p, func(r *rig) {
		r.during(20, loads{"c": 100}, "act c", "tell c")
	})
}

func TestNothingFiresOnABusyOrUnfinishedDeployment(t *testing.T) {
	scenario(t, plan.Policy{Type: threshold, Properties: value.Map{"threshold": 80.0}}, func(r *rig) {
		r.execute(store.Started, nil)
		r.during(5, loads{"a": 100})
		r.execute(store.Failed, map[plan.InstanceID]lifecycle.State{"b": lifecycle.Stopped})
		r.during(5, loads{"a": 100})
		r.execute(store.Terminated, nil)
		r.during(5, loads{"a": 100, "b": 100}, "act a")
	})
}

func TestHostSpeaksOnlyForItself(t *testing.T) {
	scenario(t, plan.Policy{Type: threshold, Properties: value.Map{"threshold": 80.0}}, func(r *rig) {
		r.during(2, everyone)
		r.engines[0].Observe(r.key, "a", []diamond.Sample{
			{Instance: "b", Metrics: map[string]float64{"cpu.total.user": 100}},
		})
		r.during(2, nil)
	})
}

func TestHostFailure(t *testing.T) {
	allButA := loads{"b": 0, "c": 0, "d": 0}
	for name, play := range map[string]func(*rig){
		"one host dies": func(r *rig) {
			r.during(58, allButA)
			r.during(3, allButA, "act a")
			r.during(290, allButA)
			r.during(20, allButA, "act a")
		},
		"one dies while the daemon is down": func(r *rig) {
			r.restart(time.Hour)
			r.during(58, allButA)
			r.during(4, allButA, "act a")
		},
		"frequent executions hide no death": func(r *rig) {
			r.during(40, allButA)
			r.execute(store.Terminated, nil)
			r.during(22, allButA, "act a")
		},
		"one is stopped on purpose": func(r *rig) {
			r.execute(store.Terminated, map[plan.InstanceID]lifecycle.State{"a": lifecycle.Stopped})
			r.during(200, allButA)
			r.execute(store.Terminated, map[plan.InstanceID]lifecycle.State{"a": lifecycle.Started})
			r.during(30, allButA)
		},
		"the manager loses the bus": func(r *rig) {
			r.deaf.Store(true)
			r.during(200, allButA)
			r.deaf.Store(false)
			r.during(50, allButA)
		},
		"the hosts lose the bus, and come back one by one": func(r *rig) {
			r.during(20, allButA)
			r.during(600, nil)
			if statuses, _ := r.engines[0].Statuses(r.Context(), r.key); !strings.Contains(statuses[0].Held,
				"4 of the deployment's 4") {
				r.Errorf("the policy is held by %q", statuses[0].Held)
			}
			r.during(100, loads{"d": 0})
			r.during(50, allButA)
			r.during(100, everyone)
		},
		"no host finds the daemon after a restart": func(r *rig) {
			r.restart(time.Second)
			r.during(600, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, plan.Policy{Type: hostFailure, Properties: value.Map{"service": []any{"disk", "total.user"}}},
				func(r *rig) {
					r.during(70, allButA) // a has never been seen
					r.during(3, everyone)
					play(r)
				})
		})
	}
}

func TestWhatCannotBeEvaluatedSaysWhy(t *testing.T) {
	odd := run("act")
	odd.Parameters["workflow_parameters"] = map[string]any{"x": map[string]any{"get_property": []any{"SELF", "mood"}}}
	for want, p := range map[string]plan.Policy{
		"mine is written in Clojure": {Type: "mine", Properties: value.Map{}},
		"threshold must be a number": {Type: threshold, Properties: value.Map{"threshold": "high"}},
		"a regular expression":       {Type: hostFailure, Properties: value.Map{"service": []any{"(?!x)"}}},
		"ewma_timeless_r must be":    {Type: ewma, Properties: value.Map{"threshold": 1.0, "ewma_timeless_r": 2.0}},
		"an input that is not hidden": {Type: threshold, Properties: value.Map{
			"threshold": map[string]any{"get_input": "password"},
		}},
		"one of the deployment's": {Type: hostFailure, Properties: value.Map{},
			Triggers: map[string]plan.Trigger{"t": run("nope")}},
		"must be SELF and one of": {Type: hostFailure, Properties: value.Map{},
			Triggers: map[string]plan.Trigger{"t": odd}},
	} {
		if problem := Read(planWith(p))[0].Problem; problem == nil || !strings.Contains(problem.Error(), want) {
			t.Errorf("got %v, want %q", problem, want)
		}
	}
}
