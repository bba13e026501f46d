package policy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// series is one metric of one instance, as a policy smooths it.
type series struct {
	value float64
	last  time.Time
	// since is when the present breach began, or zero.
	since time.Time
}

// evidence is what one policy has seen.
type evidence struct {
	*Policy
	series map[plan.InstanceID]map[string]*series
	// last holds, for host_failure, from when each instance's silence counts.
	last map[plan.InstanceID]time.Time
	// refusal is why the last finding started nothing.
	refusal string
}

func newEvidence(p *Policy) *evidence {
	return &evidence{Policy: p, series: map[plan.InstanceID]map[string]*series{}, last: map[plan.InstanceID]time.Time{}}
}

// add takes a sample. A gap longer than stale begins a new series.
func (e *evidence) add(id plan.InstanceID, metric string, v float64, now time.Time, stale time.Duration) {
	if e.Type == hostFailure {
		e.last[id] = now
		return
	}
	if e.series[id] == nil {
		e.series[id] = map[string]*series{}
	}
	s := e.series[id][metric]
	if s == nil || now.Sub(s.last) > stale {
		s = &series{value: v}
		e.series[id][metric] = s
	}
	s.value, s.last = e.weight*v+(1-e.weight)*s.value, now
	if !e.breached(s.value) {
		s.since = time.Time{}
	} else if s.since.IsZero() {
		s.since = now
	}
}

// postpone makes all silences count from now.
func (e *evidence) postpone(now time.Time) {
	for id := range e.last {
		e.last[id] = now
	}
}

func (e *evidence) seen() []plan.InstanceID { return slices.Sorted(maps.Keys(e.last)) }

// silences finds the instances that have reported nothing for limit.
func (e *evidence) silences(members map[plan.InstanceID]*member, now time.Time, limit time.Duration) (found []finding) {
	for id, last := range e.last {
		if silence := now.Sub(last); silence >= limit && e.covers(members[id]) {
			found = append(found, finding{member: *members[id], value: silence.Seconds()})
		}
	}
	return found
}

// breaches finds the series that are past the threshold, by a sample that came
// after fresh. A policy on a group needs all of its series to agree.
func (e *evidence) breaches(members map[plan.InstanceID]*member, fresh, stale time.Time) (found []finding) {
	var sum, count float64
	for id, all := range e.series {
		for metric, s := range all {
			if s.last.Before(stale) || !e.covers(members[id]) {
				continue
			}
			sum, count = sum+s.value, count+1
			stable := !s.since.IsZero() && s.last.Sub(s.since) >= e.stability
			if s.last.After(fresh) && (stable || e.onGroup && e.Type == ewma) {
				found = append(found, finding{member: *members[id], metric: metric, value: s.value})
			} else if e.onGroup {
				return nil
			}
		}
	}
	if !e.onGroup || count == 0 {
		return found
	} else if !e.breached(sum / count) {
		return nil
	}
	whole := slices.MinFunc(found, byInstance)
	whole.value = sum / count
	return []finding{whole}
}

func (e *evidence) covers(m *member) bool {
	return m != nil && e.nodes[m.node] && (m.started || !e.onlyStarted)
}

func byInstance(a, b finding) int {
	return cmp.Or(cmp.Compare(a.member.id, b.member.id), cmp.Compare(a.metric, b.metric))
}
