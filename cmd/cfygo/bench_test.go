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

func output(b *testing.B, name string, args ...string) string {
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", name, err, out)
	}
	return strings.TrimSpace(string(out))
}

// buildPrograms returns a folder with the programs as "make build" makes them.
func buildPrograms(b *testing.B) string {
	b.Setenv("CGO_ENABLED", "0")
	dir := b.TempDir()
	output(b, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", dir, "../cfy-go", "../cfy-agent")
	return dir
}

// serve returns a new daemon's process id and data folder.
func serve(b *testing.B, program string) (pid, data string) {
	data = b.TempDir()
	daemon := exec.Command(program, "serve", "--data-dir", data, "--listen", "127.0.0.1:0")
	if err := daemon.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		if err := errors.Join(daemon.Process.Signal(os.Interrupt), daemon.Wait()); err != nil {
			b.Error(err)
		}
	})
	for running := false; !running; time.Sleep(time.Millisecond) {
		_, running = datadir.Dir(data).Daemon()
	}
	return strconv.Itoa(daemon.Process.Pid), data
}

func reportResident(b *testing.B, pid string) {
	resident, err := strconv.ParseFloat(output(b, "ps", "-o", "rss=", "-p", pid), 64)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(resident/1024, "resident-MiB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkIdleDaemon reports the resident memory of the real binary, a second
// after it has answered its first command.
func BenchmarkIdleDaemon(b *testing.B) {
	program := filepath.Join(buildPrograms(b), "cfy-go")
	for b.Loop() {
		pid, data := serve(b, program)
		output(b, program, "--data-dir", data, "deployments", "list")
		time.Sleep(time.Second)
		reportResident(b, pid)
	}
}

// BenchmarkAgent reports the size of the real agent, and its resident memory once
// it has run twenty scripts and then sent metrics for five seconds.
func BenchmarkAgent(b *testing.B) {
	dir := buildPrograms(b)
	program := filepath.Join(dir, "cfy-go")
	agent, err := os.Stat(filepath.Join(dir, "cfy-agent"))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		_, data := serve(b, program)
		output(b, program, "--data-dir", data, "install", "../../blueprints/agent-local", "-d", "local")
		b.Cleanup(func() { output(b, program, "--data-dir", data, "uninstall", "local") })
		for range 20 {
			output(b, program, "--data-dir", data, "executions", "start", "execute_operation", "-d", "local", "-p", "operation=cloudify.interfaces.lifecycle.start")
		}
		time.Sleep(5 * time.Second)
		reportResident(b, output(b, "sh", "-c", `cat "$0"/agents/*/agent.pid`, data))
	}
	b.ReportMetric(float64(agent.Size())/(1<<20), "disk-MiB")
}
