package bench

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/datadir"
)

var programs string

func TestMain(m *testing.M) {
	m.Run()
	os.RemoveAll(programs)
}

var build = sync.OnceValue(func() (err error) {
	if programs, err = os.MkdirTemp("", "cfy-go-bench"); err != nil {
		return err
	}
	command := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", programs, "../../cmd/cfy-go",
		"../../cmd/cfy-agent", "./testdata/noop")
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return command.Run()
})

// program returns the path of one, as "make build" makes it.
func program(b *testing.B, name string) string {
	check(b, build())
	return filepath.Join(programs, name)
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// folder holds files, given as each one's name and then its text.
func folder(b *testing.B, files ...string) string {
	dir := b.TempDir()
	for file := range slices.Chunk(files, 2) {
		check(b, os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o700))
	}
	return dir
}

// cost is what a process took, from its start to its end.
type cost struct {
	seconds, cpuSeconds, peakMiB float64
	output                       string
}

func measure(b *testing.B, name string, args ...string) cost {
	command, began := exec.Command(name, args...), time.Now()
	out, err := command.CombinedOutput()
	took := time.Since(began)
	if err != nil {
		b.Fatalf("%s: %v\n%s", name, err, out[max(0, len(out)-4000):])
	}
	c := costOf(command.ProcessState)
	c.seconds, c.output = took.Seconds(), strings.TrimSpace(string(out))
	return c
}

func costOf(ended *os.ProcessState) cost {
	peak := float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	return cost{cpuSeconds: (ended.UserTime() + ended.SystemTime()).Seconds(), peakMiB: peak}
}

// install runs in process, on a new data folder.
func install(b *testing.B, name, blueprint string, args ...string) cost {
	return measure(
		b,
		program(b, name),
		slices.Concat([]string{"--data-dir", b.TempDir(), "install", blueprint, "-d", "bench"}, args)...)
}

// inProcess returns a function that runs quiet commands on one new data folder.
func inProcess(b *testing.B) func(args ...string) cost {
	flags := []string{"--data-dir", b.TempDir(), "--quiet"}
	return func(args ...string) cost { return measure(b, program(b, "cfy-go"), slices.Concat(flags, args)...) }
}

// samples holds each figure's measurements, by its unit.
type samples map[string][]float64

func (s samples) add(unit string, v float64) { s[unit] = append(s[unit], v) }

// addTimes adds the CPU time too, which other work on the machine disturbs less.
func (s samples) addTimes(prefix string, c cost) {
	s.add(prefix+"s", c.seconds)
	s.add(prefix+"cpu-s", c.cpuSeconds)
}

func (s samples) median(unit string) float64 { return percentile(s[unit], 50) }

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*p/100]
}

func (s samples) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit := range s {
		b.ReportMetric(s.median(unit), unit)
	}
}

type daemon struct {
	*client.Client
	data, pid string
	stop      func() cost
}

// serve returns once a daemon on data answers.
func serve(b *testing.B, name, data string, flags ...string) *daemon {
	process := exec.Command(
		program(b, name),
		append([]string{"serve", "--data-dir", data, "--listen", "127.0.0.1:0"}, flags...)...)
	check(b, process.Start())
	d := &daemon{data: data, pid: strconv.Itoa(process.Process.Pid)}
	d.stop = sync.OnceValue(func() cost {
		check(b, errors.Join(process.Process.Signal(os.Interrupt), process.Wait()))
		return costOf(process.ProcessState)
	})
	b.Cleanup(func() { d.stop() })
	for running := false; !running; time.Sleep(time.Millisecond) {
		d.Client, running = connect(datadir.Dir(data))
	}
	return d
}

func residentMiB(b *testing.B, pid string) float64 {
	resident, err := strconv.ParseFloat(measure(b, "ps", "-o", "rss=", "-p", pid).output, 64)
	check(b, err)
	return resident / 1024
}
