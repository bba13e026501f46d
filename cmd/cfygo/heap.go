package cfygo

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go collects when there is as much garbage as live data. With a small heap that is all the
// time, and a deployment of a million instances would take gigabytes for garbage.
const (
	leastGarbage = 24 << 20
	mostGarbage  = 256 << 20
	// leastGCPercent wins over mostGarbage, as each collection reads all that is live.
	leastGCPercent = 33
	// smallestHeap is what Go's pacer takes a smaller one for.
	smallestHeap = 4 << 20
)

// paceCollector sets the pace anew after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// The next collection finds this unused. It has a pointer, so that it is allocated by itself.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func gcPercent(live uint64) int {
	live = max(live, smallestHeap)
	garbage := min(max(live, leastGarbage), mostGarbage)
	return max(leastGCPercent, int(100*garbage/live))
}
