package cli

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// continueRepeated takes up the deployment's last execution if request repeats one that
// was interrupted, or a scale to a size that did not finish, and else returns nil. Any other
// that has ended, as a delta has, can be meant twice.
func continueRepeated(ctx context.Context, a *app, request client.NewExecution) (*client.Execution, error) {
	if bool(request.DryRun || request.Queue) || request.ScheduledTime != "" {
		return nil, nil
	}
	deployment, err := a.api.Deployment(ctx, request.Deployment)
	if err != nil || deployment.LatestExecution == "" {
		return nil, err
	}
	last, err := a.api.Execution(ctx, deployment.LatestExecution)
	if err != nil || !repeats(request, last, deployment.Workflows) {
		return nil, err
	}
	interrupted := last.Status == client.Started && a.inProcess()
	stopped := last.Status == client.Failed || last.Status == client.Cancelled
	if !interrupted && (!stopped || request.Workflow != "scale" || request.Parameters["size"] == nil) {
		return nil, nil
	}
	resumed, err := a.api.Steer(ctx, last.ID, client.Steering{Action: client.Resume, Deadline: request.Deadline})
	if client.IllegalAction.Is(err) { // it has taken back all that it added
		return nil, nil
	} else if err == nil {
		a.tell("Continuing execution %s", last.ID)
	}
	return resumed, err
}

func repeats(request client.NewExecution, last *client.Execution, workflows []client.Workflow) bool {
	at := slices.IndexFunc(workflows, func(w client.Workflow) bool { return w.Name == request.Workflow })
	if at < 0 || last.Workflow != request.Workflow || request.Digest != "" && request.Digest != last.Digest {
		return false
	}
	for name, given := range request.Parameters {
		if !becomes(given, last.Parameters[name]) {
			return false
		}
	}
	if request.Workflow == "scale" { // where an option that is left out must not double the change
		statesChange := request.Parameters["size"] != nil || request.Parameters["delta"] != nil
		return statesChange || value.Text(last.Parameters["delta"]) == "1" // which is the default
	}
	for name, used := range last.Parameters {
		var usual any
		if declared := workflows[at].Parameters[name].Default; declared != nil {
			usual = declared.V
		}
		if _, given := request.Parameters[name]; !given && !value.Equal(used, usual) {
			return false
		}
	}
	return true
}

// becomes allows for the text of K=V, which the manager has turned into the parameter's type.
func becomes(given, used any) bool {
	if value.Text(given) == value.Text(used) {
		return true
	}
	text, isText := given.(string)
	parsed, err := yaml.Decode("", []byte(text))
	return isText && err == nil && value.Equal(parsed, used)
}
