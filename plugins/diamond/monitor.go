package diamond

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

const (
	defaultInterval  = 10 * time.Second
	shortestInterval = 100 * time.Millisecond
	// MaxMetrics is how many metrics of one host are kept.
	MaxMetrics = 2000
)

// Sample is what one collector has measured for one instance, just now.
type Sample struct {
	Node     plan.NodeID     `json:"node"`
	Instance plan.InstanceID `json:"instance"`
	// Metrics have names such as cpu.total.user.
	Metrics map[string]float64 `json:"metrics"`
}

// Monitor runs a host's collectors, and remembers them across restarts.
type Monitor struct {
	file    string
	changed chan struct{}

	mu       sync.Mutex // guards settings and the file
	settings settings
}

type settings struct {
	Interval   time.Duration `json:"interval"`
	Stopped    bool          `json:"stopped"`
	Collectors []collector   `json:"collectors"`
}

type collector struct {
	Kind     string          `json:"kind"`
	Node     plan.NodeID     `json:"node"`
	Instance plan.InstanceID `json:"instance"`
	Config   value.Map       `json:"config"`
}

// Open returns the monitor whose settings are in file, which need not exist.
func Open(file string) (*Monitor, error) {
	m := &Monitor{file: file, changed: make(chan struct{}, 1)}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return nil, err
	}
	return m, json.Unmarshal(data, &m.settings)
}

func (m *Monitor) changing(change func(*settings, *plugins.Call) error) plugins.Operation {
	return func(_ context.Context, call *plugins.Call) (any, error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		next := m.settings
		next.Collectors = slices.Clone(next.Collectors)
		if err := change(&next, call); err != nil {
			return nil, plugins.Fatal(err)
		}
		if err := m.save(next); err != nil {
			return nil, err
		}
		m.settings = next
		select {
		case m.changed <- struct{}{}:
		default:
		}
		return nil, nil
	}
}

func (m *Monitor) save(s settings) error {
	draft, err := os.Create(m.file + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(draft).Encode(s), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), m.file)
}

// Run measures until ctx ends. It calls publish from several goroutines.
func (m *Monitor) Run(ctx context.Context, publish func([]Sample)) {
	for ctx.Err() == nil {
		m.mu.Lock()
		s := m.settings
		m.mu.Unlock()
		period, end := context.WithCancel(ctx)
		var running sync.WaitGroup
		for _, c := range s.Collectors {
			if loop, err := c.start(cmp.Or(s.Interval, defaultInterval)); err == nil && !s.Stopped {
				running.Go(func() { loop(period, publish) })
			}
		}
		select {
		case <-m.changed:
		case <-ctx.Done():
		}
		end()
		running.Wait()
	}
}

// start checks a collector's settings, and returns the loop that runs it.
func (c collector) start(usual time.Duration) (func(context.Context, func([]Sample)), error) {
	kind, known := kinds[c.Kind]
	if !known {
		return nil, errors.New("there is no such collector")
	}
	interval, err := runner.Seconds(c.Config["interval"])
	if err != nil {
		return nil, fmt.Errorf("interval: %w", err)
	}
	measure, err := kind.open(c.Config)
	if err != nil {
		return nil, err
	}
	r := &reading{prefix: cmp.Or(runner.Text(c.Config["path"]), kind.path) + "."}
	return func(ctx context.Context, publish func([]Sample)) {
		for ticks := time.Tick(max(cmp.Or(interval, usual), shortestInterval)); ctx.Err() == nil; {
			if metrics := r.take(ctx, measure); len(metrics) > 0 {
				publish([]Sample{{Node: c.Node, Instance: c.Instance, Metrics: metrics}})
			}
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	}, nil
}

// reading gathers one round of a collector's metrics.
type reading struct {
	prefix  string
	at      time.Time
	seconds float64 // since the round before
	metrics map[string]float64
	// before and counters are the counters of the round before and of this one.
	before, counters map[string]float64
}

func (r *reading) take(ctx context.Context, measure measure) map[string]float64 {
	now := time.Now()
	r.at, r.seconds = now, now.Sub(r.at).Seconds()
	r.metrics, r.before, r.counters = map[string]float64{}, r.counters, map[string]float64{}
	measure(ctx, r)
	return r.metrics
}

func (r *reading) gauge(name string, v float64) {
	if len(r.metrics) < MaxMetrics && !math.IsNaN(v) && !math.IsInf(v, 0) {
		r.metrics[r.prefix+name] = math.Round(v*100) / 100
	}
}

// growth is a counter's rise per second. It is NaN, which gives no metric, when
// the counter is new or was reset.
func (r *reading) growth(name string, counter float64) float64 {
	r.counters[name] = counter
	if before, seen := r.before[name]; seen && counter >= before {
		return (counter - before) / r.seconds
	}
	return math.NaN()
}

func (r *reading) rate(name string, counter uint64) { r.gauge(name, r.growth(name, float64(counter))) }
