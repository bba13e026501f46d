package cfygo

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/datadir"
)

// BenchmarkIdleDaemon reports the resident memory of the real binary, a second
// after it has answered its first command.
func BenchmarkIdleDaemon(b *testing.B) {
	run := func(name string, args ...string) string {
		out, err := exec.Command(name, args...).CombinedOutput()
		if err != nil {
			b.Fatalf("%s: %v\n%s", name, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	program := filepath.Join(b.TempDir(), "cfy-go")
	run("go", "build", "-o", program, "../cfy-go")
	for b.Loop() {
		data := b.TempDir()
		daemon := exec.Command(program, "serve", "--data-dir", data, "--listen", "127.0.0.1:0")
		if err := daemon.Start(); err != nil {
			b.Fatal(err)
		}
		for running := false; !running; time.Sleep(time.Millisecond) {
			_, running = datadir.Dir(data).Daemon()
		}
		run(program, "--data-dir", data, "deployments", "list")
		time.Sleep(time.Second)
		resident, err := strconv.ParseFloat(run("ps", "-o", "rss=", "-p", strconv.Itoa(daemon.Process.Pid)), 64)
		if err := errors.Join(err, daemon.Process.Signal(os.Interrupt), daemon.Wait()); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(resident/1024, "resident-MiB")
		b.ReportMetric(0, "ns/op")
	}
}
