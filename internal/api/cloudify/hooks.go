package cloudify

import (
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addHooks(r *router, hooks *manager.Hooks) {
	routeGet(r, auth.View, "/deployments/{id}/hooks", hooks.List, describeHooks)
	routeChange(r, auth.Operate, "POST /deployments/{id}/hooks/clear", http.StatusOK, hookChoiceOf, hooks.Clear,
		describeHooks)
}

func hookChoiceOf(chosen client.HookChoice) (manager.HookChoice, error) {
	return manager.HookChoice{Node: plan.NodeID(chosen.Node), Hook: plan.Hook(chosen.Hook)}, nil
}

func describeHooks(hooks []manager.Hook) client.Hooks {
	described := describeAll(hooks, func(h manager.Hook) client.Hook {
		return client.Hook{
			Deployment: h.Deployment, Execution: string(h.Execution), Node: string(h.Node), Instance: string(h.Instance),
			Hook: string(h.Hook), ReachedAt: timeOf(h.At),
		}
	})
	return client.Hooks{Items: append([]client.Hook{}, described...)}
}
