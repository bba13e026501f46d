//go:build cluster

package bench

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

// timeInstalls has one daemon take so many installs of a wide blueprint at once.
func (d *daemon) timeInstalls(b *testing.B, operation string, deployments int, instances int64) float64 {
	measure(b, program(b, "cfy-go"), "--data-dir", d.data, "blueprints", "upload", wide(b, operation), "-b", "wide")
	inParallel(b, 8, deployments, func(id string) error {
		_, err := d.CreateDeployment(b.Context(), id,
			client.NewDeployment{Blueprint: "wide", Inputs: value.Map{"count": instances}})
		return err
	})
	began := time.Now()
	inParallel(b, deployments, deployments, func(id string) error { return d.install(b.Context(), id) })
	return time.Since(began).Seconds()
}

// startCluster returns its first manager.
func startCluster(b *testing.B, server *storetest.Postgres, size int, flags ...string) (first *daemon, stop func()) {
	flags = append(flags, "--store", server.NewStore(b), "--key-file", filepath.Join(b.TempDir(), "key"))
	managers := make([]*daemon, size)
	for i := range managers {
		managers[i] = serve(b, "noop", b.TempDir(), flags...)
	}
	time.Sleep(time.Second) // until they have seen each other
	return managers[0], func() {
		for _, manager := range managers {
			manager.stop()
		}
	}
}

func BenchmarkPostgres(b *testing.B) {
	server, s := storetest.StartPostgres(b), samples{}
	for b.Loop() {
		alone := serve(b, "noop", b.TempDir())
		s.add("bbolt-s", alone.timeInstalls(b, "noop.noop.run", 1, 1000))
		alone.stop()
		member, stop := startCluster(b, server, 1)
		s.add("s", member.timeInstalls(b, "noop.noop.run", 1, 1000))
		stop()
	}
	s.report(b)
	b.ReportMetric(s.median("s")/s.median("bbolt-s"), "times-bbolt")
}

// BenchmarkThreeManagers has each manager run 16 operations at a time, of 250 ms each.
func BenchmarkThreeManagers(b *testing.B) {
	server, s := storetest.StartPostgres(b), samples{}
	for b.Loop() {
		for unit, size := range map[string]int{"one-s": 1, "s": 3} {
			first, stop := startCluster(b, server, size, "--capacity", "16")
			s.add(unit, first.timeInstalls(b, "noop.noop.slow", 96, 4))
			stop()
		}
	}
	s.report(b)
	b.ReportMetric(s.median("one-s")/s.median("s"), "times-one")
}
