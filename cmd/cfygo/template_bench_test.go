package cfygo

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/internal/cli"
)

// benchmarkTemplate does all that "install" does, from an empty data folder.
func benchmarkTemplate(b *testing.B, resources string) {
	file := filepath.Join(b.TempDir(), "stack.yaml")
	if err := os.WriteFile(file, []byte("heat_template_version: 2018-08-31\nresources:\n"+resources), 0o600); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		var complaint strings.Builder
		args := []string{"install", file, "--data-dir", b.TempDir(), "--quiet"}
		if cli.Run(b.Context(), args, cli.Environment{Plugins: builtIn(), Out: io.Discard, Err: &complaint}) != 0 {
			b.Fatal(complaint.String())
		}
	}
}

func BenchmarkTemplateChain(b *testing.B) {
	resources := "  r0: {type: OS::Heat::None}\n"
	for i := range 99 {
		resources += fmt.Sprintf("  r%d: {type: OS::Heat::None, depends_on: r%d}\n", i+1, i)
	}
	benchmarkTemplate(b, resources)
}

func BenchmarkTemplateGroup(b *testing.B) {
	for _, count := range []int{100, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			const group = "  g: {type: OS::Heat::ResourceGroup, properties: {count: %d, resource_def: {type: " +
				"OS::Heat::RandomString}}}\n"
			benchmarkTemplate(b, fmt.Sprintf(group, count))
		})
	}
}
