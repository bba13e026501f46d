package heat

import (
	"context"
	"log/slog"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// lookUpProject finds what the pseudo-parameter OS::project_id stands for.
func lookUpProject(driver *cloud.Driver) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		credentials, err := cloud.ResolveFor(call)
		if err != nil {
			return nil, err
		}
		id, err := driver.Client(credentials).ProjectID(ctx)
		call.Self.Runtime["project"] = id
		if id == "" && err == nil {
			call.Engine.Log(slog.LevelWarn, "OS::project_id is empty, as no credentials name a cloud")
		}
		return nil, err
	}
}
