package store

import (
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// BlueprintKey names a blueprint.
type BlueprintKey struct {
	Tenant string `json:"tenant"`
	ID     string `json:"id"`
}

func (k BlueprintKey) key() string { return join(k.Tenant, k.ID) }

// Blueprint describes an upload. Its files are in its archive.
type Blueprint struct {
	BlueprintKey
	Main string `json:"main"`
	// Environments are files of the archive that apply to each deployment.
	Environments []string                  `json:"environments,omitempty"`
	Description  string                    `json:"description,omitempty"`
	Inputs       map[string]plan.Parameter `json:"inputs,omitempty"`
	// Imported names the blueprints that this one imports.
	Imported []string            `json:"imported,omitempty"`
	Labels   map[string][]string `json:"labels,omitempty"`
	// Plugins has the ids of the uploaded plugins that it is pinned to.
	Plugins []string `json:"plugins,omitempty"`
	// For is the deployment that it was uploaded for, if any.
	For string `json:"for,omitempty"`
	// Digest is the same for uploads of the same files.
	Digest     string     `json:"digest"`
	CreatedAt  time.Time  `json:"created_at"`
	CreatedBy  string     `json:"created_by"`
	Visibility Visibility `json:"visibility,omitempty"`
}

var (
	blueprints = indexed[Blueprint]{table[*Blueprint]{"blueprints", "blueprint"}, blueprintProfile, inTenant}
	downloads  = table[map[string][]byte]{"downloads", "blueprint"}
)

// Get returns a tenant's blueprint, or else the global one of that id.
func (in BlueprintView) Get(k BlueprintKey) (*Blueprint, error) {
	return visible(in.v, blueprints.name, blueprints.table, k.Tenant, k.ID)
}

// Downloads returns what the URLs that a blueprint imports held at its upload.
func (in BlueprintView) Downloads(k BlueprintKey) (map[string][]byte, error) {
	return visible(in.v, blueprints.name, downloads, k.Tenant, k.ID)
}

// Put stores a blueprint with its files, which have been staged.
func (in BlueprintTx) Put(b *Blueprint, archive Archive, downloaded map[string][]byte) {
	in.Change(b)
	in.tx.fail(in.tx.Plugins().Require(b.Tenant, b.Plugins))
	in.putArchive(b.BlueprintKey, archive)
	downloads.put(in.tx, b.key(), downloaded)
}

// Change stores b and leaves its files as they are.
func (in BlueprintTx) Change(b *Blueprint) {
	blueprints.set(in.tx, b.key(), b)
	in.tx.publish(blueprints.name, b.Tenant, b.ID, b.Visibility)
}

// Delete removes a blueprint with its files.
func (in BlueprintTx) Delete(k BlueprintKey) {
	blueprints.set(in.tx, k.key(), nil)
	in.tx.publish(blueprints.name, k.Tenant, k.ID, Shared)
	in.deleteArchive(k)
	downloads.delete(in.tx, k.key())
	in.PutIcon(k, nil)
	pluginUpdates.delete(in.tx, k.key())
}
