package hub

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/workflow/model"
)

//go:embed former.sh
var stopFormerScript string

// formerKey is the private property that describes Cloudify's agent, from before ours is installed until it is stopped.
const formerKey = "agent.former"

// hasFormer tells whether Cloudify's agent may still run on the host.
func (pr provisioner) hasFormer(ctx context.Context, call *plugins.Call) (bool, error) {
	r, err := pr.registry.load(ctx, hostOf(call).id())
	return call.Self.Private[formerKey] != nil || r == nil && model.HasNamedAgent(call.Self.Runtime), err
}

// supersede installs our agent beside Cloudify's, and stops that once ours answers.
func (pr provisioner) supersede(ctx context.Context, call *plugins.Call) error {
	host := call.Self
	if host.Private[formerKey] == nil {
		if err := setAsideFormer(ctx, call); err != nil {
			return err
		}
	}
	s := overSSH(readSettings(host, nil))
	if call.Memo[installedMemo] == nil {
		_, _, silent := pr.ping(ctx, call, briefPatience)
		call.Memo[installedMemo] = silent == nil
	}
	if err := pr.install(ctx, call, s); err != nil {
		return err
	} else if err := pr.start(ctx, call); err != nil {
		return err
	}

	former, _ := host.Private[formerKey].(map[string]any)
	if s.method == byHub {
		call.Engine.Log(slog.LevelWarn, fmt.Sprintf("Cloudify's agent %s is on its manager's machine: stop it there",
			former["name"]))
	} else if err := stopFormer(ctx, call, s, former); err != nil {
		return fmt.Errorf("our agent answers, but Cloudify's %s has not been stopped: %w", former["name"], err)
	}
	delete(host.Private, formerKey)
	return nil
}

// overSSH is for a host that has booted long ago, however it got its first agent.
func overSSH(s settings) settings {
	if s.method == byUserData || s.method == byOperator {
		s.method = bySSH
	}
	return s
}

// setAsideFormer notes how to stop Cloudify's agent, and keeps of its description only what is true of ours.
func setAsideFormer(ctx context.Context, call *plugins.Call) error {
	host := call.Self
	described, _ := host.Runtime["cloudify_agent"].(map[string]any)
	management, _ := described["process_management"].(map[string]any)
	s, name := overSSH(readSettings(host, nil)), text(described["name"])
	service := cmp.Or(text(management["service_name"]), "cloudify-worker-"+name)
	switch {
	case isSet(described["windows"]) || s.text("os_family") == "windows" || management["name"] == "nssm":
		return plugins.Fatalf("%s runs Windows, for which there is no agent: Cloudify's is left as it is", host.ID)
	case !plainName().MatchString(name) || !plainName().MatchString(service):
		return plugins.Fatalf("Cloudify's agent on %s has a name with other than letters, digits and _.@-", host.ID)
	case s.method == bySSH && (s.text("user") == "" || s.text("key")+s.text("password") == ""):
		return plugins.Fatalf("replacing Cloudify's agent on %s needs a login: give its agent_config, or its runtime "+
			"property cloudify_agent, a user and a key or a password", host.ID)
	}
	if _, err := s.setup(hostOf(call)); err != nil {
		return plugins.Fatalf("agent_config: %w", err)
	}

	declared := readSettings(&plugins.Instance{Properties: host.Properties}, nil)
	kept := value.CloneMap(described)
	maps.DeleteFunc(kept, func(key string, _ any) bool {
		if key == "key" || key == "password" { // a copy would outlast a change of the secret
			return declared.text(key) != ""
		}
		return !slices.Contains(strings.Fields("name queue version ip port user env executable_temp_path max_workers"), key)
	})
	if management["name"] != nil {
		kept["process_management"] = map[string]any{"name": management["name"]}
	}
	if declared.text("basedir") != "" { // where Cloudify's has the folder of that name
		kept["service_name"] = name + "-go"
	}
	host.Runtime["cloudify_agent"] = kept
	host.Private[formerKey] = map[string]any{
		"name": name, "services": service + " celeryd-" + name, "detached": management["name"] == "detach",
	}
	return call.Engine.Checkpoint(ctx)
}

func stopFormer(ctx context.Context, call *plugins.Call, s settings, former map[string]any) error {
	sh, err := logIn(ctx, call, s)
	if err != nil {
		return err
	}
	defer sh.Close()
	script := fmt.Sprintf("name=%s services=%s user=%s\n%s", remote.Quote(text(former["name"])),
		remote.Quote(text(former["services"])), remote.Quote(s.text("user")), stopFormerScript)
	if _, err = sh.run(ctx, script, former["detached"] != true); err == nil {
		call.Engine.Log(slog.LevelInfo, fmt.Sprintf("Cloudify's agent %s is stopped and disabled", former["name"]))
	}
	return err
}
