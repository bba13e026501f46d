package diamond_test

import (
	"context"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/diamond"
	"github.com/cfy-go/cfy-go/plugins/internal/plugintest"
)

func configure(t *testing.T, m *diamond.Monitor, function string, inputs value.Map) (logs string, err error) {
	engine := plugintest.NewEngine()
	_, err = plugintest.Run(t.Context(), m.Plugin(),
		engine.Call("diamond_agent.tasks."+function, plugintest.NewInstance("vm", nil), inputs))
	return strings.Join(engine.Logs(), "\n"), err
}

func open(t *testing.T) *diamond.Monitor {
	m, err := diamond.Open(filepath.Join(t.TempDir(), "collectors"))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMetricsHaveDiamondsNames(t *testing.T) {
	m := open(t)
	with := func(key string, v any) any { return map[string]any{"config": map[string]any{key: v}} }
	_, _ = configure(t, m, "install", value.Map{"diamond_config": map[string]any{"interval": 0.1}})
	logs, err := configure(t, m, "add_collectors", value.Map{"collectors_config": map[string]any{
		"CPUCollector":         nil,
		"MemoryCollector":      nil,
		"LoadAverageCollector": with("path", "load"),
		"NetworkCollector":     with("interfaces", "lo"),
		"DiskUsageCollector":   nil,
		"DiskSpaceCollector":   nil,
		"MongoDBCollector":     nil,
		"ProcessResourcesCollector": with("process", map[string]any{
			"me": map[string]any{"name": `^diamond\.test`}, "none": map[string]any{"exe": "^no such"},
		}),
	}})
	if err != nil || !strings.Contains(logs, "MongoDBCollector is not supported") {
		t.Fatalf("got %v, %s", err, logs)
	}
	missing := map[string]bool{
		"cpu.total.user":             true,
		"memory.MemFree":             true,
		"load.01":                    true,
		"process.me.cpu_times.user":  true,
		"process.none.workers_count": true,
	}
	ctx, done := context.WithTimeout(t.Context(), time.Minute)
	defer done()
	var mu sync.Mutex
	m.Run(ctx, func(samples []diamond.Sample) {
		mu.Lock()
		defer mu.Unlock()
		maps.DeleteFunc(missing, func(name string, _ bool) bool { _, has := samples[0].Metrics[name]; return has })
		if len(missing) == 0 {
			done()
		}
	})
	if len(missing) > 0 {
		t.Errorf("never measured: %v", missing)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for want, config := range map[string]map[string]any{"interval": {"interval": "often"}, "regexp": {"devices": "sd["}} {
		_, err := configure(t, open(t), "add_collectors", value.Map{
			"collectors_config": map[string]any{"DiskUsageCollector": map[string]any{"config": config}},
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v", config, err)
		}
	}
}
