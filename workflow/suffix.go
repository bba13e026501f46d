package workflow

import (
	"math/rand/v2"
	"strconv"
)

// InstanceSuffixes returns a source of the random part of instances' ids. They
// rise by random steps, so that instances which run together are stored together
// and a commit writes few pages. The steps are short enough for the largest
// deployment not to come round again, which would scatter neighbours.
func InstanceSuffixes() func() string {
	const (
		longestStep = 36 * 36
		all         = longestStep * longestStep * longestStep
	)
	last := rand.Int64N(all)
	return func() string {
		last = (last + 1 + rand.Int64N(longestStep)) % all
		return strconv.FormatInt(all+last, 36)[1:]
	}
}
