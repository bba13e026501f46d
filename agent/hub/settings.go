package hub

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/lazy"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// The install methods. An agent with extra.local is byHub.
const (
	none       = "none"
	bySSH      = "remote"
	byUserData = "init_script"
	byOperator = "provided"
	byHub      = "local"
)

const defaultWorkers = 5

// settings is a host's agent_config, from all its layers.
type settings struct {
	values map[string]any
	method string
	ip     string
}

func text(v any) string {
	if v == nil {
		return ""
	}
	return value.Text(v)
}

func isSet(v any) bool { return value.Truthy(v) && v != "false" }

func readSettings(host *plugins.Instance, inputs value.Map) settings {
	s := settings{values: map[string]any{}}
	for _, layer := range []value.Map{host.Properties, host.Runtime, inputs} {
		for _, name := range model.AgentConfigs {
			config, _ := layer[name].(map[string]any)
			extra, _ := config["extra"].(map[string]any)
			for _, part := range []map[string]any{config, extra} {
				part = maps.Clone(part)
				maps.DeleteFunc(part, func(_ string, v any) bool { return v == nil || v == "" })
				maps.Copy(s.values, part)
			}
		}
	}
	s.values["password"] = cmp.Or(text(host.Runtime["password"]), s.text("password"))
	s.values["os_family"] = host.Properties["os_family"]
	s.ip, s.method = cmp.Or(host.HostIP, s.text("ip")), cmp.Or(s.text("install_method"), bySSH)
	if flag := host.Properties["install_agent"]; flag != nil && flag != "" {
		s.method = none
		if isSet(flag) {
			s.method = bySSH
		}
	}
	if s.method == "plugin" {
		s.method = byUserData
	} else if s.method == bySSH && isSet(s.values["local"]) {
		s.method = byHub
	}
	return s
}

func (s settings) text(key string) string { return text(s.values[key]) }

var plainName = lazy.Regexp(`^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,199}$`)

var notPlain = regexp.MustCompile(`^[.@-]|[^A-Za-z0-9_.@-]`)

// setup checks all but the SSH login.
func (s settings) setup(host Host) (wire.Setup, error) {
	setup := wire.Setup{
		ID: host.id(), User: s.text("user"), BaseDir: s.text("basedir"), Env: map[string]string{},
		Name: cmp.Or(s.text("service_name"), notPlain.ReplaceAllString(string(host.Instance), "_")),
	}
	env, _ := s.values["env"].(map[string]any)
	for name, v := range env {
		setup.Env[name] = value.Text(v)
	}
	if temp := s.text("executable_temp_path"); temp != "" {
		setup.Env["CFY_EXEC_TEMP"] = temp
	}
	management, _ := s.values["process_management"].(map[string]any)
	switch name := text(management["name"]); name {
	case wire.Systemd, wire.Detach:
		setup.Service = name
	case "", "init.d":
	default:
		return setup, fmt.Errorf("process_management %q is not supported: use systemd or detach", name)
	}
	var err error
	switch setup.Workers, err = strconv.Atoi(cmp.Or(s.text("max_workers"), strconv.Itoa(defaultWorkers))); {
	case err != nil || setup.Workers < 1:
		return setup, fmt.Errorf("max_workers must be a positive number, not %s", s.text("max_workers"))
	case !slices.Contains([]string{bySSH, byUserData, byOperator, byHub}, s.method):
		return setup, fmt.Errorf("install_method must be remote, init_script, provided or none, not %q", s.method)
	case s.text("os_family") == "windows":
		return setup, errors.New("there is no agent for Windows")
	case isSet(s.values["proxy"]):
		return setup, errors.New("extra.proxy is not supported")
	case !plainName().MatchString(setup.Name) || setup.User != "" && !plainName().MatchString(setup.User):
		return setup, errors.New("service_name and user may have only letters, digits and _.@-")
	}
	return setup, nil
}

// checkPlace keeps a confined tenant's agent off the manager's machine.
func (s settings) checkPlace(confinement plugins.Confinement) error {
	if s.method != byHub {
		return nil
	}
	return confinement.Refuse("have a local agent")
}

func (s settings) login(confinement plugins.Confinement) (target remote.Target, err error) {
	target = remote.Target{Host: s.ip, User: s.text("user"), Password: s.text("password")}
	port, err := strconv.ParseUint(cmp.Or(s.text("port"), "22"), 10, 16)
	target.Port = int(port)
	switch {
	case err != nil:
		return target, fmt.Errorf("port: %q is not a port", s.text("port"))
	case target.User == "":
		return target, errors.New("user is missing")
	case target.Host == "":
		return target, errors.New("the host has no property or runtime property ip")
	case s.text("key") == "":
		return target, nil
	}
	key, err := remote.ReadKey(confinement, s.text("key"))
	if err != nil {
		// What was meant as the key's text must not be quoted as a file's name.
		return target, fmt.Errorf("key is neither a private key nor a readable file: %w", cmp.Or(errors.Unwrap(err), err))
	}
	target.Keys = []string{key}
	return target, nil
}
