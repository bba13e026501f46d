package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/wagon/wagontest"
)

// BenchmarkPythonPlugin has as its peer what Cloudify does for each operation: start an interpreter on
// upstream's dispatcher, which imports the plugin. The wheels that wagontest.WheelsVariable names must include boto3's.
func BenchmarkPythonPlugin(b *testing.B) {
	if os.Getenv(wagontest.WheelsVariable) == "" {
		b.Skip(wagontest.WheelsVariable + " names no folder of wheels")
	}
	const instances, operations = 100, 300
	wagon, _ := wagontest.WithSDK(b, "heavy", folder(b, "heavy.py", "import boto3\ndef run(**_): pass\n"),
		os.Getenv(wagontest.WheelsVariable))
	types := filepath.Join(folder(b, "plugin.yaml",
		"plugins: {heavy: {executor: central_deployment_agent, package_name: heavy, package_version: '1.0'}}\n"),
		"plugin.yaml")
	blueprint := wideWith(b, "imports: [cloudify/types/types.yaml, 'plugin:heavy']", "heavy.heavy.run")
	data, s := b.TempDir(), samples{}
	cfyGo := func(args ...string) cost {
		return measure(b, program(b, "cfy-go"), append([]string{"--data-dir", data, "--quiet"}, args...)...)
	}
	cfyGo("plugins", "upload", wagon, "-y", types)
	cfyGo("install", blueprint, "-d", "first", "-i", "count=1") // which builds the environment
	python, err := filepath.Glob(filepath.Join(data, "python", "environments", "*", "bin", "python"))
	check(b, err)
	for round := 0; b.Loop(); round++ {
		own := cfyGo("install", blueprint, "-d", fmt.Sprint("round", round), "-i", fmt.Sprint("count=", instances)).seconds
		began := time.Now()
		inParallel(b, runtime.NumCPU(), operations, func(string) error { return dispatch(python[0], b.TempDir()) })
		peer := time.Since(began).Seconds()
		s.add("s", own)
		s.add("peer-s", peer)
		s.add("times-faster", peer/own)
	}
	s.report(b)
}

func dispatch(python, dir string) error {
	const input = `{"cloudify_context": {"type": "operation", "task_name": "heavy.run", "local": true},
		"args": [], "kwargs": {}}`
	if err := os.WriteFile(filepath.Join(dir, "input.json"), []byte(input), 0o600); err != nil {
		return err
	}
	if printed, err := exec.Command(python, "-m", "cloudify.dispatch", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, printed)
	}
	output, err := os.ReadFile(filepath.Join(dir, "output.json"))
	if err == nil && string(output) != `{"type": "result", "payload": null}` {
		return fmt.Errorf("the dispatcher has written %s", output)
	}
	return err
}
