package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// settings is fabric_env, in its 1.x or its 2.x spelling.
type settings struct {
	target         remote.Target
	commandTimeout time.Duration
	warnOnly       bool
	terminal       bool
	shell          string
	variables      map[string]string
}

// unsupported lists the settings that would change what happens if we had them.
var unsupported = []string{"forward_agent", "use_ssh_config", "ssh_config_path", "gss_auth"}

func readSettings(call *plugins.Call) (*settings, error) {
	env, err := runner.Mapping(call.Inputs, "fabric_env")
	if err != nil {
		return nil, err
	}
	if runner.Flag(env["reject_unknown_hosts"], false) {
		return nil, errors.New("fabric_env.reject_unknown_hosts is not supported: a host's key is pinned at first contact")
	}
	for _, key := range unsupported {
		if runner.Flag(env[key], false) {
			call.Engine.Log(slog.LevelWarn, fmt.Sprintf("fabric_env.%s is not supported and has no effect", key))
		}
	}
	s := &settings{
		warnOnly: runner.Flag(env["warn_only"], false), terminal: runner.Flag(env["always_use_pty"], false),
		shell: runner.Text(env["shell"]), variables: map[string]string{},
	}
	variables, err := runner.Mapping(env, "shell_env")
	if err != nil {
		return nil, err
	}
	for name, v := range variables {
		s.variables[name] = value.Text(v)
	}
	if s.commandTimeout, err = runner.Seconds(env["command_timeout"]); err != nil {
		return nil, plugins.Fatalf("fabric_env.command_timeout: %w", err)
	}
	if s.target, err = readTarget(call.Confinement, env, remote.Target{Host: call.Self.HostIP}); err != nil {
		return nil, plugins.Fatalf("fabric_env: %w", err)
	}
	return s, nil
}

// readTarget takes from defaults what env leaves out.
func readTarget(confinement plugins.Confinement, given map[string]any, defaults remote.Target) (remote.Target, error) {
	nested, err := runner.Mapping(given, "connect_kwargs")
	if err != nil {
		return defaults, err
	}
	env := value.CloneMap(given)
	maps.Copy(env, nested)
	text := func(keys ...string) (first string) {
		for _, key := range keys {
			first = cmp.Or(first, runner.Text(env[key]))
		}
		return first
	}
	t := defaults
	t.User, t.Password = cmp.Or(text("user"), t.User), cmp.Or(text("password"), t.Password)
	t.Passphrase, t.SudoPassword = cmp.Or(text("passphrase"), t.Passphrase), text("sudo_password")
	if t, err = withAddress(t, cmp.Or(text("host", "host_string"), t.Host), text("port")); err != nil {
		return t, err
	}
	if t.Timeout, err = runner.Seconds(text("connect_timeout", "timeout")); err != nil {
		return t, fmt.Errorf("timeout: %w", err)
	}
	if t.Keepalive, err = runner.Seconds(env["keepalive"]); err != nil {
		return t, fmt.Errorf("keepalive: %w", err)
	}
	if key := text("pkey", "key"); key != "" {
		t.Keys = []string{key}
	} else if value.Truthy(env["key_filename"]) {
		if t.Keys, err = readKeys(confinement, env["key_filename"]); err != nil {
			return t, err
		}
	}
	if value.Truthy(env["gateway"]) {
		t.Gateway, err = readGateway(confinement, env["gateway"], t)
	}
	return t, err
}

func readGateway(confinement plugins.Confinement, given any, behind remote.Target) (*remote.Target, error) {
	env, isMap := given.(map[string]any)
	if !isMap {
		env = map[string]any{"host": given}
	}
	gateway, err := readTarget(confinement, env, remote.Target{
		User: behind.User, Keys: behind.Keys, Password: behind.Password, Passphrase: behind.Passphrase,
	})
	if err != nil {
		return nil, fmt.Errorf("gateway: %w", err)
	}
	return &gateway, nil
}

// withAddress reads [user@]host[:port], whose parts win over separate settings.
func withAddress(t remote.Target, address, port string) (remote.Target, error) {
	address = strings.TrimSpace(address)
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		t.User, address = address[:at], address[at+1:]
	}
	if host, given, err := net.SplitHostPort(address); err == nil {
		address, port = host, given
	}
	t.Host = strings.Trim(address, "[]")
	number, err := strconv.ParseUint(cmp.Or(port, "22"), 10, 16)
	t.Port = int(number)
	switch {
	case err != nil:
		return t, fmt.Errorf("%q is not a port", port)
	case t.Host == "":
		return t, fmt.Errorf("host is missing, and the instance has no host with an ip")
	case strings.ContainsAny(t.Host, " \t"):
		return t, fmt.Errorf("%q is not a host's address", t.Host)
	case t.User == "":
		return t, fmt.Errorf("user is missing")
	}
	return t, nil
}

func readKeys(confinement plugins.Confinement, given any) ([]string, error) {
	names, isList := given.([]any)
	if !isList {
		names = []any{given}
	}
	keys := make([]string, len(names))
	for i, name := range names {
		key, err := remote.ReadKey(confinement, runner.Text(name))
		if err != nil {
			return nil, fmt.Errorf("key_filename: %w", err)
		}
		keys[i] = key
	}
	return keys, nil
}
