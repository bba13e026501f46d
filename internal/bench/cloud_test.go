//go:build cloud

package bench

import (
	"os"
	"regexp"
	"strconv"
	"testing"
)

// BenchmarkStack creates and deletes a template in the cloud that OS_* names, in process.
//
// CFY_GO_BENCH_FLOOR may hold a shell command that makes the same resources with
// bare API calls, and prints the times as in "create 9.5s, delete 4.1s". It runs
// before each round, and the ratios are of neighbours, as a cloud's speed varies.
func BenchmarkStack(b *testing.B) {
	template, floor, s := os.Getenv("CFY_GO_BENCH_TEMPLATE"), os.Getenv("CFY_GO_BENCH_FLOOR"), samples{}
	if template == "" {
		b.Skip("CFY_GO_BENCH_TEMPLATE names no template")
	}
	for b.Loop() {
		var bare string
		if floor != "" {
			bare = measure(b, "sh", "-c", floor).output
		}
		run := inProcess(b)
		took := map[string]float64{"create": run("install", template, "-d", "bench").seconds}
		took["delete"] = run("uninstall", "bench").seconds
		for step, seconds := range took {
			s.add(step+"-s", seconds)
			if floor != "" {
				s.add(step+"-floor-s", secondsOf(b, step, bare))
				s.add(step+"-times-floor", seconds/secondsOf(b, step, bare))
			}
		}
	}
	s.report(b)
}

func secondsOf(b *testing.B, step, report string) float64 {
	match := regexp.MustCompile(step + ` ([\d.]+)s`).FindStringSubmatch(report)
	if match == nil {
		b.Fatalf("the floor gave no time to %s: %s", step, report)
	}
	seconds, err := strconv.ParseFloat(match[1], 64)
	check(b, err)
	return seconds
}
