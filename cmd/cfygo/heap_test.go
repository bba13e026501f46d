package cfygo

import "testing"

func TestGarbageIsBoundedAtBothEnds(t *testing.T) {
	for live, want := range map[uint64]int{0: 600, 12 << 20: 200, 100 << 20: 100, 512 << 20: 50, 2 << 30: 33} {
		if got := gcPercent(live); got != want {
			t.Errorf("with %d MiB live the pace is %d%%, want %d%%", live>>20, got, want)
		}
	}
}
