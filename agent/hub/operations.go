package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	// installedMemo keeps a wait for the first contact from installing again.
	installedMemo = "agent.installed"
	// bootMemo names the process that is to be replaced.
	bootMemo = "agent.boot"
)

// provisioner installs, starts, replaces and removes agents.
type provisioner struct{ *Hub }

func (h *Hub) provisioner() provisioner { return provisioner{h} }

// operations run here, whatever executor their types give them.
var operations = map[string]func(provisioner, context.Context, *plugins.Call) error{
	"cloudify_agent.installer.operations.create":    provisioner.create,
	"cloudify_agent.installer.operations.configure": provisioner.nothing,
	"cloudify_agent.installer.operations.start":     provisioner.start,
	"cloudify_agent.installer.operations.stop":      provisioner.noteStopped,
	"cloudify_agent.installer.operations.restart":   provisioner.restart,
	"cloudify_agent.installer.operations.delete":    provisioner.remove,
	"cloudify_agent.operations.stop":                provisioner.noteStopped,
	"cloudify_agent.operations.restart":             provisioner.restart,
	"cloudify_agent.operations.install_plugins":     provisioner.nothing, // each call brings what it needs
	"cloudify_agent.operations.uninstall_plugins":   provisioner.nothing,
	"cloudify_agent.operations.validate_agent_amqp": provisioner.validate,
	"cloudify_agent.operations.create_agent_amqp":   provisioner.upgrade,
}

// Plugin returns the operations of the interface cloudify_agent.
func (h *Hub) Plugin() plugins.Plugin {
	plugin := plugins.Plugin{
		Name:       "agent",
		Confinable: true,
		Operations: map[string]plugins.Operation{},
		Validate:   validate,
		Preflight:  h.provisioner().preflight,
	}
	for function := range operations {
		plugin.Operations[function] = h.Run
	}
	return plugin
}

func (provisioner) nothing(context.Context, *plugins.Call) error { return nil }

// knownSettings tells whether there is to be an agent, whose settings no value that is still unknown can change.
func knownSettings(call *plugins.Call) (s settings, known bool) {
	known = true
	read := []any{call.Self.Properties["ip"], call.Self.Properties["agent_config"], call.Inputs}
	value.Walk(read, func(*value.Call) { known = false })
	s = readSettings(call.Self, call.Inputs)
	return s, known && s.method != none
}

func validate(call *plugins.Call) error {
	if s, known := knownSettings(call); known {
		if _, err := s.setup(hostOf(call)); err != nil {
			return plugins.Fatalf("node %q: agent_config: %w", call.Self.Node, err)
		}
	}
	return nil
}

func (pr provisioner) preflight(ctx context.Context, call *plugins.Call) error {
	s, known := knownSettings(call)
	if !known {
		return nil
	}
	_, err := pr.check(ctx, hostOf(call), s)
	if err = cmp.Or(s.checkPlace(call.Confinement), err); err != nil {
		return fmt.Errorf("node %q: %w", call.Self.Node, err)
	}
	return nil
}

func (pr provisioner) check(ctx context.Context, host Host, s settings) (wire.Setup, error) {
	setup, err := s.setup(host)
	if err != nil {
		return setup, plugins.Fatalf("agent_config: %w", err)
	}
	a, err := pr.endpoints.addresses(ctx)
	if err == nil && a.Advertise == "" && s.method != byHub && !isLoopback(s.ip) {
		err = plugins.Fatalf("its agent must reach this manager: pass --advertise with this machine's address as " +
			"the host sees it")
	}
	return setup, err
}

// enrol commits the host's record, with a token, before anything is installed.
func (pr provisioner) enrol(
	ctx context.Context, call *plugins.Call, host *plugins.Instance, s settings,
) (*record, error) {
	name := Host{call.Tenant, call.Deployment, host.ID}
	setup, err := pr.check(ctx, name, s)
	if err != nil {
		return nil, err
	}
	if _, err := pr.endpoints.listen(ctx); err != nil {
		return nil, err
	}
	return pr.registry.change(ctx, name.id(), true, func(r *record) error {
		if err := r.checkPlace(call.Confinement); err != nil { // or another method would hide where it runs
			return err
		}
		r.Host, r.Node, r.IP, r.Method, r.Setup = name, host.Node, s.ip, s.method, setup
		r.renew(bootPatience)
		return nil
	})
}

func (pr provisioner) create(ctx context.Context, call *plugins.Call) error {
	s := readSettings(call.Self, call.Inputs)
	switch s.method {
	case none:
		return nil
	case byUserData:
		if r, err := pr.registry.load(ctx, hostOf(call).id()); err != nil {
			return err
		} else if r == nil {
			return plugins.Fatalf("install_method is init_script, but no operation of %s has put that script in the user "+
				"data of a new server", call.Self.ID)
		}
	case byOperator:
		r, err := pr.enrol(ctx, call, call.Self, s)
		if err == nil {
			call.Engine.Log(slog.LevelInfo,
				fmt.Sprintf("To install the agent, run on its host what this prints: cfy-go agents script -d %s %s",
					r.Deployment, r.Instance))
			publish(call, r)
		}
		return err
	default:
		if err := pr.install(ctx, call, s); err != nil {
			return err
		}
	}
	return pr.start(ctx, call)
}

