package bench

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// BenchmarkValidateTOSCA has both programs check a template of two tiers. It leaves out tosca-parser if that
// is not installed.
func BenchmarkValidateTOSCA(b *testing.B) {
	file, err := filepath.Abs(filepath.Join("testdata", "two-tiers.yaml"))
	check(b, err)
	peer, missing := exec.LookPath("tosca-parser")
	own, s := program(b, "cfy-go"), samples{}
	for b.Loop() {
		s.addTimes("", measure(b, own, "blueprints", "validate", file))
		if missing == nil {
			s.addTimes("peer-", measure(b, peer, "--template-file", file))
		}
	}
	s.report(b)
	if missing == nil {
		b.ReportMetric(s.median("peer-s")/s.median("s"), "times-faster")
	}
}
