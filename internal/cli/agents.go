package cli

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/api/signals"
)

// registerNetwork adds the flags of a command that may have to listen for agents.
func (c *connection) registerNetwork(command *cobra.Command) {
	flags := command.Flags()
	flags.Func("advertise", "the `address` at which hosts reach this machine (default: the last one given)",
		func(host string) error {
			c.network.Advertise = host
			if net.ParseIP(host).IsUnspecified() || net.ParseIP(host) == nil && !hostName.MatchString(host) {
				return fmt.Errorf("give one IP address or name, with no port")
			}
			return nil
		})
	flags.IntVar(&c.network.BusPort, "bus-port", 0,
		"the `port` of the agents' bus (default: the last one used, at first 5671)")
	flags.IntVar(&c.network.GatePort, "agent-port", 0,
		"the `port` at which hosts fetch their agent (default: the last one used, at first 53333)")
	flags.StringVar(&c.network.Bus, "bus", "", "the `URLs` of an external NATS server, in place of the embedded one")
	flags.StringVar(&c.network.BusCAFile, "bus-ca", "", "a `file` with the authority of that server")
	flags.IntVar(&c.signals.Port, "signal-port", 0,
		"the `port` of templates' signal URLs (default: the last one used, at first 8000)")
	flags.StringVar(&c.signals.CertificateFile, "signal-cert", "",
		"a `file` with a certificate that guests trust, which makes signal URLs https")
	flags.StringVar(&c.signals.KeyFile, "signal-key", "", "a `file` with that certificate's key")
	command.MarkFlagsRequiredTogether("signal-cert", "signal-key")
}

var hostName = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

func (c *connection) warnOfUnusedNetwork() {
	if !c.inProcess() && (c.network != hub.Network{} || c.signals != signals.Config{}) {
		c.warn("a daemon runs this command, so --advertise, --bus and the ports are those that \"serve\" was given")
	}
}

func agentsCommand(a *app) *cobra.Command {
	agents := listing[client.Agent]{
		noun: "agents", sortBy: "id", fetch: (*client.Client).Agents, filters: []filter{byDeployment},
		columns: "id deployment ip install_method state version last_contact",
		row: func(agent client.Agent) []string {
			return []string{
				agent.ID, agent.Deployment, agent.IP, agent.InstallMethod, agent.State, agent.Version, agent.LastContact.String(),
			}
		},
	}
	metrics := listing[client.Metric]{
		noun: "metrics", sortBy: "node_instance_id", fetch: (*client.Client).Metrics,
		filters: []filter{byDeployment, {"host_id", "host-id", ""}, {"node_instance_id", "node-instance-id", ""}},
		columns: "node_instance_id id value recent time",
		row: func(m client.Metric) []string {
			return []string{m.Instance, m.ID, strconv.FormatFloat(m.Value, 'f', -1, 64), sparkline(m.Points), m.Time.String()}
		},
	}.command(a)
	metrics.Use, metrics.Short = "metrics", "List what a deployment's agents have lately measured"
	require(metrics, "deployment-id")

	var deployment string
	runScript := func(ctx context.Context, args []string) error {
		issued, err := a.api.AgentScript(ctx, deployment, args[0])
		if err != nil {
			return err
		} else if a.json {
			return printJSON(a, issued)
		}
		_, err = fmt.Fprint(a.Out, issued.Script)
		return err
	}
	script := a.online("script HOST", "Print a shell script that installs a host's agent", oneArgument, runScript)
	script.Flags().StringVarP(&deployment, "deployment-id", "d", "", "the host's `deployment`")
	require(script, "deployment-id")
	return group("agents", "See the agents on hosts, and their metrics", agents.command(a), metrics, script,
		installAgentsCommand(a))
}

func sparkline(points []client.Point) string {
	const width = 20
	var values []float64
	for _, point := range points[max(len(points)-width, 0):] {
		values = append(values, point.Value)
	}
	bars, line := []rune("▁▂▃▄▅▆▇█"), make([]rune, len(values))
	for i, v := range values {
		line[i] = bars[0]
		if share := (v - slices.Min(values)) / (slices.Max(values) - slices.Min(values)); share > 0 && share <= 1 {
			line[i] = bars[int(share*float64(len(bars)-1))]
		}
	}
	return string(line)
}
