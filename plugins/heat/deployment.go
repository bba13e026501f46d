package heat

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Three kinds of mailbox carry software deployments:
//   - the one that a server polls holds, by deployment, the config to run;
//   - the one that is named by the server's id holds the name of the first;
//   - each run has its own for the result, so a late signal cannot end a later run.
const (
	polledBox = "polled"
	// deployedKey holds the properties of the last run, if any input is marked replace_on_change.
	deployedKey = "heat.deployed"
	// deploymentPatience is Heat's default for a whole stack.
	deploymentPatience = time.Hour
)

// deployAt takes CREATE, UPDATE or DELETE.
func deployAt(action string) plugins.Operation {
	return signalled(func(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
		server, err := signals.ReadMailbox(ctx, value.Text(call.Self.Properties["server"]))
		if err != nil {
			return err
		}
		box, polls := server[polledBox].(string)
		if action == "DELETE" {
			if polls && call.Self.Runtime[plan.ResourceID] != nil {
				err = deploy(ctx, call, signals, box, action)
			}
			if err != nil {
				return err
			}
			clear(call.Self.Runtime)
			clear(call.Self.Private)
			return signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
				list(boxes, box, call.Self, nil)
				return nil
			})
		}
		if !polls && call.Self.Properties["signal_transport"] != "NO_SIGNAL" {
			return plugins.Fatalf("resource %q: its server must be one of this deployment, with user_data_format: "+
				"SOFTWARE_CONFIG", call.Self.Node)
		}
		switch before := mappingOf(call.Self.Private[deployedKey]); {
		case !polls:
			call.Engine.Log(slog.LevelWarn,
				"Nothing runs this deployment, as its server does not have user_data_format: SOFTWARE_CONFIG")
		case len(before) > 0 && !value.Equal(replacingInputs(before), replacingInputs(call.Self.Properties)):
			err = redeploy(ctx, call, signals, box, before)
		default:
			err = deploy(ctx, call, signals, box, action)
		}
		if err != nil {
			return err
		}
		call.Self.Runtime[plan.ResourceID] = uuidOf(call.Self)
		delete(call.Self.Private, deployedKey)
		if len(replacingInputs(call.Self.Properties)) > 0 {
			call.Self.Private[deployedKey] = map[string]any(call.Self.Properties)
		}
		return nil
	}).operation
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
func redeploy(ctx context.Context, call *plugins.Call, signals plugins.Signals, box string, before value.Map) error {
	if call.Memo[deployedKey] == nil {
		undo, old := *call, *call.Self
		undo.Self, old.Properties = &old, before
		if err := deploy(ctx, &undo, signals, box, "DELETE"); err != nil {
			return err
		}
		call.Memo[deployedKey] = false
		if err := call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
	}
	return deploy(ctx, call, signals, box, "CREATE")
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

func deploy(ctx context.Context, call *plugins.Call, signals plugins.Signals, box, action string) error {
	source, isConfig := call.Self.Properties["config"].(map[string]any)
	if !isConfig && value.Truthy(call.Self.Properties["config"]) {
		return plugins.Fatalf("resource %q: its config is no software config of this deployment", call.Self.Node)
	}
	if !slices.Contains(actionsOf(call.Self.Properties, source), action) {
		return nil
	}
	run := uuidFrom(call.Self.Mark + call.ID + action)
	url, err := signals.OpenMailbox(ctx, run, deploymentReceiver)
	if err != nil {
		return err
	}
	state, err := signals.ReadMailbox(ctx, run)
	if err == nil && state["listed"] != true {
		var config map[string]any
		if config, err = deriveConfig(call, source, action, url); err != nil {
			return plugins.Fatalf("resource %q: %w", call.Self.Node, err)
		}
		config["id"], config["creation_time"] = run, time.Now().UTC().Format(time.RFC3339)
		err = signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
			list(boxes, box, call.Self, config)
			boxes.Put(run, value.Map{"listed": true})
			return nil
		})
	}
	if err != nil || call.Self.Properties["signal_transport"] == "NO_SIGNAL" {
		return err
	}
	result, answered := state["result"].(map[string]any)
	if !answered {
		return plugins.Wait(deploymentPatience, "server %s to run it", call.Self.Properties["server"])
	}
	return takeResult(call, source, result)
}

