package policy

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins/diamond"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// member is an instance that exists.
type member struct {
	id, host plan.InstanceID
	node     plan.NodeID
	started  bool
	// readers holds the policies that read each of its metrics.
	readers map[string][]*evidence
}

// snapshot is a deployment between two executions.
type snapshot struct {
	record    *store.Deployment
	policies  []*Policy
	instances []*model.Instance
	memory    *store.PolicyMemory
}

// current tells whether nothing has run on the deployment since s was taken.
func (s *snapshot) current(d *store.Deployment) bool {
	return s != nil && d.UID == s.record.UID && d.Latest == s.record.Latest && d.LatestStatus == s.record.LatestStatus &&
		d.Fence == s.record.Fence
}

// watch judges one deployment. It has no clock and no store.
type watch struct {
	// limit is the silence that is a failure.
	limit time.Duration

	*snapshot
	loaded   time.Time
	members  map[plan.InstanceID]*member
	evidence []*evidence
	// heard holds each host's last sign of life.
	heard map[plan.InstanceID]time.Time
	// refused holds until when a policy's subject is not tried again.
	refused map[string]time.Time
	// outage is why silences do not count, or "".
	outage string
}

// load keeps the evidence that still holds after an execution.
func (w *watch) load(s *snapshot, now time.Time) {
	if w.snapshot == nil || w.record.UID != s.record.UID {
		*w = watch{limit: w.limit, snapshot: s, heard: map[plan.InstanceID]time.Time{}}
	}
	before := *w
	w.snapshot, w.loaded, w.evidence = s, now, nil
	w.members, w.refused = map[plan.InstanceID]*member{}, map[string]time.Time{}
	for _, instance := range s.instances {
		if !instance.State.Absent() {
			w.members[instance.ID] = &member{
				id: instance.ID, host: instance.Host, node: instance.Node, started: instance.State == lifecycle.Started,
				readers: map[string][]*evidence{},
			}
		}
	}
	s.instances = nil
	for _, p := range s.policies {
		if p.Problem == nil {
			w.evidence = append(w.evidence, w.carryOver(&before, p, now))
		}
	}
	maps.DeleteFunc(w.heard, func(host plan.InstanceID, _ time.Time) bool { return w.members[host] == nil })
}

func (w *watch) carryOver(before *watch, p *Policy, now time.Time) *evidence {
	e, old := newEvidence(p), newEvidence(p)
	same := func(e *evidence) bool { return e.key() == p.key() && e.definition == p.definition }
	if i := slices.IndexFunc(before.evidence, same); i >= 0 {
		old = before.evidence[i]
	} else if before.members == nil && p.Type == hostFailure { // this process is new to the deployment
		for _, id := range w.memory.Seen[p.key()] {
			old.last[id] = now
		}
	}
	fired := func(id plan.InstanceID) bool {
		was, is := before.memory.Fired[p.key()], w.memory.Fired[p.key()]
		return was[id].Execution != is[id].Execution || was[""].Execution != is[""].Execution
	}
	for id, last := range old.last {
		if m := w.members[id]; m != nil && p.nodes[m.node] {
			// The execution may have brought the host back, and its collectors need time.
			e.last[id] = last
			if fired(id) || w.heard[m.host].After(last) || !e.covers(before.members[id]) {
				e.last[id] = now
			}
		}
	}
	// A load that was measured on a group of another size says nothing about this one.
	for _, members := range []map[plan.InstanceID]*member{before.members, w.members} {
		for id := range members {
			if e.covers(before.members[id]) != e.covers(w.members[id]) {
				return e
			}
		}
	}
	maps.Copy(e.series, old.series)
	maps.DeleteFunc(e.series, func(id plan.InstanceID, _ map[string]*series) bool {
		return fired(id) || w.members[id] == nil
	})
	return e
}

// observe takes from a host only what is about its own instances.
func (w *watch) observe(host plan.InstanceID, samples []diamond.Sample, now time.Time) {
	if len(w.evidence) == 0 {
		return
	}
	w.heard[host] = now
	for _, sample := range samples {
		if m := w.members[sample.Instance]; m != nil && m.host == host {
			for metric, v := range sample.Metrics {
				for _, e := range w.readers(m, metric) {
					e.add(m.id, metric, v, now, w.staleAfter())
				}
			}
		}
	}
}

