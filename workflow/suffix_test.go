package workflow

import (
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

func TestTheLargestDeploymentsSuffixesDoNotInterleave(t *testing.T) {
	next, falls := InstanceSuffixes(), 0
	first := next()
	last := first
	for range plan.MaxInstances {
		suffix := next()
		if suffix <= last {
			falls++
		}
		last = suffix
	}
	if falls > 1 || falls == 1 && last >= first {
		t.Errorf("from %s to %s they came round %d times", first, last, falls)
	}
}
