package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// installation is one run of the install command.
type installation struct {
	*app
	source   sourceFlags
	create   deploymentFlags
	run      runFlags
	workflow string
	// undo takes back, last first, what this run has stored.
	undo []func(context.Context) error
}

// installed is what install prints as JSON.
type installed struct {
	Blueprint  string    `json:"blueprint_id"`
	Deployment string    `json:"deployment_id"`
	Execution  string    `json:"execution_id"`
	Outputs    value.Map `json:"outputs"`
	Stale      []string  `json:"stale,omitempty"`
}

func installCommand(a *app) *cobra.Command {
	in := &installation{app: a}
	command := a.online("install PATH", "Upload a blueprint, make a deployment and install it; repeat it to continue",
		oneArgument, in.install)
	in.source.register(command)
	in.create.register(command)
	in.run.register(a, command)
	command.Flags().StringVarP(&in.workflow, "workflow-id", "w", "install", "the `workflow` to run")
	command.Flags().Bool("validate", true, "an upload is always validated")
	return command
}

func (in *installation) install(ctx context.Context, args []string) error {
	deployment, execution, err := in.begin(ctx, args[0])
	if err != nil {
		for _, undo := range slices.Backward(in.undo) {
			if failure := undo(context.WithoutCancel(ctx)); failure != nil {
				in.warn("%v", failure)
			}
		}
		return err
	}
	result := installed{Blueprint: deployment.Blueprint, Deployment: deployment.ID, Execution: deployment.LatestExecution}
	if execution == nil {
		in.tell("Deployment %s is installed already", deployment.ID)
	} else if ended, err := follow(ctx, in.app, execution, execution.Events, in.run.followFlags); err != nil {
		return withAdvice(ended, err,
			`Repeat the command to go on from there, or remove what it has made with "cfy-go uninstall %s"`, deployment.ID)
	} else {
		result.Execution = execution.ID
	}
	outputs, err := in.outputs(ctx, deployment)
	if err != nil {
		return err
	}
	result.Outputs, result.Stale = outputs.Outputs, outputs.Stale
	if err := conclude(in.app, result, "Installed deployment %s", deployment.ID); err != nil || in.json {
		return err
	}
	in.printValues(outputs.Outputs, deployment.Outputs)
	return nil
}

// outputs spares the manager the reading of a whole deployment that declares none.
func (in *installation) outputs(ctx context.Context, deployment *client.Deployment) (*client.Outputs, error) {
	if len(deployment.Outputs) == 0 {
		return &client.Outputs{Outputs: value.Map{}}, nil
	}
	return fetchOutputs(ctx, in.app, deployment.ID)
}

// begin returns no execution if there is nothing left to do.
func (in *installation) begin(ctx context.Context, location string) (*client.Deployment, *client.Execution, error) {
	s, badSource := in.source.locate(ctx, location)
	id := cmp.Or(in.create.deployment, in.create.blueprint, s.defaultID())
	create, badInputs := in.create.request()
	start, badParameters := in.run.request(id, in.workflow)
	if err := cmp.Or(badSource, badInputs, badParameters); err != nil {
		return nil, nil, err
	}
	existing, err := found(in.api.Deployment(ctx, id))
	if err != nil {
		return nil, nil, err
	}
	if create.Blueprint, err = in.upload(ctx, s, id, existing); err != nil {
		return nil, nil, err
	}
	create.IfAbsent = existing != nil
	deployment, err := createDeployment(ctx, in.app, id, create)
	if err != nil {
		return nil, nil, err
	}
	if existing == nil {
		in.undo = append(in.undo, func(ctx context.Context) error { return in.api.DeleteDeployment(ctx, id, false) })
	}
	if in.workflow == "install" && deployment.InstallationStatus == "active" &&
		deployment.LatestExecutionStatus != "in_progress" {
		return deployment, nil, nil
	}
	execution, err := startOrContinue(ctx, in.app, deployment, start)
	return deployment, execution, err
}

// found turns "not found" into nil.
func found[T any](record *T, err error) (*T, error) {
	if client.NotFound.Is(err) {
		return nil, nil
	}
	return record, err
}

// upload returns the id under which the deployment's blueprint is stored.
func (in *installation) upload(
	ctx context.Context, s source, deployment string, existing *client.Deployment,
) (string, error) {
	upload, err := in.pack(ctx, s)
	if err != nil {
		return "", err
	}
	upload.For = deployment
	id := cmp.Or(in.create.blueprint, s.defaultID())
	if existing != nil {
		id = cmp.Or(in.create.blueprint, existing.Blueprint)
	}
	err = in.uploadAs(ctx, id, upload, s)
	switch {
	case !client.BlueprintInUse.Is(err):
	case existing != nil && existing.Blueprint == id:
		in.warn("%v: going on with the files that were uploaded", err)
		return id, nil
	case in.create.blueprint == "":
		id += "." + deployment
		err = in.uploadAs(ctx, id, upload, s)
	}
	return id, err
}

func (in *installation) uploadAs(ctx context.Context, id string, upload client.Upload, s source) error {
	before, err := found(in.api.Blueprint(ctx, id))
	if err != nil {
		return err
	}
	upload.Visibility = in.create.visibility
	blueprint, err := in.api.UploadBlueprint(ctx, id, upload)
	if err == nil && before == nil {
		in.noteWarnings(blueprint, s.location)
		in.undo = append(in.undo, func(ctx context.Context) error { return in.api.DeleteBlueprint(ctx, id, false) })
	}
	return err
}

// startOrContinue takes up the deployment's last execution if that ran the same
// workflow and did not succeed, unless it has ended and request asks for
// something new. Its Events tells from where to follow it.
func startOrContinue(
	ctx context.Context, a *app, deployment *client.Deployment, request client.NewExecution,
) (*client.Execution, error) {
	if deployment.LatestExecution != "" {
		last, err := a.api.Execution(ctx, deployment.LatestExecution)
		if err != nil {
			return nil, err
		}
		anew := len(request.Parameters) > 0 || request.TaskRetries != nil || request.TaskRetryInterval != nil
		// A digest allows only the execution that was started with it.
		same := last.Workflow == request.Workflow && (request.Digest == "" || request.Digest == last.Digest)
		if same && request.Digest != "" {
			anew = false
			if last.Status == client.Terminated {
				return last, nil
			}
		}
		stopped := last.Status == client.Failed || last.Status == client.Cancelled
		if same && (last.Status == client.Started || stopped && !anew) {
			a.tell("Continuing execution %s", last.ID)
			if anew {
				a.warn("it keeps the parameters and retries that it began with: to change them, cancel it first")
			}
			resume := client.Steering{Action: client.Resume, Deadline: request.Deadline}
			if resumed, err := a.api.Steer(ctx, last.ID, resume); !client.IllegalAction.Is(err) {
				return resumed, err
			}
		}
	}
	started, err := a.api.StartExecution(ctx, request)
	if err == nil {
		started.Events = 0
	}
	return started, err
}
