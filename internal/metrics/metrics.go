// Package metrics tells Prometheus how a manager does. No label holds a name
// that a user chose, so their number is bounded and they give nothing away.
package metrics

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	prefix     = "cfy_go_"
	maxScrapes = 4
	patience   = 5 * time.Second
)

// Metrics is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	requests, operations, executions *prometheus.HistogramVec
	commits                          prometheus.Observer
	deleted                          *prometheus.CounterVec
	snapshot                         prometheus.Gauge
}

// New returns metrics that have seen nothing.
func New(version string) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	histogram := func(name, help string, shortest float64, labels ...string) *prometheus.HistogramVec {
		h := prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + name, Help: help, Buckets: prometheus.ExponentialBuckets(shortest, 4, 8),
		}, labels)
		m.registry.MustRegister(h)
		return h
	}
	m.requests = histogram("request_seconds", "Requests to the API.", 0.001, "route", "status")
	m.operations = histogram("operation_seconds", "Calls of operations.", 0.025, "outcome")
	m.executions = histogram("execution_seconds", "Executions that ended on this manager.", 0.5, "status")
	m.commits = histogram("commit_seconds", "Writes to the store, with the wait for their turn.", 0.0005).WithLabelValues()
	for _, status := range []store.Status{store.Terminated, store.Failed, store.Cancelled} {
		m.executions.WithLabelValues(string(status)) // or increase() would miss the first failure
	}
	m.deleted = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: prefix + "expired_total", Help: "Records deleted for their age.",
	}, []string{"kind"})
	m.snapshot = prometheus.NewGauge(prometheus.GaugeOpts{
		Name: prefix + "snapshot_timestamp_seconds", Help: "When this process last sent a whole snapshot.",
	})
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: prefix + "build_info", Help: "The release.", ConstLabels: prometheus.Labels{"version": version},
	})
	build.Set(1)
	m.registry.MustRegister(m.deleted, m.snapshot, build, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Requested takes the pattern of a route, and never a path.
func (m *Metrics) Requested(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
}

// Operated implements workflow.Observer.
func (m *Metrics) Operated(outcome string, took time.Duration) {
	m.operations.WithLabelValues(outcome).Observe(took.Seconds())
}

// Ended implements workflow.Observer.
func (m *Metrics) Ended(status store.Status, took time.Duration) {
	m.executions.WithLabelValues(string(status)).Observe(took.Seconds())
}

// Committed is for store.Store.Observe.
func (m *Metrics) Committed(took time.Duration) { m.commits.Observe(took.Seconds()) }

// Expired counts what retention deleted.
func (m *Metrics) Expired(kind string, count int) {
	m.deleted.WithLabelValues(kind).Add(float64(count))
}

// SnapshotSent notes the time.
func (m *Metrics) SnapshotSent() { m.snapshot.SetToCurrentTime() }

// Gauge adds one that is read at each scrape. With no label, read gives the key "".
func (m *Metrics) Gauge(name, help, label string, read func(context.Context) (map[string]int, error)) {
	g := gauge{read: read}
	g.labelled = label != ""
	if g.labelled {
		g.description = prometheus.NewDesc(prefix+name, help, []string{label}, nil)
	} else {
		g.description = prometheus.NewDesc(prefix+name, help, nil, nil)
	}
	m.registry.MustRegister(g)
}

type gauge struct {
	description *prometheus.Desc
	labelled    bool
	read        func(context.Context) (map[string]int, error)
}

func (g gauge) Describe(to chan<- *prometheus.Desc) { to <- g.description }

func (g gauge) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	counts, err := g.read(ctx)
	if err != nil {
		to <- prometheus.NewInvalidMetric(g.description, err)
		return
	}
	for key, count := range counts {
		var labels []string
		if g.labelled {
			labels = []string{key}
		}
		to <- prometheus.MustNewConstMetric(g.description, prometheus.GaugeValue, float64(count), labels...)
	}
}

// Handler leaves out a gauge that cannot be read, as the rest matter most then.
func (m *Metrics) Handler(logger *slog.Logger) http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
		MaxRequestsInFlight: maxScrapes,
	})
}
