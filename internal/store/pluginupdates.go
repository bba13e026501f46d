package store

import "time"

// PluginUpdate is the latest move of a blueprint's deployments to other versions of their plugins.
type PluginUpdate struct {
	ID string `json:"id"`
	// Blueprint has the tenant of the deployments, which a global blueprint need not be in.
	Blueprint BlueprintKey `json:"blueprint"`
	// Executions has each deployment's update, and Refusals the reason for each that could not be begun.
	Executions map[string]ExecutionID `json:"executions,omitempty"`
	Refusals   map[string]string      `json:"refusals,omitempty"`
	CreatedAt  time.Time              `json:"created_at"`
	CreatedBy  string                 `json:"created_by"`
}

var pluginUpdates = table[*PluginUpdate]{"plugin-updates", "plugins update"}

// Updates returns a tenant's latest one for each blueprint.
func (in PluginView) Updates(tenant string) ([]*PluginUpdate, error) {
	return pluginUpdates.list(in.v, under(tenant))
}

// PutUpdate stores u in place of the blueprint's last.
func (in PluginTx) PutUpdate(u *PluginUpdate) { pluginUpdates.put(in.tx, u.Blueprint.key(), u) }
