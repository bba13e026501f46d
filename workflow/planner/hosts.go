package planner

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

const (
	noAgent     = "none"
	remoteAgent = "remote"
)

// installMethod says how a host gets its agent. One that is known only at run
// time is planned as remote, and left to the installer.
func installMethod(host *plan.Node) string {
	if flag := host.Properties["install_agent"]; flag != nil && flag != "" {
		if flag == "false" || !value.Truthy(flag) {
			return noAgent
		}
		return remoteAgent
	}
	for _, property := range []string{"cloudify_agent", "agent_config"} {
		config, _ := host.Properties[property].(map[string]any)
		if method, ok := config["install_method"].(string); ok && method != "" {
			return method
		}
	}
	return remoteAgent
}

func hasAgent(t *topology.Topology, id plan.InstanceID) bool {
	host := t.NodeOf(id).Host
	return host != "" && t.Node(host) != nil && installMethod(t.Node(host)) != noAgent
}

func (c *chain) bringUpHost() {
	c.step(graph.Task{Operation: lifecycle.GetState, UntilTrue: true})
	switch installMethod(c.node) {
	case noAgent:
	case "init_script", "plugin":
		c.run(lifecycle.CreateAgent, lifecycle.StartAgent)
	default:
		c.run(lifecycle.CreateAgent)
	}
	c.run(lifecycle.InstallMonitor, lifecycle.StartMonitor)
}

func (c *chain) takeDownHost() {
	c.run(lifecycle.StopMonitor, lifecycle.UninstallMonitor)
	switch installMethod(c.node) {
	case noAgent:
	case remoteAgent:
		c.run(lifecycle.StopAgent, lifecycle.DeleteAgent)
	default:
		c.run(lifecycle.StopAgentBus, lifecycle.DeleteAgent)
	}
}
