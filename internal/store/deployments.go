package store

import (
	"errors"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// DeploymentKey names a deployment.
type DeploymentKey struct {
	Tenant string `json:"tenant"`
	ID     string `json:"id"`
}

func (k DeploymentKey) key() string    { return join(k.Tenant, k.ID) }
func (k DeploymentKey) prefix() string { return under(k.Tenant, k.ID) }

// Deployment is the small, changing part of a deployment. Its plan, instances
// and executions are records of their own.
type Deployment struct {
	DeploymentKey
	// UID tells it from deployments that had the same id before.
	UID       string `json:"uid"`
	Blueprint string `json:"blueprint"`
	// Revision counts the plans that the deployment has had.
	Revision int `json:"revision"`
	// Unfinished tells that no update has yet succeeded in bringing the present one about.
	Unfinished bool `json:"unfinished,omitempty"`
	// Previous is the last good revision's blueprint, and Next that of an update
	// which has begun and not yet taken over.
	Previous    string              `json:"previous,omitempty"`
	Next        string              `json:"next,omitempty"`
	DisplayName string              `json:"display_name,omitempty"`
	Description string              `json:"description,omitempty"`
	Labels      map[string][]string `json:"labels,omitempty"`
	// Counts holds the count of each node or group that has been scaled.
	Counts map[string]int `json:"counts,omitempty"`
	// Size is set by whoever adds or removes nodes or instances.
	Size model.Size `json:"size,omitzero"`
	// Consumers maps each deployment that depends on this one to the reasons.
	Consumers map[string][]string `json:"consumers,omitempty"`
	// Providers are the deployments among whose Consumers this one may be.
	Providers []string `json:"providers,omitempty"`
	// Named are the secrets that any of its plans has named, and Used those that its operations need besides.
	Named     []string  `json:"named_secrets,omitempty"`
	Used      []string  `json:"used_secrets,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by"`
	// Visibility is never Global.
	Visibility Visibility `json:"visibility,omitempty"`

	// Latest is the last execution to be admitted. It alone may be unfinished.
	Latest       ExecutionID `json:"latest,omitempty"`
	LatestStatus Status      `json:"latest_status,omitempty"`
	// Enqueued counts the executions that have had to wait for it.
	Enqueued int `json:"enqueued,omitempty"`
	// Installed tells that all instances were started when Latest ended.
	Installed bool `json:"installed,omitempty"`
	// Fence grows with each new owner. Only who has the current one may
	// write to the deployment's instances and journal.
	Fence uint64 `json:"fence,omitempty"`
}

// Busy tells whether an execution holds the deployment.
func (d *Deployment) Busy() bool { return d.Latest != "" && !d.LatestStatus.Final() }

// Standing returns, in Cloudify's words, whether the deployment is installed,
// how it stands on the whole, and how its latest execution does.
func (d *Deployment) Standing() (installation, overall, latest string) {
	installation, overall, latest = "inactive", "requires_attention", d.LatestStatus.Display()
	if d.Installed {
		installation = "active"
	}
	switch {
	case d.Busy():
		overall, latest = "in_progress", "in_progress"
	case d.Installed && d.LatestStatus != Failed && !d.Unfinished:
		overall = "good"
	}
	return installation, overall, latest
}

// BlueprintKey names the deployment's blueprint.
func (d *Deployment) BlueprintKey() BlueprintKey { return BlueprintKey{d.Tenant, d.Blueprint} }

// Lease is the right to run a deployment's workflow.
type Lease struct {
	Deployment DeploymentKey
	UID        string
	Fence      uint64
}

// TakeLease voids all earlier leases, once d has been stored.
func (d *Deployment) TakeLease() Lease {
	d.Fence++
	d.Size.States = nil // whoever has the lease may change them
	return Lease{d.DeploymentKey, d.UID, d.Fence}
}

var (
	deployments = indexed[Deployment]{table[*Deployment]{"deployments", "deployment"}, deploymentProfile, inTenant}
	plans       = table[*plan.Plan]{"plans", "deployment"}
	nested      = table[*plan.Plan]{"nested", "nested plan"}
	instances   = table[*model.Instance]{"instances", "node instance"}
	// deleted lets an uninstall be repeated, and still tells a mistyped id.
	deleted = table[time.Time]{"deleted", "deployment"}
)

// Deployment returns one deployment.
func (v *View) Deployment(k DeploymentKey) (*Deployment, error) { return deployments.get(v, k.key()) }

// Leased returns the deployment, or ErrLeaseLost if lease is no longer current.
func (v *View) Leased(lease Lease) (*Deployment, error) {
	d, err := v.Deployment(lease.Deployment)
	if err == nil && (d.Fence != lease.Fence || d.UID != lease.UID) {
		return nil, ErrLeaseLost
	}
	return d, err
}

// AllDeployments names those of every tenant.
func (v *View) AllDeployments() (keys []DeploymentKey, err error) {
	err = v.reader.Scan(deployments.name, "", "", func(key string, _ []byte) (bool, error) {
		tenant, id, _ := strings.Cut(key, separator)
		keys = append(keys, DeploymentKey{tenant, id})
		return true, nil
	})
	return keys, err
}

// DeletedAt returns when a deployment of this id was last deleted.
func (v *View) DeletedAt(k DeploymentKey) (time.Time, error) { return deleted.get(v, k.key()) }

// Plan returns a deployment's plan.
func (v *View) Plan(k DeploymentKey) (*plan.Plan, error) { return plans.get(v, k.key()) }

// NestedPlans returns the plans of the children of a deployment's instances.
func (v *View) NestedPlans(k DeploymentKey) (map[plan.InstanceID]*plan.Plan, error) {
	found := map[plan.InstanceID]*plan.Plan{}
	return found, nested.scan(v, k.prefix(), "", func(key string, p *plan.Plan) bool {
		found[plan.InstanceID(lastPart(key))] = p
		return true
	})
}

// Instance returns one instance.
func (v *View) Instance(k DeploymentKey, id plan.InstanceID) (*model.Instance, error) {
	return instances.get(v, k.prefix()+string(id))
}

// Instances returns a deployment's instances in order of id.
func (v *View) Instances(k DeploymentKey) ([]*model.Instance, error) {
	return instances.list(v, k.prefix())
}

// PutDeployment stores d.
func (tx *Tx) PutDeployment(d *Deployment) { deployments.set(tx, d.key(), d) }

// PutPlan stores a deployment's plan.
func (tx *Tx) PutPlan(k DeploymentKey, p *plan.Plan) { plans.put(tx, k.key(), p) }

// PutNestedPlan stores the plan of an instance's children, or with nil removes it.
func (tx *Tx) PutNestedPlan(k DeploymentKey, parent plan.InstanceID, p *plan.Plan) {
	if p == nil {
		nested.delete(tx, k.prefix()+string(parent))
	} else {
		nested.put(tx, k.prefix()+string(parent), p)
	}
}

// PutInstance stores one instance.
func (tx *Tx) PutInstance(k DeploymentKey, instance *model.Instance) {
	homes.put(tx, homesOf(k.Tenant, instance.ID)+k.ID, struct{}{})
	tx.ReplaceInstance(k, instance)
}

// ReplaceInstance is PutInstance for one that is stored already, and writes less.
func (tx *Tx) ReplaceInstance(k DeploymentKey, instance *model.Instance) {
	instances.put(tx, k.prefix()+string(instance.ID), instance)
}

// DeleteInstance removes one instance.
func (tx *Tx) DeleteInstance(k DeploymentKey, id plan.InstanceID) {
	instances.delete(tx, k.prefix()+string(id))
	homes.delete(tx, homesOf(k.Tenant, id)+k.ID)
}

// DeleteDeployment removes a deployment and all that belongs to it.
func (tx *Tx) DeleteDeployment(k DeploymentKey, now time.Time) error {
	deleted.put(tx, k.key(), now)
	deployments.set(tx, k.key(), nil)
	plans.delete(tx, k.key())
	nested.deleteAll(tx, k.prefix())
	revisions.deleteAll(tx, k.prefix())
	updates.deleteAll(tx, k.prefix())
	var ids []plan.InstanceID
	tx.fail(tx.reader.Scan(instances.name, k.prefix(), "", func(key string, _ []byte) (bool, error) {
		ids = append(ids, plan.InstanceID(lastPart(key)))
		return true, nil
	}))
	for _, id := range ids {
		tx.DeleteInstance(k, id)
	}
	concealed.deleteAll(tx, k.prefix())
	tx.deleteMailboxes(k)
	policyMemories.delete(tx, k.key())
	tx.ClearQueue(k)
	return errors.Join(tx.deleteSchedules(k), tx.deleteExecutions(k))
}
