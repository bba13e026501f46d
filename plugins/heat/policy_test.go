package heat

import (
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
)

func TestAPercentageMovesAtLeastOneMemberAndStaysInBounds(t *testing.T) {
	group := value.Map{"min_size": int64(1), "max_size": int64(20)}
	for _, c := range []struct{ size, percent, step, want int64 }{
		{3, 10, 0, 4}, {3, -10, 0, 2}, {10, 25, 0, 12}, {10, -25, 0, 8}, {10, -10, 4, 6}, {15, 100, 0, 20}, {2, -100, 0, 1},
	} {
		policy := value.Map{
			"adjustment_type": "percent_change_in_capacity", "scaling_adjustment": c.percent, "min_adjustment_step": c.step,
		}
		if got := adjusted(c.size, policy, group); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
