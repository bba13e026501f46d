//go:build cloud

package bench

import (
	"os"
	"testing"
)

// BenchmarkStack creates and deletes a template in the cloud that OS_* names, in process.
func BenchmarkStack(b *testing.B) {
	template, s := os.Getenv("CFY_GO_BENCH_TEMPLATE"), samples{}
	if template == "" {
		b.Skip("CFY_GO_BENCH_TEMPLATE names no template")
	}
	for b.Loop() {
		data := b.TempDir()
		s.add("create-s", measure(b, program(b, "cfy-go"), "--data-dir", data, "install", template, "-d", "bench").seconds)
		s.add("delete-s", measure(b, program(b, "cfy-go"), "--data-dir", data, "uninstall", "bench").seconds)
	}
	s.report(b)
}
