package bench

import (
	"fmt"
	"path/filepath"
	"testing"
)

func templateFile(b *testing.B, text string) string {
	return filepath.Join(folder(b, "stack.yaml", "heat_template_version: 2018-08-31\n"+text), "stack.yaml")
}

// BenchmarkNestedGroups installs 100 groups of 5 in a group, and as its floor one group of as many resources.
func BenchmarkNestedGroups(b *testing.B) {
	group := func(count int, member string) string {
		return fmt.Sprintf("{type: OS::Heat::ResourceGroup, properties: {count: %d, resource_def: %s}}", count, member)
	}
	const idle = "{type: OS::Heat::None}"
	flat := templateFile(b, "resources: {all: "+group(600, idle)+"}")
	nested := templateFile(b, "resources: {all: "+group(100, group(5, idle))+"}")
	s := samples{}
	for b.Loop() {
		s.add("flat-cpu-s", install(b, "cfy-go", flat, "--quiet").cpuSeconds)
		s.add("cpu-s", install(b, "cfy-go", nested, "--quiet").cpuSeconds)
	}
	s.report(b)
	b.ReportMetric(s.median("cpu-s")/s.median("flat-cpu-s"), "times-flat")
}

// BenchmarkRollingUpdate changes each of 1,000 members in place.
func BenchmarkRollingUpdate(b *testing.B) {
	const group = `parameters: {edition: {type: string, default: first}}
resources:
  all:
    type: OS::Heat::ResourceGroup
    update_policy: {rolling_update: {max_batch_size: %d}}
    properties: {count: 1000, resource_def: {type: OS::Heat::Value, properties: {value: {get_param: edition}}}}
`
	for _, batch := range []int{1, 20, 1000} {
		b.Run(fmt.Sprint("batch=", batch), func(b *testing.B) {
			template, s := templateFile(b, fmt.Sprintf(group, batch)), samples{}
			for b.Loop() {
				run := inProcess(b)
				run("install", template, "-d", "bench")
				update := run("deployments", "update", "bench", "-i", "edition=second")
				s.add("s", update.seconds)
				s.add("cpu-s", update.cpuSeconds)
				s.add("peak-MiB", update.peakMiB)
			}
			s.report(b)
		})
	}
}
