package hub

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/plugins"
)

var empty = map[string]plugins.Operation{"empty": func(context.Context, *plugins.Call) (any, error) { return nil, nil }}

// BenchmarkDispatch times a call from the hub to a journalled result and back, over TLS.
func BenchmarkDispatch(b *testing.B) {
	r := newRig(b, Config{})
	r.startAgent(r.enrolled("vm"), empty)
	_, err := r.run(b.Context(), newCall("vm", "empty"))
	r.must(err)
	for name, call := range map[string]func() *testCall{
		"operation": func() *testCall { return newCall("vm", "empty") },
		"script":    func() *testCall { return scriptCall("vm", "#!/bin/sh\n") },
	} {
		b.Run(name, func(b *testing.B) {
			defer reportCPU(b, cpuTime(b))
			for b.Loop() {
				if _, err := r.run(b.Context(), call()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkFleet runs an operation on each of 5,000 agents, which share this
// process, and so its cores and its disk, with the hub.
func BenchmarkFleet(b *testing.B) {
	const size = 5000
	b.Run("waves", func(b *testing.B) { fleet(b, size, 250) })
	b.Run("rush", func(b *testing.B) { fleet(b, size, size) })
}

// fleet connects wave agents at a time.
func fleet(b *testing.B, size, wave int) {
	r := newRig(b, Config{})
	each := func(do func(i int)) {
		var all sync.WaitGroup
		for i := range size {
			all.Go(func() { do(i) })
		}
		all.Wait()
	}
	setups := make([]wire.Setup, size)
	each(func(i int) {
		setups[i] = r.invite(strconv.Itoa(i))
		_, err := r.registry.change(b.Context(), setups[i].ID, false, func(r *record) error {
			r.Secret = setups[i].Secret
			return nil
		})
		if err != nil {
			b.Error(err)
		}
	})
	began := time.Now()
	for some := range slices.Chunk(setups, wave) {
		for _, setup := range some {
			r.startAgent(setup, empty)
		}
		for _, setup := range some {
			r.await("an agent connects", func() bool { return r.messenger.known(setup.ID).online() })
		}
	}
	connecting := time.Since(began)
	defer reportCPU(b, cpuTime(b))
	for b.Loop() {
		each(func(i int) {
			if _, err := r.run(b.Context(), newCall(strconv.Itoa(i), "empty")); err != nil {
				b.Error(err)
			}
		})
	}
	b.ReportMetric(connecting.Seconds(), "s-to-connect")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// reportCPU adds a figure that other work on the machine hardly moves.
func reportCPU(b *testing.B, before time.Duration) {
	b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
}
