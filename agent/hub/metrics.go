package hub

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins/diamond"
)

const (
	// A series keeps maxPoints, or fewer once all of them would pass pointBudget.
	maxPoints   = 300
	minPoints   = 2
	pointBudget = 4 << 20
	// maxAge ends a series that is no longer reported.
	maxAge = time.Hour
	// maxNames bounds the length of what names a series.
	maxNames = 512
)

// Metric names a series.
type Metric struct {
	Node     plan.NodeID
	Instance plan.InstanceID
	Name     string
}

// Point is one value, at the manager's time of arrival.
type Point struct {
	UnixMilli int64
	Value     float64
}

// Series holds a metric's recent values, the oldest first.
type Series struct {
	Metric
	Points []Point
}

// window holds one agent's series.
type window struct {
	series map[Metric][]Point
	swept  time.Time
}

func (w *window) add(samples []diamond.Sample, now time.Time, all *atomic.Int64) {
	if w.series == nil {
		w.series = map[Metric][]Point{}
	}
	before, keep := len(w.series), int(min(max(pointBudget/(all.Load()+1), minPoints), maxPoints))
	if now.Sub(w.swept) > time.Minute {
		w.swept = now
		for metric, points := range w.series {
			if now.Sub(time.UnixMilli(points[len(points)-1].UnixMilli)) > maxAge {
				delete(w.series, metric)
			}
		}
	}
	for _, sample := range samples {
		for name, v := range sample.Metrics {
			metric := Metric{sample.Node, sample.Instance, name}
			points, known := w.series[metric]
			if known || len(w.series) < diamond.MaxMetrics && len(name)+len(sample.Node)+len(sample.Instance) <= maxNames {
				w.series[metric] = append(points[max(len(points)+1-keep, 0):], Point{now.UnixMilli(), v})
			}
		}
	}
	all.Add(int64(len(w.series) - before))
}

func (w *window) discard(all *atomic.Int64) {
	all.Add(-int64(len(w.series)))
	w.series = nil
}

// Metrics returns what a host's agent has lately reported to this process.
func (h *Hub) Metrics(host Host) []Series {
	p := h.messenger.known(host.id())
	if p == nil {
		return nil
	}
	p.mu.Lock()
	all := make([]Series, 0, len(p.window.series))
	for metric, points := range p.window.series {
		all = append(all, Series{metric, slices.Clone(points)})
	}
	p.mu.Unlock()
	slices.SortFunc(all, func(a, b Series) int {
		return cmp.Or(cmp.Compare(a.Instance, b.Instance), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// Observe has observer called with each report of an agent, with or without
// samples. It must be set before the hub listens, and must not wait.
func (h *Hub) Observe(observer func(Host, []diamond.Sample)) { h.messenger.observer = observer }

// BusAway tells that the bus is in use, and cannot be reached.
func (h *Hub) BusAway() bool { return h.endpoints.running.Load() != nil && !h.Hearing() }

// Hearing tells whether reports can arrive.
func (h *Hub) Hearing() bool {
	l := h.endpoints.running.Load()
	return l != nil && l.conn.IsConnected()
}
