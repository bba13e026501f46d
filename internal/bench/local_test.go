package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

// idleResources returns a template, and the same for OpenTofu.
func idleResources(count int, chained bool) (template, configuration string) {
	var hot, hcl strings.Builder
	hot.WriteString("heat_template_version: 2018-08-31\nresources:\n")
	for i := range count {
		var before, reference string
		if chained && i > 0 {
			before, reference = fmt.Sprint("r", i-1), fmt.Sprint("terraform_data.r", i-1)
		}
		fmt.Fprintf(&hot, "  r%d: {type: OS::Heat::None, depends_on: [%s]}\n", i, before)
		fmt.Fprintf(&hcl, "resource \"terraform_data\" \"r%d\" { depends_on = [%s] }\n", i, reference)
	}
	return hot.String(), hcl.String()
}

// besideOpenTofu leaves OpenTofu out if it is not installed. Its init is not timed.
func besideOpenTofu(b *testing.B, count int, chained bool, more func(samples)) samples {
	template, configuration := idleResources(count, chained)
	file, s := filepath.Join(folder(b, "stack.yaml", template), "stack.yaml"), samples{}
	tofu, missing := exec.LookPath("tofu")
	for b.Loop() {
		s.addTimes("", install(b, "cfy-go", file))
		if missing == nil {
			dir := "-chdir=" + folder(b, "main.tf", configuration)
			measure(b, tofu, dir, "init")
			s.addTimes("tofu-", measure(b, tofu, dir, "apply", "-auto-approve"))
		}
		more(s)
	}
	s.report(b)
	if missing == nil {
		b.ReportMetric(s.median("tofu-s")/s.median("s"), "times-faster")
	}
	return s
}

func BenchmarkIndependent(b *testing.B) { besideOpenTofu(b, 1000, false, func(samples) {}) }

// BenchmarkChain has as its floor the install of one resource, and 100 commits of one small record.
func BenchmarkChain(b *testing.B) {
	template, _ := idleResources(1, false)
	single := filepath.Join(folder(b, "stack.yaml", template), "stack.yaml")
	s := besideOpenTofu(b, 100, true, func(s samples) {
		backend, err := bolt.Open(filepath.Join(b.TempDir(), "bare.db"))
		check(b, err)
		began := time.Now()
		for i := range 100 {
			check(b, backend.Update(b.Context(), func(w store.Writer) error {
				w.Put("bare", strconv.Itoa(i), []byte("done"))
				return nil
			}))
		}
		s.add("floor-s", time.Since(began).Seconds()+install(b, "cfy-go", single).seconds)
		check(b, backend.Close())
	})
	b.ReportMetric(s.median("s")/s.median("floor-s"), "times-floor")
}

// wide has "count" instances that each run an operation three times.
func wide(b *testing.B, operation string) string {
	return wideWith(b, `imports: [cloudify/types/types.yaml]
plugins: {noop: {executor: central_deployment_agent, install: false}}`, operation)
}

func wideWith(b *testing.B, imports, operation string) string {
	return folder(b, "empty.sh", "#!/bin/sh\n", "blueprint.yaml", fmt.Sprintf(`tosca_definitions_version: cloudify_dsl_1_3
%s
inputs: {count: {type: integer}}
node_templates:
  part:
    type: cloudify.nodes.Root
    capabilities: {scalable: {properties: {default_instances: {get_input: count}}}}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: &step {implementation: %s, executor: central_deployment_agent}
        configure: *step
        start: *step
`, imports, operation))
}

func BenchmarkWideNoop(b *testing.B) {
	blueprint, s := wide(b, "noop.noop.run"), samples{}
	for b.Loop() {
		s.addTimes("", install(b, "noop", blueprint, "-i", "count=1000"))
	}
	s.report(b)
}

// BenchmarkWideScript has as its floor the same 300 scripts, with nothing around them.
func BenchmarkWideScript(b *testing.B) {
	blueprint, s := wide(b, "empty.sh"), samples{}
	for b.Loop() {
		s.addTimes("", install(b, "cfy-go", blueprint, "-i", "count=100"))
		var starters sync.WaitGroup
		began, width := time.Now(), 2*runtime.NumCPU()
		for first := range width {
			starters.Go(func() {
				for i := first; i < 300; i += width {
					if err := exec.Command(filepath.Join(blueprint, "empty.sh")).Run(); err != nil {
						b.Error(err)
					}
				}
			})
		}
		starters.Wait()
		s.add("floor-s", time.Since(began).Seconds())
	}
	s.report(b)
}

func BenchmarkHundredThousand(b *testing.B) { besideATenth(b, 100_000) }

func BenchmarkMillion(b *testing.B) {
	if os.Getenv("CFY_GO_BENCH_MILLION") == "" {
		b.Skip("each round takes minutes and 3 GB: set CFY_GO_BENCH_MILLION")
	}
	besideATenth(b, 1_000_000)
}

// besideATenth installs one large deployment, and one of a tenth of its size.
func besideATenth(b *testing.B, count int) {
	blueprint, s := wide(b, "noop.noop.run"), samples{}
	for b.Loop() {
		s.addTimes("tenth-", install(b, "noop", blueprint, "-i", fmt.Sprint("count=", count/10), "--quiet"))
		whole := install(b, "noop", blueprint, "-i", fmt.Sprint("count=", count), "--quiet")
		s.addTimes("", whole)
		s.add("peak-MiB", whole.peakMiB)
	}
	s.report(b)
	b.ReportMetric(s.median("s")/s.median("tenth-s"), "times-tenth")
}
