package cfygo

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat/origin/origintest"
)

// oldHeat is the command
//
//	old-heat start | adopts EXPORT | has STACK TEMPLATE | untouched | holdings
//	old-heat status PATH STATUS | snapshots PATH | polls PATH SERVER | unsettles PATH RESOURCE | fails PATH ACTION
//
// It is the Heat in the fake cloud's catalog, and at $HEAT. STACK is a plugins.LiveStack in YAML.
func oldHeat(ts *testscript.TestScript, _ bool, args []string) {
	f := ts.Value("fakes").(*fakes)
	switch args[0] {
	case "start":
		f.heat = origintest.Start(f.t)
		f.cloud.Orchestrate(f.heat.URL())
		ts.Setenv("HEAT", f.heat.URL())
	case "adopts":
		var exported value.Map
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[1])), &exported))
		f.heat.Add(origintest.FromExport(exported))
	case "has":
		described, err := yaml.Decode(args[1], []byte(os.Expand(ts.ReadFile(args[1]), ts.Getenv)))
		ts.Check(err)
		live := &plugins.LiveStack{Template: ts.ReadFile(args[2])}
		ts.Check(json.Unmarshal([]byte(value.SpacedJSON(described)), live))
		f.heat.Add(live)
	case "status":
		f.heat.SetStatus(args[1], args[2])
	case "snapshots":
		f.heat.SetSnapshots(args[1], 1)
	case "polls":
		f.heat.Poll(args[1], args[2])
	case "unsettles":
		f.heat.Unsettle(args[1], args[2], "replaced")
	case "fails":
		f.heat.FailNext(args[1], args[2])
	case "untouched":
		if changes := f.heat.Changes(); len(changes) > 0 {
			ts.Fatalf("Heat has been asked for %q", changes)
		}
	case "holdings":
		if harm := f.heat.Harm(); len(harm) > 0 {
			ts.Fatalf("Heat has done %q", harm)
		}
		fmt.Fprint(ts.Stdout(), strings.Join(f.heat.Holdings(), "\n"))
	default:
		ts.Fatalf("unknown: old-heat %s", args[0])
	}
}
