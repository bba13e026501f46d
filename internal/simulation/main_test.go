package simulation

import (
	"flag"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

var (
	stride  = flag.Int("sweep.stride", 53, "crash at every nth point; 1 sweeps them all")
	first   = flag.Int("sweep.first", 0, "the first point to crash at")
	verbose = flag.Bool("requests", false, "list each request in the report of a failure")
)

func TestMain(m *testing.M) {
	for _, variable := range openstacktest.New("http://" + cloudHost).Env() {
		name, text, _ := strings.Cut(variable, "=")
		os.Setenv(name, text)
	}
	os.Unsetenv("CFY_GO_SETTLE_TIME")
	// With one thread, the same faults meet the same moments from run to run.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(800)
	os.Exit(m.Run())
}
