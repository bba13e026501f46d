package store

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
)

// SoftwareOrigin says where a software config or deployment comes from.
type SoftwareOrigin struct {
	// Owner is the id of the deployment that has declared it, and "" if it was made through Heat's API.
	Owner string `json:"owner,omitempty"`
	// Private keeps it to its owner, which is no stack.
	Private bool `json:"private,omitempty"`
	// Size is what one with no owner counts towards its tenant's limit.
	Size int `json:"size,omitempty"`
}

func (o SoftwareOrigin) origin() SoftwareOrigin { return o }

// SoftwareConfig is a stored one.
type SoftwareConfig struct {
	plugins.SoftwareConfig
	SoftwareOrigin
}

// SoftwareDeployment is a stored one.
type SoftwareDeployment struct {
	plugins.SoftwareDeployment
	SoftwareOrigin
}

type softwareRecord interface{ origin() SoftwareOrigin }

var (
	softwareConfigs     = table[*SoftwareConfig]{"software-configs", "software config"}
	softwareDeployments = table[*SoftwareDeployment]{"software-deployments", "software deployment"}
	// softwareSizes has the Size of each, by tenant, owner, table and id.
	softwareSizes = table[int]{"software-sizes", "software"}
	// softwareTargets has the config of each deployment, by tenant, server and id.
	softwareTargets = table[string]{"software-targets", "software deployment"}
)

// SoftwareView reads the software configs and deployments that one party can see.
type SoftwareView struct {
	v      *View
	tenant string
	// only is the deployment that sees just its own, or "" for all that a project shares.
	only string
}

// SoftwareTx also writes them.
type SoftwareTx struct {
	SoftwareView
	tx *Tx
}

// Software returns the view of what a tenant's stacks and Heat's API share.
func (v *View) Software(tenant string) SoftwareView { return SoftwareView{v: v, tenant: tenant} }

// Software returns the transaction's part for a tenant's software.
func (tx *Tx) Software(tenant string) SoftwareTx { return SoftwareTx{tx.View.Software(tenant), tx} }

func (in SoftwareView) sees(record softwareRecord) bool {
	if in.only != "" {
		return record.origin().Owner == in.only
	}
	return !record.origin().Private
}

func getSoftware[T softwareRecord](in SoftwareView, t table[T], id string) (none T, err error) {
	record, err := t.get(in.v, join(in.tenant, id))
	if errors.Is(err, ErrNotFound) || err == nil && !in.sees(record) {
		return none, nil
	}
	return record, err
}

// Config returns nil for one that is not there.
func (in SoftwareView) Config(id string) (*SoftwareConfig, error) {
	return getSoftware(in, softwareConfigs, id)
}

// Deployment returns nil for one that is not there.
func (in SoftwareView) Deployment(id string) (*SoftwareDeployment, error) {
	return getSoftware(in, softwareDeployments, id)
}

