package heat

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// A run is one action of a software deployment. Its id is that of its derived config, and names a
// mailbox of its own, so a late signal cannot end a later run.
const (
	// runKey holds the present run, in the mailbox that is named by the deployment's id.
	runKey = "run"
	// deploymentKey holds the deployment's id in the mailbox of a run. Before it does, resultKey holds any signal.
	deploymentKey = "deployment"
	resultKey     = "result"
	// deploymentPatience is Heat's default for a whole stack.
	deploymentPatience = time.Hour
)

var standardOutputs = []string{"deploy_stdout", "deploy_stderr", "deploy_status_code"}

// deploy has the server run an action, if that is one of the deployment's, and waits for the result.
func deploy(ctx context.Context, call *plugins.Call, signals plugins.Signals, action string) error {
	source := mappingOf(call.Self.Properties["config"])
	if !slices.Contains(actionsOf(call.Self.Properties, source), action) {
		return nil
	}
	id, run := uuidOf(call.Self), uuidFrom(call.Self.Mark+call.ID+action)
	url, err := signals.OpenMailbox(ctx, run, deploymentReceiver)
	if err != nil {
		return err
	}
	present, err := signals.ReadMailbox(ctx, id)
	if err == nil && present[runKey] != run {
		err = beginRun(ctx, call, signals, run, action, url)
	}
	if err != nil {
		return err
	}
	if call.Self.Runtime[plan.ResourceID] == nil {
		call.Self.Runtime[plan.ResourceID], call.Self.Private[unfinishedKey] = id, true
	}
	var deployment *plugins.SoftwareDeployment
	var timeout time.Duration
	err = signals.ViewMailboxes(ctx, func(boxes plugins.Mailboxes) {
		deployment = boxes.Software().Deployment(id)
		timeout, _ = boxes.Software().Stack()
	})
	switch {
	case err != nil, call.Self.Properties["signal_transport"] == "NO_SIGNAL", deployment == nil && action == "DELETE":
		return err
	case deployment == nil:
		return plugins.Fatalf("the software deployment %s has been deleted", id)
	case deployment.Status != plugins.SoftwareComplete && deployment.Status != plugins.SoftwareFailed:
		return plugins.Wait(max(timeout, deploymentPatience), "server %s to run it", deployment.Server)
	}
	return takeResult(call, source, deployment)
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

// beginRun replaces what the server is to run for a deployment.
func beginRun(ctx context.Context, call *plugins.Call, signals plugins.Signals, run, action, url string) error {
	config, err := deriveConfig(ctx, call, signals, action, url)
	if err != nil {
		// Else a signal through Heat's API could find this mailbox, and not that of a later run.
		return cmp.Or(putMailbox(ctx, signals, run, nil), err)
	}
	config.ID, config.Content = run, call.Tainted(config.Content)
	p, id := call.Self.Properties, uuidOf(call.Self)
	return signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
		deployment := &plugins.SoftwareDeployment{
			ID: id, Server: value.Text(p["server"]), Config: run, Action: action, Inputs: mappingOf(p["input_values"]),
			Status: plugins.SoftwareInProgress, Reason: "Deploy data available",
			Execution: call.Execution, CreatedAt: config.CreatedAt,
		}
		if earlier := boxes.Software().Deployment(id); earlier != nil {
			deployment.CreatedAt, deployment.UpdatedAt = earlier.CreatedAt, config.CreatedAt
		}
		mailbox := boxes.Get(run)
		if result, early := mailbox[resultKey].(map[string]any); early {
			conclude(deployment, config, result)
		} else if p["signal_transport"] == "NO_SIGNAL" {
			deployment.Status, deployment.Reason = plugins.SoftwareComplete, "Not waiting for outputs signal"
		}
		endRun(boxes, call.Self)
		boxes.Put(id, value.Map{runKey: run})
		boxes.Put(run, value.Map{deploymentKey: id})
		boxes.Software().PutConfig(run, config)
		boxes.Software().PutDeployment(id, deployment)
		return nil
	})
}

// endRun removes all that is stored of a deployment's present run, and voids its URL.
func endRun(boxes plugins.Mailboxes, deployment *plugins.Instance) {
	id := uuidOf(deployment)
	if run, began := boxes.Get(id)[runKey].(string); began {
		boxes.Put(run, nil)
		boxes.Put(id, nil)
		boxes.Software().PutConfig(run, nil)
		boxes.Software().PutDeployment(id, nil)
	}
	unlistFormat1(boxes, value.Text(deployment.Properties["server"]), id)
}

// receiveAtDeployment keeps the first result.
func receiveAtDeployment(signal plugins.Signal, boxes plugins.Mailboxes) (plugins.Answer, error) {
	answer := plugins.Answer{Body: map[string]any{}}
	result, err := readSignal(signal)
	if err != nil || result["deploy_status"] == string(plugins.SoftwareInProgress) {
		return answer, err
	}
	run, software := boxes.Get(signal.Mailbox), boxes.Software()
	id, begun := run[deploymentKey].(string)
	if !begun {
		if run[resultKey] == nil {
			boxes.Put(signal.Mailbox, value.Map{resultKey: result})
		}
		return answer, nil
	}
	deployment, config := software.Deployment(id), software.Config(signal.Mailbox)
	if deployment != nil && config != nil && deployment.Status == plugins.SoftwareInProgress {
		conclude(deployment, config, result)
		software.PutDeployment(id, deployment)
	}
	return answer, nil
}

// conclude enters in a deployment what its server has sent.
func conclude(deployment *plugins.SoftwareDeployment, config *plugins.SoftwareConfig, result map[string]any) {
	deployment.Outputs, deployment.UpdatedAt = value.Map{}, time.Now()
	for _, name := range standardOutputs {
		deployment.Outputs[name] = result[name]
	}
	var failures []string
	if code := result["deploy_status_code"]; value.Truthy(code) && code != "0" {
		failures = append(failures, "exit code "+value.Text(code))
	}
	for _, output := range mappings(value.Reveal(config.Content["outputs"])) {
		name := value.Text(output["name"])
		if v, given := result[name]; given {
			deployment.Outputs[name] = v
			if output["error_output"] == true {
				failures = append(failures, name+": "+value.Text(v))
			}
		}
	}
	deployment.Status, deployment.Reason = plugins.SoftwareComplete, "Outputs received"
	if failures != nil {
		deployment.Status, deployment.Reason = plugins.SoftwareFailed, strings.Join(failures, ": ")
	}
}

func takeResult(call *plugins.Call, source map[string]any, deployment *plugins.SoftwareDeployment) error {
	for _, name := range standardOutputs {
		call.Self.Runtime[name] = deployment.Outputs[name]
	}
	for _, output := range mappings(source["outputs"]) {
		name := value.Text(output["name"])
		call.Self.Runtime[name] = deployment.Outputs[name]
	}
	if deployment.Status == plugins.SoftwareComplete {
		return nil
	}
	const shown = 2000
	reason := cmp.Or(deployment.Reason, "no reason given")
	if complaint, _ := deployment.Outputs["deploy_stderr"].(string); complaint != "" {
		reason += ": " + strings.ToValidUTF8(strings.TrimSpace(complaint[max(len(complaint)-shown, 0):]), "")
	}
	return plugins.Fatalf("it failed on the server: %s", reason)
}
