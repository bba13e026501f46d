package workflow_test

import (
	"fmt"
	"testing"
)

// benchmarkInstall times install alone, on a new store that syncs each commit.
func benchmarkInstall(b *testing.B, nodes string) {
	for b.Loop() {
		b.StopTimer()
		r := newRig(b, prelude+"node_templates:\n"+nodes)
		b.StartTimer()
		r.run("install", nil)
	}
}

func BenchmarkInstallWide(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			benchmarkInstall(b, fmt.Sprintf("  n: {type: part, instances: {deploy: %d}}\n", count))
		})
	}
}

func BenchmarkInstallChain(b *testing.B) {
	nodes := "  n0: {type: part}\n"
	for i := 1; i < 100; i++ {
		nodes += fmt.Sprintf("  n%d: {type: part, relationships: [{type: cloudify.relationships.depends_on, target: n%d}]}\n",
			i, i-1)
	}
	benchmarkInstall(b, nodes)
}