// Configs lists all from the oldest, without their Content.
func (in SoftwareView) Configs() (all []*SoftwareConfig, err error) {
	err = softwareConfigs.scan(in.v, under(in.tenant), "", func(_ string, config *SoftwareConfig) bool {
		if in.sees(config) {
			config.Content = nil
			all = append(all, config)
		}
		return true
	})
	slices.SortStableFunc(all, func(a, b *SoftwareConfig) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all, err
}

// targetsOf takes a digest, as a server's id is any text of a user's.
func (in SoftwareView) targetsOf(server string) string {
	return under(in.tenant, fmt.Sprintf("%.16x", sha256.Sum256([]byte(server))))
}

// Deployments lists from the oldest those of a server, or with "" all.
func (in SoftwareView) Deployments(server string) (all []*SoftwareDeployment, err error) {
	prefix := under(in.tenant)
	if server != "" {
		prefix = in.targetsOf(server)
	}
	ids, err := idsUnder(in.v, softwareTargets.name, prefix)
	for i := 0; i < len(ids) && err == nil; i++ {
		var deployment *SoftwareDeployment
		if deployment, err = in.Deployment(ids[i]); deployment != nil {
			all = append(all, deployment)
		}
	}
	slices.SortStableFunc(all, func(a, b *SoftwareDeployment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all, err
}

func idsUnder(v *View, table, prefix string) (ids []string, err error) {
	err = v.reader.Scan(table, prefix, "", func(key string, _ []byte) (bool, error) {
		ids = append(ids, lastPart(key))
		return true, nil
	})
	return ids, err
}

// ConfigsFor lists those of a server's deployments by name, which is the order in which they are to run.
func (in SoftwareView) ConfigsFor(server string) (all []*plugins.SoftwareConfig, err error) {
	ids, err := softwareTargets.list(in.v, in.targetsOf(server))
	for i := 0; i < len(ids) && err == nil; i++ {
		var config *SoftwareConfig
		if config, err = in.Config(ids[i]); config != nil {
			all = append(all, &config.SoftwareConfig)
		}
	}
	slices.SortFunc(all, func(a, b *plugins.SoftwareConfig) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return all, err
}

// IsDeployed tells whether any deployment refers to a config.
func (in SoftwareView) IsDeployed(config string) (bool, error) {
	deployed, err := softwareTargets.list(in.v, under(in.tenant))
	return slices.Contains(deployed, config), err
}

// SoftwareUsage counts what a tenant has made through Heat's API.
type SoftwareUsage struct{ Configs, Deployments, Size int }

// Usage reads none of the records themselves.
func (in SoftwareView) Usage() (SoftwareUsage, error) {
	configs, badConfigs := softwareSizes.list(in.v, under(in.tenant, "", softwareConfigs.name))
	deployments, badDeployments := softwareSizes.list(in.v, under(in.tenant, "", softwareDeployments.name))
	usage := SoftwareUsage{Configs: len(configs), Deployments: len(deployments)}
	for _, size := range slices.Concat(configs, deployments) {
		usage.Size += size
	}
	return usage, errors.Join(badConfigs, badDeployments)
}

// PutConfig stores c.
func (in SoftwareTx) PutConfig(c *SoftwareConfig) {
	softwareConfigs.put(in.tx, join(in.tenant, c.ID), c)
	softwareSizes.put(in.tx, join(in.tenant, c.Owner, softwareConfigs.name, c.ID), c.Size)
}

// DeleteConfig removes the one that an owner has, if any.
func (in SoftwareTx) DeleteConfig(owner, id string) {
	softwareConfigs.delete(in.tx, join(in.tenant, id))
	softwareSizes.delete(in.tx, join(in.tenant, owner, softwareConfigs.name, id))
}

// PutDeployment stores d in place of any with its id.
func (in SoftwareTx) PutDeployment(d *SoftwareDeployment) {
	in.DeleteDeployment(d.ID)
	softwareDeployments.put(in.tx, join(in.tenant, d.ID), d)
	softwareSizes.put(in.tx, join(in.tenant, d.Owner, softwareDeployments.name, d.ID), d.Size)
	softwareTargets.put(in.tx, in.targetsOf(d.Server)+d.ID, d.Config)
}

// DeleteDeployment removes one, if it is there.
func (in SoftwareTx) DeleteDeployment(id string) {
	d, err := softwareDeployments.get(in.v, join(in.tenant, id))
	if errors.Is(err, ErrNotFound) {
		return
	} else if err != nil {
		in.tx.fail(err)
		return
	}
	softwareDeployments.delete(in.tx, join(in.tenant, id))
	softwareSizes.delete(in.tx, join(in.tenant, d.Owner, softwareDeployments.name, id))
	softwareTargets.delete(in.tx, in.targetsOf(d.Server)+id)
}

func (in SoftwareTx) deleteAll(owner string) {
	configs, badConfigs := idsUnder(in.v, softwareSizes.name, under(in.tenant, owner, softwareConfigs.name))
	deployments, badDeployments := idsUnder(in.v, softwareSizes.name, under(in.tenant, owner, softwareDeployments.name))
	in.tx.fail(errors.Join(badConfigs, badDeployments))
	for _, id := range configs {
		in.DeleteConfig(owner, id)
	}
	for _, id := range deployments {
		in.DeleteDeployment(id)
	}
}