// start waits for the agent to report.
func (pr provisioner) start(ctx context.Context, call *plugins.Call) error {
	r, p, err := pr.reach(ctx, hostOf(call))
	switch {
	case err != nil:
		return err
	case !p.online() && r.Failure != "":
		return r.failure()
	case p == nil:
		return plugins.Wait(bootPatience, "%s to fetch its agent from %s", r.Instance, pr.endpoints.running.Load().gateURL)
	}
	reply, err := pr.messenger.insist(ctx, p, wire.Request{Command: wire.Ping}, time.Second)
	if err != nil || reply.Identity == nil || reply.Identity.Boot == call.Memo[bootMemo] {
		return plugins.Wait(cmp.Or(r.patience(), pr.config.SilenceLimit), "the agent of %s to connect to %s",
			r.Instance, pr.endpoints.running.Load().busURL)
	}
	if r, err = pr.registry.change(ctx, r.id(), false, func(r *record) error {
		r.Version, r.Stopped, r.Failure, r.IP = reply.Identity.Version, false, "", cmp.Or(call.Self.HostIP, r.IP)
		return nil
	}); err == nil {
		publish(call, r)
	}
	return err
}

// patience covers a host's boot where the wait for the agent begins before it.
func (r *record) patience() time.Duration {
	if r.Version == "" && (r.Method == byUserData || r.Method == byOperator) {
		return bootPatience
	}
	return 0
}

func (r *record) failure() error {
	return plugins.Fatalf("installing the agent on %s: %s", r.Instance, r.Failure)
}

// publish keeps what the blueprint itself has put in the runtime property.
func publish(call *plugins.Call, r *record) {
	given, _ := call.Self.Runtime["cloudify_agent"].(map[string]any)
	shown := value.CloneMap(given)
	shown["name"], shown["queue"], shown["ip"], shown["version"] = r.Setup.Name, r.Setup.Name, r.IP, r.Version
	if r.Setup.User != "" {
		shown["user"] = r.Setup.User
	}
	call.Self.Runtime["cloudify_agent"] = shown
}

// noteStopped leaves the process to the delete that follows, which needs it.
func (pr provisioner) noteStopped(ctx context.Context, call *plugins.Call) error {
	_, err := pr.registry.change(ctx, hostOf(call).id(), false, func(r *record) error { r.Stopped = true; return nil })
	if errors.Is(err, errNoAgent) {
		return nil
	}
	return err
}

func timeout(call *plugins.Call, input string, usual time.Duration) time.Duration {
	if seconds, err := strconv.Atoi(text(call.Inputs[input])); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e6)) * time.Second
	}
	return usual
}

func (pr provisioner) ping(
	ctx context.Context, call *plugins.Call, patience time.Duration,
) (*peer, wire.Identity, error) {
	r, p, err := pr.reach(ctx, hostOf(call))
	if err != nil {
		return nil, wire.Identity{}, err
	}
	reply, err := pr.messenger.insist(ctx, p, wire.Request{Command: wire.Ping}, patience)
	if reply.Identity == nil {
		return nil, wire.Identity{}, cmp.Or(context.Cause(ctx),
			plugins.Fatalf("the agent of %s gave %w within %s", r.Instance, cmp.Or(err, errLost), patience))
	}
	return p, *reply.Identity, nil
}

func (pr provisioner) validate(ctx context.Context, call *plugins.Call) error {
	_, identity, err := pr.ping(ctx, call, timeout(call, "validate_agent_timeout", 2*briefPatience))
	call.Self.Runtime["agent_status"] = map[string]any{"agent_alive": err == nil, "timestamp": time.Now().Unix()}
	if err == nil {
		call.Engine.Log(slog.LevelInfo, "The agent answers, and has version "+identity.Version)
	}
	return err
}

func (pr provisioner) restart(ctx context.Context, call *plugins.Call) error {
	return pr.replace(ctx, call, wire.Restart)
}

// upgrade gives the host this manager's agent. One that is silent is installed
// again, if the manager has a way in.
func (pr provisioner) upgrade(ctx context.Context, call *plugins.Call) error {
	if isSet(call.Inputs["manager_ip"]) || isSet(call.Inputs["manager_certificate"]) {
		return plugins.Fatalf("manager_ip and manager_certificate are not supported: " +
			"an agent cannot be handed to another manager")
	}
	if has, err := pr.hasFormer(ctx, call); err != nil {
		return err
	} else if has {
		return pr.supersede(ctx, call)
	}
	if s := readSettings(call.Self, nil); s.method == bySSH || s.method == byHub {
		if call.Memo[installedMemo] == nil && call.Memo[bootMemo] == nil {
			if _, _, err := pr.ping(ctx, call, briefPatience); err != nil {
				call.Memo[installedMemo] = false
			}
		}
		if call.Memo[installedMemo] != nil {
			return pr.create(ctx, call)
		}
	}
	return pr.replace(ctx, call, wire.Upgrade)
}

// replace has the agent's process start anew, and waits for its successor.
func (pr provisioner) replace(ctx context.Context, call *plugins.Call, command wire.Command) error {
	if call.Memo[bootMemo] == nil {
		p, identity, err := pr.ping(ctx, call, 2*briefPatience)
		if err != nil {
			return err
		}
		reply, err := pr.messenger.insist(ctx, p, wire.Request{Command: command, Boot: identity.Boot},
			timeout(call, "install_agent_timeout", 5*time.Minute))
		if err != nil {
			return fmt.Errorf("%s the agent: %w", command, err)
		} else if reply.Outcome != nil && reply.Outcome.Failure != nil {
			return plugins.Fatal(reply.Outcome.Failure.Err())
		}
		call.Memo[bootMemo] = identity.Boot
	}
	return pr.start(ctx, call)
}