func (w *watch) staleAfter() time.Duration { return max(w.limit, 2*time.Minute) }

func (w *watch) readers(m *member, metric string) []*evidence {
	readers, known := m.readers[metric]
	if !known && len(m.readers) < diamond.MaxMetrics && len(metric) <= maxMetricName {
		service := serviceName(w.record.ID, *m, metric)
		for _, e := range w.evidence {
			if e.nodes[m.node] && e.reads(service) {
				readers = append(readers, e)
			}
		}
		m.readers[metric] = readers
	}
	return readers
}

const maxMetricName = 512

// census counts the hosts that host_failure watches, and those that are quiet.
// Hosts that lose the bus together pass the limit one by one, so quiet begins at
// half of it.
type census struct{ hosts, quiet int }

func (w *watch) census(now time.Time) (c census) {
	quiet := map[plan.InstanceID]bool{}
	for _, e := range w.evidence {
		for id := range e.last {
			if m := w.members[id]; e.covers(m) {
				quiet[m.host] = now.Sub(w.heard[m.host]) > w.limit/2
			}
		}
	}
	for _, is := range quiet {
		c.hosts++
		if is {
			c.quiet++
		}
	}
	return c
}

// outage is "" unless the fault is more likely the network's than the hosts'.
func (c census) outage(whose string) string {
	if c.quiet < 2 || 2*c.quiet <= c.hosts {
		return ""
	}
	return fmt.Sprintf("%d of the %s %d watched hosts are silent, which looks like a fault of the network",
		c.quiet, whose, c.hosts)
}

// setOutage gives each host the whole limit to come back once an outage ends.
func (w *watch) setOutage(reason string, now time.Time) {
	if w.outage != "" || reason != "" {
		for _, e := range w.evidence {
			e.postpone(now)
		}
	}
	w.outage = reason
}

// hold is why no policy may fire, or "". A new execution would take away the
// chance to resume the last one.
func (s *snapshot) hold() string {
	if err := workflow.CheckHold(s.record); err != nil {
		return err.Error()
	}
	if d := s.record; d.LatestStatus.Final() && d.LatestStatus != store.Terminated && !d.Installed &&
		d.Latest != s.memory.Latest {
		return fmt.Sprintf("execution %s left the deployment unfinished: resume it, or run another", d.Latest)
	}
	return ""
}

// judge returns the finding to act on: a failure before any other.
func (w *watch) judge(now time.Time) (first finding, found bool) {
	if w.hold() != "" {
		return first, false
	}
	for _, e := range w.evidence {
		all := append(e.silences(w.members, now, w.limit), e.breaches(w.members, w.loaded, now.Add(-w.staleAfter()))...)
		slices.SortFunc(all, byInstance)
		for _, f := range all {
			f.policy, f.deployment, f.at = e.Policy, w.record.ID, now
			if now.Sub(w.memory.Fired[e.key()][f.subject()].At) < e.cooldown ||
				now.Before(w.refused[e.key()+string(f.subject())]) {
				continue
			}
			if e.Type == hostFailure {
				return f, true
			} else if !found {
				first, found = f, true
			}
		}
	}
	return first, found
}

// refuse sets a finding aside for a minute, or until the deployment changes.
func (w *watch) refuse(f finding, reason error) (isNews bool) {
	w.refused[f.policy.key()+string(f.subject())] = f.at.Add(time.Minute)
	for _, e := range w.evidence {
		if e.key() == f.policy.key() {
			isNews, e.refusal = e.refusal != reason.Error(), reason.Error()
		}
	}
	return isNews
}

// seen is what store.PolicyMemory.Seen should be.
func (w *watch) seen() map[string][]plan.InstanceID {
	seen := map[string][]plan.InstanceID{}
	for _, e := range w.evidence {
		if len(e.last) > 0 {
			seen[e.key()] = e.seen()
		}
	}
	return seen
}
