// Package policy evaluates the policies of blueprints' groups on the metrics of
// agents, and starts their workflows.
//
// Any number of managers may evaluate the same deployment. A firing is recorded
// in the transaction that admits its execution, and only if the deployment has
// run nothing since it was judged, so it happens once.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const (
	hostFailure = "cloudify.policies.types.host_failure"
	threshold   = "cloudify.policies.types.threshold"
	ewma        = "cloudify.policies.types.ewma_stabilized"
)

var diagnoses = map[string]string{
	hostFailure: planner.HeartbeatFailure, threshold: "threshold-breached", ewma: "ewma-threshold-breached",
}

// Policy is one policy of a group.
type Policy struct {
	Group, Name, Type string
	// Problem is why the policy is not evaluated, or nil.
	Problem error

	// definition changes whenever evidence for the policy loses its meaning.
	definition string
	nodes      map[plan.NodeID]bool
	services   []*regexp.Regexp
	triggers   []trigger

	onGroup, onlyStarted, upper bool
	threshold                   float64
	// weight is the share of a new sample in a series' value.
	weight              float64
	stability, cooldown time.Duration
}

func (p *Policy) String() string { return fmt.Sprintf("policy %q of group %q", p.Name, p.Group) }

func (p *Policy) key() string { return strconv.Quote(p.Group) + strconv.Quote(p.Name) }

// Read returns a plan's policies, in order of group and name.
func Read(from *plan.Plan) (policies []*Policy) {
	for _, group := range slices.Sorted(maps.Keys(from.Groups)) {
		declared := from.Groups[group].Policies
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			p := &Policy{Group: group, Name: name, Type: declared[name].Type, nodes: map[plan.NodeID]bool{}}
			p.addMembers(from, group)
			p.Problem = p.read(from, declared[name])
			policies = append(policies, p)
		}
	}
	return policies
}

func (p *Policy) addMembers(from *plan.Plan, group string) {
	for _, member := range from.Groups[group].Members {
		if !p.nodes[plan.NodeID(member)] {
			p.nodes[plan.NodeID(member)] = true
			p.addMembers(from, member)
		}
	}
}

func (p *Policy) read(from *plan.Plan, declared plan.Policy) error {
	if diagnoses[p.Type] == "" {
		return fmt.Errorf("its type %s is written in Clojure, which cfy-go does not run", p.Type)
	}
	s := readSettings(from, declared.Properties)
	p.definition = p.Type + value.Key(s.values)
	p.onGroup, p.onlyStarted = s.flag("policy_operates_on_group", false), s.flag("is_node_started_before_workflow", true)
	p.cooldown, p.upper, p.weight = s.seconds("interval_between_workflows", 300), s.flag("upper_bound", true), 1
	switch p.Type {
	case threshold:
		p.threshold, p.stability = s.number("threshold", math.NaN()), s.seconds("stability_time", 0)
	case ewma:
		p.threshold, p.weight = s.number("threshold", math.NaN()), s.number("ewma_timeless_r", 0.5)
		if p.weight <= 0 || p.weight > 1 {
			s.reject("ewma_timeless_r", "above 0 and at most 1")
		}
	}
	patterns, isList := s.values["service"].([]any)
	if !isList {
		patterns = []any{s.values["service"]}
	}
	for _, pattern := range patterns {
		text, isText := pattern.(string)
		service, err := regexp.Compile(text)
		if !isText || err != nil {
			s.reject("service", "a regular expression in Go's syntax, or a list of them")
		}
		p.services = append(p.services, service)
	}
	for _, name := range slices.Sorted(maps.Keys(declared.Triggers)) {
		t, err := readTrigger(from, declared.Triggers[name])
		if err != nil {
			return fmt.Errorf("trigger %q: %w", name, err)
		}
		p.triggers = append(p.triggers, t)
	}
	if len(p.triggers) == 0 {
		return cmp.Or(s.err, errors.New("it has no trigger"))
	}
	return s.err
}

func (p *Policy) reads(service string) bool {
	return slices.ContainsFunc(p.services, func(pattern *regexp.Regexp) bool { return pattern.MatchString(service) })
}

func (p *Policy) breached(v float64) bool {
	return p.upper && v >= p.threshold || !p.upper && v <= p.threshold
}
