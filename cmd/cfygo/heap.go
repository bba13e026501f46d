package cfygo

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets the heap grow to twice what is live. That is cheap for most work, but a deployment of a million instances
// would take gigabytes for garbage.
const (
	garbageAllowed  = 256 << 20
	leastGCPercent  = 25
	normalGCPercent = 100
)

// limitGarbage collects more often as the heap grows, unless the operator has set GOGC.
func limitGarbage(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	current := normalGCPercent
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		metrics.Read(live)
		if wanted := gcPercent(live[0].Value.Uint64()); wanted != current {
			current = wanted
			debug.SetGCPercent(wanted)
		}
	}
}

func gcPercent(live uint64) int {
	return max(leastGCPercent, int(normalGCPercent*garbageAllowed/max(live, garbageAllowed)))
}
