package tosca

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

// choice is one invocation for a node that finds something in the cloud.
type choice struct {
	cloud.Step
	runtime cloud.Object
}

// choices has, by function, how each kind of node chooses, and the runtime properties that tell users what.
var choices = map[string]struct {
	choose cloud.Action[*choice]
	shown  []string
}{
	"tosca.choose_machine":          {chooseMachine, []string{"flavor", "image"}},
	"tosca.choose_network":          {chooseNetwork, []string{"network"}},
	"tosca.choose_external_network": {chooseExternalNetwork, []string{"network"}},
	"tosca.choose_user_data":        {chooseUserData, nil},
}

// chooser implements plugins.Forecaster.
type chooser struct{ start cloud.Starter[*choice] }

func newChooser(driver *cloud.Driver) chooser {
	return chooser{func(call *plugins.Call) (*choice, error) {
		step, err := driver.NewStep(call)
		return &choice{step, cloud.Object(call.Self.Runtime)}, err
	}}
}

func (c chooser) operations() map[string]plugins.Operation {
	operations := map[string]plugins.Operation{}
	for function, kind := range choices {
		operations[function] = c.start.Operation(kind.choose)
	}
	return operations
}

func (c chooser) preflight(ctx context.Context, call *plugins.Call) error {
	if kind, chooses := choices[call.Function]; chooses && !given.Pending(map[string]any(call.Self.Properties)) {
		return c.start.Preflight(ctx, call, kind.choose)
	}
	return nil
}

func (chooser) Choices(node *plan.Node) []string {
	return choices[node.Operations[cloud.CreateOperation].Function].shown
}

func (c chooser) Forecast(ctx context.Context, call *plugins.Call) (value.Map, error) {
	if given.Pending(map[string]any(call.Self.Properties)) {
		return nil, plugins.Fatalf("what %s asks for is known only later", call.Self.Node)
	}
	_, err := c.start.Operation(choices[call.Function].choose)(ctx, call)
	return call.Self.Runtime, err
}

// chosenKey is the private property that has, for each thing, the digest of what is asked now under "asked", and what
// was chosen under each digest.
const chosenKey = "tosca.chosen"

// keep returns what was chosen before, while the same is asked or a rollback asks for it again. Else it picks anew.
func (c *choice) keep(thing string, asked any, pick func() (cloud.Object, error)) (cloud.Object, error) {
	record := cloud.Object(c.Instance.Private).Child(chosenKey).Child(thing)
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(value.SpacedJSON(asked))))
	returning := c.Call.Update != nil && c.Call.Update.Returns != 0
	if record[digest] == nil || record["asked"] != digest && !returning {
		picked, err := pick()
		if err != nil {
			return nil, fmt.Errorf("the %s of %s: %w", thing, c.owner(), err)
		}
		record[digest] = map[string]any(picked)
	}
	record["asked"] = digest
	return record.Object(digest), nil
}

// owner is the node of the template that the choice is for.
func (c *choice) owner() string {
	name := string(c.Instance.Node)
	if owner := name[:max(strings.LastIndexByte(name, '.'), 0)]; owner != "deployment" {
		return fmt.Sprintf("%q", owner)
	}
	return "the deployment"
}

// candidate is something in the cloud, with why it is not chosen.
type candidate struct {
	cloud.Object
	why string
}

// undecided is the error that names the candidates, and the input that settles it.
func undecided(problem, input string, candidates []candidate) error {
	const shown = 30
	var lines strings.Builder
	for i, c := range candidates {
		if i == shown {
			fmt.Fprintf(&lines, "\n  and %d more", len(candidates)-shown)
			break
		}
		fmt.Fprintf(&lines, "\n  %s: %s", c.Text("name"), c.why)
	}
	return plugins.Fatalf("%s; name one in the input %s%s", problem, input, lines.String())
}

// only returns the fields that a choice keeps.
func only(o cloud.Object, fields ...string) cloud.Object {
	kept := cloud.Object{}
	for _, field := range fields {
		kept[field] = o[field]
	}
	return kept
}
