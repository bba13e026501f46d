package store

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Members come in rising runs, as from several lists.
func TestARankingKeepsWhatASortWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		best := ranking{query: Query{Descending: random.IntN(4) > 0, Size: 1 + random.IntN(600)}}
		var all []member
		for range 5 {
			first := random.Int64N(5000)
			for i := range random.Int64N(2000) {
				all = append(all, stamp(first+i))
				best.offer(stamp(first + i))
			}
		}
		slices.SortFunc(all, best.compare)
		if got := best.sorted(); !slices.Equal(got, all[:min(len(all), best.wanted())]) {
			t.Fatalf("%+v kept %d that are not the first of %d", best.query, len(got), len(all))
		}
	}
}
