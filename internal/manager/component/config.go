package component

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

type blueprintConfig struct {
	ID       string              `json:"id"`
	External bool                `json:"external_resource"`
	Archive  string              `json:"blueprint_archive"`
	MainFile string              `json:"main_file_name"`
	Labels   []map[string]string `json:"labels"`
}

type resourceConfig struct {
	// A cloudify.nodes.Blueprint has the blueprint's keys at the top.
	blueprintConfig
	Blueprint  *blueprintConfig `json:"blueprint"`
	Deployment struct {
		ID       string              `json:"id"`
		External bool                `json:"external_resource"`
		Inputs   value.Map           `json:"inputs"`
		Logs     *bool               `json:"logs"`
		Numbered bool                `json:"auto_inc_suffix"`
		Labels   []map[string]string `json:"labels"`
	} `json:"deployment"`
	StartArgs struct {
		Parameters            value.Map `json:"parameters"`
		AllowCustomParameters bool      `json:"allow_custom_parameters"`
		Force                 bool      `json:"force"`
	} `json:"executions_start_args"`
}

// step is one operation of a Component or a SharedResource.
type step struct {
	*plugins.Call
	manager Manager
	config  resourceConfig
}

// setting lets an operation's input win over the node's property.
func setting(call *plugins.Call, name string) any {
	if value.Truthy(call.Inputs[name]) {
		return call.Inputs[name]
	}
	return call.Self.Properties[name]
}

func refuseUnsupported(call *plugins.Call) error {
	if remote, _ := setting(call, "client").(map[string]any); value.Truthy(remote["host"]) {
		return fmt.Errorf("node %q: the property \"client\" is not supported: the deployment must be on this manager",
			call.Self.Node)
	}
	if wagons, _ := setting(call, "plugins").(map[string]any); len(wagons) > 0 {
		return fmt.Errorf("node %q: the property \"plugins\" is not supported: cfy-go has its plugins built in, so remove it",
			call.Self.Node)
	}
	return nil
}

func newStep(call *plugins.Call, manager Manager) (*step, error) {
	if err := refuseUnsupported(call); err != nil {
		return nil, err
	}
	s := &step{Call: call, manager: manager}
	if err := decode(setting(call, "resource_config"), &s.config); err != nil {
		return nil, fmt.Errorf("resource_config: %w", err)
	}
	s.config.Blueprint = cmp.Or(s.config.Blueprint, &s.config.blueprintConfig)
	s.config.Blueprint.ID = cmp.Or(s.config.Blueprint.ID, string(call.Self.ID))
	return s, nil
}

func decode(v, into any) error {
	data, err := json.Marshal(value.Box{V: v})
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// child returns the id of the deployment that the instance has taken, or "".
func (s *step) child() string {
	deployment, _ := s.Self.Runtime["deployment"].(map[string]any)
	id, _ := deployment["id"].(string)
	return id
}

func (s *step) setChild(id string) { s.Self.Runtime["deployment"] = map[string]any{"id": id} }

func (s *step) forgetChild() {
	delete(s.Self.Runtime, "deployment")
	delete(s.Self.Runtime, capabilitiesKey)
}
