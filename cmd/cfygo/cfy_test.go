package cfygo

import (
	"os"
	"testing"
)

// TestCfy runs Cloudify's own command line, which is on PATH, against the daemon.
func TestCfy(t *testing.T) {
	if os.Getenv("CFY_GO_TEST_CFY") == "" {
		t.Skip("it needs cfy: run \"make test-cfy\"")
	}
	runScripts(t, "testdata/cfy", startFakes)
}
