package cli

import (
	"context"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// continueScale takes up the deployment's last execution if request repeats a
// scale that did not finish, and else returns nil. A delta can be meant twice,
// so that only repeats a command which was interrupted.
func (a *app) continueScale(ctx context.Context, request client.NewExecution) (*client.Execution, error) {
	if request.Workflow != "scale" || bool(request.DryRun || request.Queue) || request.ScheduledTime != "" {
		return nil, nil
	}
	deployment, err := a.api.Deployment(ctx, request.Deployment)
	if err != nil || deployment.LatestExecution == "" {
		return nil, err
	}
	last, err := a.api.Execution(ctx, deployment.LatestExecution)
	if err != nil || !repeats(request, last) {
		return nil, err
	}
	interrupted := last.Status == client.Started && a.inProcess()
	stopped := last.Status == client.Failed || last.Status == client.Cancelled
	if !interrupted && (!stopped || request.Parameters["size"] == nil) {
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

func repeats(request client.NewExecution, last *client.Execution) bool {
	for name, given := range request.Parameters {
		if value.Text(given) != value.Text(last.Parameters[name]) {
			return false
		}
	}
	statesChange := request.Parameters["size"] != nil || request.Parameters["delta"] != nil
	sameChange := statesChange || value.Text(last.Parameters["delta"]) == "1" // which is the default
	return sameChange && last.Workflow == request.Workflow && (request.Digest == "" || request.Digest == last.Digest)
}
