package heat

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	// deployedKey holds the properties of the last run, if any input is marked replace_on_change.
	deployedKey = "heat.deployed"
	// unfinishedKey is set while a deployment has an id, and has never succeeded.
	unfinishedKey = "heat.unfinished"
	// suspendedKey is set while the server is suspended with the deployment.
	suspendedKey = "heat.suspended"
	// definitionKey is where an operation notes a config that it has found by id, as that may be deleted meanwhile.
	definitionKey = "heat.definition"
)

func addDeployments(operations map[string]plugins.Operation, start starter) {
	for _, typeName := range []string{"OS::Heat::SoftwareDeployment", "OS::Heat::StructuredDeployment"} {
		operations[typeName+".create"] = deployAt("CREATE")
		operations[typeName+".update"] = deployAt("UPDATE")
		operations[typeName+".delete"] = undeploy(start)
	}
}

// placement says where the server of a deployment is.
type placement int

const (
	// unreachable is a server that will never ask for its deployments.
	unreachable placement = iota
	// polling is one of the same deployment.
	polling
	// elsewhere is any that a stack does not hold itself. If it is of another project, it never learns of them.
	elsewhere
)

func placeServer(ctx context.Context, call *plugins.Call, signals plugins.Signals) (place placement, err error) {
	err = signals.ViewMailboxes(ctx, func(boxes plugins.Mailboxes) {
		server := boxes.Get(value.Text(call.Self.Properties["server"]))
		if _, isStack := boxes.Software().Stack(); isStack && server == nil {
			place = elsewhere
		} else if server[polledBox] != nil {
			place = polling
		}
	})
	return place, err
}

// resolveConfig replaces the id of a config among the properties by its definition.
func resolveConfig(ctx context.Context, call *plugins.Call) (found bool, err error) {
	id, _ := call.Self.Properties["config"].(string)
	if id == "" {
		return true, nil
	}
	if call.Memo[definitionKey] == nil {
		definition, err := findDefinition(ctx, call, id)
		if definition == nil {
			return false, err
		}
		call.Memo[definitionKey] = definition
	}
	call.Self.Properties["config"] = call.Memo[definitionKey]
	return true, nil
}

// deployAt takes any action but DELETE.
func deployAt(action string) plugins.Operation {
	return signalled(func(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
		place, badServer := placeServer(ctx, call, signals)
		found, badConfig := resolveConfig(ctx, call)
		err := cmp.Or(badServer, badConfig)
		switch before := mappingOf(call.Self.Private[deployedKey]); {
		case err != nil:
		case place == unreachable && call.Self.Properties["signal_transport"] != "NO_SIGNAL":
			err = plugins.Fatalf("resource %q: its server must be one of this deployment, with user_data_format: "+
				"SOFTWARE_CONFIG. One that was adopted still asks Heat, until it is replaced", call.Self.Node)
		case place == unreachable:
			call.Engine.Log(slog.LevelWarn,
				"Nothing runs this deployment, as its server does not have user_data_format: SOFTWARE_CONFIG")
		case !found && (action == "SUSPEND" || action == "RESUME"): // as for DELETE
		case !found:
			err = plugins.Fatalf("resource %q: there is no software config %.80q", call.Self.Node,
				call.Self.Properties["config"])
		case len(before) > 0 && !value.Equal(replacingInputs(before), replacingInputs(call.Self.Properties)):
			err = redeploy(ctx, call, signals, before)
		default:
			err = deploy(ctx, call, signals, action)
		}
		if err != nil {
			return err
		}
		call.Self.Runtime[plan.ResourceID] = uuidOf(call.Self)
		delete(call.Self.Private, suspendedKey)
		if action == "SUSPEND" && place == polling {
			call.Self.Private[suspendedKey] = true
		}
		delete(call.Self.Private, unfinishedKey)
		noteDeployed(call)
		return nil
	}).operation
}

func noteDeployed(call *plugins.Call) {
	delete(call.Self.Private, deployedKey)
	if len(replacingInputs(call.Self.Properties)) > 0 {
		call.Self.Private[deployedKey] = map[string]any(call.Self.Properties)
	}
}

func undeploy(start starter) plugins.Operation {
	return signalled(func(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
		due, err := isDeleteDue(ctx, call, signals, start)
		if err == nil && due && call.Self.Private[suspendedKey] != nil {
			due, err = wakeServer(ctx, call, start)
		}
		if err == nil && due {
			err = deploy(ctx, call, signals, "DELETE")
		}
		if err != nil {
			return err
		}
		err = signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
			endRun(boxes, call.Self)
			return nil
		})
		if err == nil {
			clear(call.Self.Runtime)
			clear(call.Self.Private)
		}
		return err
	}).operation
}

// isDeleteDue tells whether there is something to undo, a config that does so, and a server to run that.
func isDeleteDue(ctx context.Context, call *plugins.Call, signals plugins.Signals, start starter) (bool, error) {
	if call.Self.Runtime[plan.ResourceID] == nil || call.Self.Private[unfinishedKey] != nil {
		return false, nil
	}
	p := call.Self.Properties
	found, err := resolveConfig(ctx, call)
	if !found || !slices.Contains(actionsOf(p, mappingOf(p["config"])), "DELETE") {
		return false, err
	}
	place, err := placeServer(ctx, call, signals)
	if err != nil || place != elsewhere {
		return place == polling, err
	}
	s, err := start(call)
	if err != nil {
		return false, err
	}
	_, err = s.Get(ctx, cloud.Server, value.Text(p["server"]))
	if cloud.IsGone(err) {
		return false, nil
	}
	return true, err
}

// wakeServer resumes the server of a deployment, which could not run it otherwise.
func wakeServer(ctx context.Context, call *plugins.Call, start starter) (exists bool, err error) {
	s, err := start(call)
	if err == nil {
		_, err = s.Servers().SetPower(ctx, value.Text(call.Self.Properties["server"]), cloud.Resumed)
	}
	return err == nil, cloud.IgnoreGone(err)
}

// replacingInputs returns the values of the inputs that are marked replace_on_change.
func replacingInputs(properties map[string]any) map[string]any {
	values := map[string]any{}
	for _, input := range mappings(mappingOf(properties["config"])["inputs"]) {
		name := value.Text(input["name"])
		if input["replace_on_change"] == true {
			values[name] = mappingOf(properties["input_values"])[name]
		}
	}
	return values
}

// redeploy runs DELETE as the deployment was before, and then CREATE.
func redeploy(ctx context.Context, call *plugins.Call, signals plugins.Signals, before value.Map) error {
	if call.Memo[deployedKey] == nil {
		undo, old := *call, *call.Self
		undo.Self, old.Properties = &old, before
		if err := deploy(ctx, &undo, signals, "DELETE"); err != nil {
			return err
		}
		call.Memo[deployedKey] = false
		if err := call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
	}
	return deploy(ctx, call, signals, "CREATE")
}

func checkDeployment(ctx context.Context, call *plugins.Call) error {
	signals, err := signalsOf(call)
	if err != nil {
		return err
	}
	advertised, err := signals.Advertised(ctx)
	if err == nil && !advertised {
		return plugins.Fatalf("resource %q: servers must reach this manager for their software deployments: %s",
			call.Self.Node, advertiseHint)
	}
	return err
}
