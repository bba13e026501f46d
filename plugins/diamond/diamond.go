// Package diamond measures a host from its agent. The operations of Cloudify's
// diamond plugin configure it, and its metrics have Diamond's names.
//
// Its Go names are not promised to users.
package diamond

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// New returns the plugin as a manager has it. There it serves only hosts with
// no agent, and says that they are not measured.
func New() plugins.Plugin {
	plugin := new(Monitor).Plugin()
	plugin.Types = typeFiles()
	for function := range plugin.Operations {
		plugin.Operations[function] = func(_ context.Context, call *plugins.Call) (any, error) {
			if !Stops(function) {
				call.Engine.Log(slog.LevelWarn, "no metrics are collected, as the host has no agent")
			}
			return nil, nil
		}
	}
	return plugin
}

// Stops tells whether a function only turns measuring off, which a host that is
// gone does not need.
func Stops(function string) bool {
	return function == "diamond_agent.tasks.stop" ||
		function == "diamond_agent.tasks.uninstall" ||
		function == "diamond_agent.tasks.del_collectors"
}

// Plugin returns the operations that configure m.
func (m *Monitor) Plugin() plugins.Plugin {
	return plugins.Plugin{Name: "diamond", Operations: map[string]plugins.Operation{
		"diamond_agent.tasks.install":        m.changing(install),
		"diamond_agent.tasks.start":          m.changing(start),
		"diamond_agent.tasks.stop":           m.changing(stop),
		"diamond_agent.tasks.uninstall":      m.changing(uninstall),
		"diamond_agent.tasks.add_collectors": m.changing(addCollectors),
		"diamond_agent.tasks.del_collectors": m.changing(removeCollectors),
	}}
}

func start(s *settings, _ *plugins.Call) error {
	s.Stopped = false
	return nil
}

func stop(s *settings, _ *plugins.Call) error {
	s.Stopped = true
	return nil
}

func uninstall(s *settings, _ *plugins.Call) error {
	*s = settings{}
	return nil
}

func install(s *settings, call *plugins.Call) error {
	config, err := runner.Mapping(call.Inputs, "diamond_config")
	if err != nil {
		return err
	}
	if s.Interval, err = runner.Seconds(config["interval"]); err != nil {
		return fmt.Errorf("diamond_config.interval: %w", err)
	}
	if handlers, _ := config["handlers"].(map[string]any); len(handlers) > 0 {
		call.Engine.Log(slog.LevelWarn, "diamond_config.handlers are not supported: samples go to the manager alone")
	}
	return nil
}

func addCollectors(s *settings, call *plugins.Call) error {
	if err := removeCollectors(s, call); err != nil {
		return err
	}
	wanted, _ := runner.Mapping(call.Inputs, "collectors_config")
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		entry, _ := wanted[name].(map[string]any)
		config, _ := entry["config"].(map[string]any)
		if kinds[name].open == nil || entry["path"] != nil {
			call.Engine.Log(slog.LevelWarn, fmt.Sprintf("the collector %s is not supported and gives no metrics; there are %v",
				name, slices.Sorted(maps.Keys(kinds))))
			continue
		}
		c := collector{Kind: name, Node: call.Self.Node, Instance: call.Self.ID, Config: config}
		if _, err := c.start(cmp.Or(s.Interval, time.Second)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if runner.Flag(config["enabled"], true) {
			s.Collectors = append(s.Collectors, c)
		}
	}
	return nil
}

// removeCollectors removes the instance's collectors that are named, or with
// none named all of them.
func removeCollectors(s *settings, call *plugins.Call) error {
	named, err := runner.Mapping(call.Inputs, "collectors_config")
	s.Collectors = slices.DeleteFunc(s.Collectors, func(c collector) bool {
		_, isNamed := named[c.Kind]
		return c.Instance == call.Self.ID && (isNamed || len(named) == 0)
	})
	return err
}