// actionsOf lets a SoftwareComponent's own configs decide.
func actionsOf(properties value.Map, source map[string]any) (actions []string) {
	if source["configs"] == nil {
		return value.Strings(properties["actions"])
	}
	for _, config := range mappings(source["configs"]) {
		actions = append(actions, value.Strings(config["actions"])...)
	}
	return actions
}

// list replaces what a server is to run for a deployment, or with nil removes it.
func list(boxes plugins.Mailboxes, box string, deployment *plugins.Instance, config map[string]any) {
	listed, key := boxes.Get(box), uuidOf(deployment)
	if listed == nil {
		return
	}
	if earlier, ran := mappingOf(listed[key])["id"].(string); ran {
		boxes.Put(earlier, nil)
	}
	listed[key] = config
	if config == nil {
		delete(listed, key)
	}
	boxes.Put(box, listed)
}

func takeResult(call *plugins.Call, source, result map[string]any) error {
	var reasons []string
	for _, name := range []string{"deploy_stdout", "deploy_stderr", "deploy_status_code"} {
		call.Self.Runtime[name] = result[name]
	}
	if code := result["deploy_status_code"]; value.Truthy(code) && code != "0" {
		reasons = append(reasons, "exit code "+value.Text(code))
	}
	for _, output := range mappings(source["outputs"]) {
		name := value.Text(output["name"])
		v, given := result[name]
		call.Self.Runtime[name] = v
		if given && output["error_output"] == true {
			reasons = append(reasons, name+": "+value.Text(v))
		}
	}
	if reasons == nil {
		return nil
	}
	const shown = 2000
	if complaint, _ := result["deploy_stderr"].(string); complaint != "" {
		reasons = append(reasons, strings.ToValidUTF8(strings.TrimSpace(complaint[max(len(complaint)-shown, 0):]), ""))
	}
	return plugins.Fatalf("it failed on the server: %s", strings.Join(reasons, ": "))
}

// receiveAtDeployment keeps the first result.
func receiveAtDeployment(signal plugins.Signal, boxes plugins.Mailboxes) (plugins.Answer, error) {
	result, err := readSignal(signal)
	if run := boxes.Get(signal.Mailbox); err == nil && run["result"] == nil && result["deploy_status"] != "IN_PROGRESS" {
		run["result"] = result
		boxes.Put(signal.Mailbox, run)
	}
	return plugins.Answer{Body: map[string]any{}}, err
}

// receiveAtServer answers the request collector of os-collect-config.
func receiveAtServer(signal plugins.Signal, boxes plugins.Mailboxes) (plugins.Answer, error) {
	if !signal.Poll {
		return plugins.Answer{}, errOnlyPolled
	}
	configs := slices.SortedFunc(maps.Values(boxes.Get(signal.Mailbox)), func(a, b any) int {
		by := func(key string) int { return cmp.Compare(value.Text(mappingOf(a)[key]), value.Text(mappingOf(b)[key])) }
		return cmp.Or(by("name"), by("id"))
	})
	metadata, _ := polledBoard(signal.Mailbox).latest(boxes)
	polled := map[string]any{}
	maps.Copy(polled, metadata)
	polled["deployments"] = append([]any{}, configs...)
	return plugins.Answer{Body: polled}, nil
}

// pollable lets deployments find, by its id, a server that create has made.
func pollable(create plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		result, err := create(ctx, call)
		signals, ok := call.Engine.(plugins.Signals)
		if ok && err == nil && call.Self.Properties["user_data_format"] == softwareConfig {
			err = putMailbox(ctx, signals, value.Text(call.Self.Runtime[plan.ResourceID]),
				value.Map{polledBox: uuidOf(call.Self)})
		}
		return result, err
	}
}

// unpollable voids a server's URL before remove deletes it.
func unpollable(remove plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		signals, ok := call.Engine.(plugins.Signals)
		if ok && call.Self.Properties["user_data_format"] == softwareConfig && call.Memo[polledBox] == nil {
			err := signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
				for _, config := range boxes.Get(uuidOf(call.Self)) {
					boxes.Put(value.Text(mappingOf(config)["id"]), nil)
				}
				boxes.Put(uuidOf(call.Self), nil)
				boxes.Put(value.Text(call.Self.Runtime[plan.ResourceID]), nil)
				return nil
			})
			if err != nil {
				return nil, err
			}
			call.Memo[polledBox] = false
		}
		return remove(ctx, call)
	}
}
