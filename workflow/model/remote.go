package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// AgentConfigs are the properties and inputs that configure an agent. The later wins.
var AgentConfigs = []string{"agent_config", "cloudify_agent"}

// ForAgent returns what an agent may know of a node's properties. The credentials that
// install agents usually open other hosts too, and so stay on the manager.
func ForAgent(properties value.Map) value.Map {
	shared := maps.Clone(properties)
	for _, name := range AgentConfigs {
		if config, isMap := shared[name].(map[string]any); isMap {
			shared[name] = withoutCredentials(config)
		}
	}
	return shared
}

func withoutCredentials(config map[string]any) map[string]any {
	config = maps.Clone(config)
	delete(config, "key")
	delete(config, "password")
	if extra, isMap := config["extra"].(map[string]any); isMap {
		config["extra"] = withoutCredentials(extra)
	}
	return config
}

// Change is what an operation in another process has done to an instance's runtime properties.
type Change struct {
	Set   value.Map `json:"set,omitempty"`
	Unset []string  `json:"unset,omitempty"`
	// Read holds the Digest of each of those keys as the operation read it. A manager that
	// has taken over a running operation has no other way to know.
	Read map[string]string `json:"read,omitempty"`
}

// Digest stands for a property's value, and is empty if there is none.
func Digest(properties value.Map, key string) string {
	if _, found := properties[key]; !found {
		return ""
	}
	// One end has the value as JSON left it, which replaces invalid text.
	var travelled value.Map
	data, _ := json.Marshal(value.Map{key: properties[key]})
	_ = json.Unmarshal(data, &travelled)
	data, _ = json.Marshal(travelled)
	return fmt.Sprintf("%.16x", sha256.Sum256(data))
}

// Stale returns a key of the change that is no longer as it was read, if there is one.
func (c Change) Stale(runtime value.Map) (key string, stale bool) {
	for _, key := range slices.Sorted(maps.Keys(c.Read)) {
		if c.Read[key] != Digest(runtime, key) {
			return key, true
		}
	}
	return "", false
}

// ApplyTo makes the change. Another process's word never becomes a function that the manager evaluates.
func (c Change) ApplyTo(runtime value.Map) {
	maps.Copy(runtime, value.Written(c.Set).(map[string]any))
	for _, key := range c.Unset {
		delete(runtime, key)
	}
}

// HasNamedAgent tells whether a host's runtime properties describe an agent that some manager has installed.
func HasNamedAgent(runtime value.Map) bool {
	described, _ := runtime["cloudify_agent"].(map[string]any)
	return value.Truthy(described["name"]) && value.Truthy(described["queue"])
}
