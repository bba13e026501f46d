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
	// TakingOver tells that the adoption of a stack of Heat's has not ended.
	TakingOver bool `json:"taking_over,omitempty"`
	// Previous is the last good revision's blueprint, and Next that of an update
	// which has begun and not yet taken over.
	Previous    string              `json:"previous,omitempty"`
	Next        string              `json:"next,omitempty"`
	DisplayName string              `json:"display_name,omitempty"`
	Description string              `json:"description,omitempty"`
	Labels      map[string][]string `json:"labels,omitempty"`
	// Groups are the deployment groups that it is in, sorted.
	Groups []string `json:"groups,omitempty"`
	Site   string   `json:"site,omitempty"`
	// Counts holds the count of each node or group that has been scaled.
	Counts map[string]int `json:"counts,omitempty"`
	// Size is set by whoever adds or removes nodes or instances.
	Size model.Size `json:"size,omitzero"`
	// Consumers maps each deployment that depends on this one to the reasons.
	Consumers map[string][]string `json:"consumers,omitempty"`
	// Providers are the deployments among whose Consumers this one may be.
	Providers []string `json:"providers,omitempty"`
	// Named are the secrets that any of its plans has named, and Used those that its operations need besides.
	Named []string `json:"named_secrets,omitempty"`
	Used  []string `json:"used_secrets,omitempty"`
	// Plugins has the ids of the uploaded plugins that its plan is pinned to, and PreviousPlugins those of
	// the last good revision before that.
	Plugins         []string  `json:"plugins,omitempty"`
	PreviousPlugins []string  `json:"previous_plugins,omitempty"`
	CreatedAt       time.Time `json:"created_at"`
	CreatedBy       string    `json:"created_by"`
	// Visibility is never Global.
	Visibility Visibility `json:"visibility,omitempty"`

	// Latest is the last execution to be admitted. It alone may be unfinished.
	Latest       ExecutionID `json:"latest,omitempty"`
	LatestStatus Status      `json:"latest_status,omitempty"`
	// Enqueued counts the executions that have had to wait for it.
	Enqueued int `json:"enqueued,omitempty"`
	// Installed tells that all instances were started when Latest ended.
	Installed bool `json:"installed,omitempty"`
	// Redelegated tells that it has abandoned a resource which holds a trust that was made through its own.
	Redelegated bool `json:"redelegated,omitempty"`
	// Hold is nil unless it is being adopted from another manager.
	Hold *Hold `json:"hold,omitempty"`
	// Fence grows with each new owner. Only who has the current one may
	// write to the deployment's instances and journal.
	Fence uint64 `json:"fence,omitempty"`
}

// Adopting tells that its resources may still be Cloudify's or Heat's.
func (d *Deployment) Adopting() bool { return d.Hold != nil || d.TakingOver }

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
	case d.Condition() == ConditionInstalled:
		overall = "good"
	}
	if d.Hold != nil {
		overall = HeldStanding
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

// Get returns one deployment.
func (in DeploymentView) Get(k DeploymentKey) (*Deployment, error) {
	return deployments.get(in.v, k.key())
}

// Leased returns the deployment, or ErrLeaseLost if lease is no longer current.
func (in DeploymentView) Leased(lease Lease) (*Deployment, error) {
	d, err := in.Get(lease.Deployment)
	if err == nil && (d.Fence != lease.Fence || d.UID != lease.UID) {
		return nil, ErrLeaseLost
	}
	return d, err
}

// Keys names those of every tenant.
func (in DeploymentView) Keys() (keys []DeploymentKey, err error) {
	err = in.v.reader.Scan(deployments.name, "", "", func(key string, _ []byte) (bool, error) {
		tenant, id, _ := strings.Cut(key, separator)
		keys = append(keys, DeploymentKey{tenant, id})
		return true, nil
	})
	return keys, err
}

// DeletedAt returns when a deployment of this id was last deleted.
func (in DeploymentView) DeletedAt(k DeploymentKey) (time.Time, error) {
	return deleted.get(in.v, k.key())
}

// Plan returns a deployment's plan.
func (in DeploymentView) Plan(k DeploymentKey) (*plan.Plan, error) { return plans.get(in.v, k.key()) }

// NestedPlans returns the plans of the children of a deployment's instances.
func (in DeploymentView) NestedPlans(k DeploymentKey) (map[plan.InstanceID]*plan.Plan, error) {
	found := map[plan.InstanceID]*plan.Plan{}
	return found, nested.scan(in.v, k.prefix(), "", func(key string, p *plan.Plan) bool {
		found[plan.InstanceID(lastPart(key))] = p
		return true
	})
}

// Get returns one instance.
func (in InstanceView) Get(k DeploymentKey, id plan.InstanceID) (*model.Instance, error) {
	return instances.get(in.v, k.prefix()+string(id))
}

// List returns a deployment's instances in order of id.
func (in InstanceView) List(k DeploymentKey) ([]*model.Instance, error) {
	return instances.list(in.v, k.prefix())
}

// Put stores d.
func (in DeploymentTx) Put(d *Deployment) { deployments.set(in.tx, d.key(), d) }

// PutPlan stores a deployment's plan.
func (in DeploymentTx) PutPlan(k DeploymentKey, p *plan.Plan) { plans.put(in.tx, k.key(), p) }

// PutNestedPlan stores the plan of an instance's children, or with nil removes it.
func (in DeploymentTx) PutNestedPlan(k DeploymentKey, parent plan.InstanceID, p *plan.Plan) {
	if p == nil {
		nested.delete(in.tx, k.prefix()+string(parent))
	} else {
		nested.put(in.tx, k.prefix()+string(parent), p)
	}
}

// Put stores one instance.
func (in InstanceTx) Put(k DeploymentKey, instance *model.Instance) {
	homes.put(in.tx, homesOf(k.Tenant, instance.ID)+k.ID, struct{}{})
	in.Replace(k, instance)
}

// Replace is PutInstance for one that is stored already, and writes less.
func (in InstanceTx) Replace(k DeploymentKey, instance *model.Instance) {
	instances.put(in.tx, k.prefix()+string(instance.ID), instance)
}

// Delete removes one instance.
func (in InstanceTx) Delete(k DeploymentKey, id plan.InstanceID) {
	instances.delete(in.tx, k.prefix()+string(id))
	homes.delete(in.tx, homesOf(k.Tenant, id)+k.ID)
}

// Delete removes a deployment and all that belongs to it.
func (in DeploymentTx) Delete(k DeploymentKey, now time.Time) error {
	deleted.put(in.tx, k.key(), now)
	deployments.set(in.tx, k.key(), nil)
	plans.delete(in.tx, k.key())
	nested.deleteAll(in.tx, k.prefix())
	revisions.deleteAll(in.tx, k.prefix())
	updates.deleteAll(in.tx, k.prefix())
	var ids []plan.InstanceID
	in.tx.fail(in.tx.reader.Scan(instances.name, k.prefix(), "", func(key string, _ []byte) (bool, error) {
		ids = append(ids, plan.InstanceID(lastPart(key)))
		return true, nil
	}))
	for _, id := range ids {
		in.tx.Instances().Delete(k, id)
	}
	concealed.deleteAll(in.tx, k.prefix())
	in.tx.Mailboxes().deleteAll(k)
	in.tx.Software(k.Tenant).deleteAll(k.ID)
	in.tx.Workdirs().delete(k)
	in.tx.Stacks().delete(k)
	in.tx.Takeovers().delete(k)
	policyMemories.delete(in.tx, k.key())
	in.tx.Queues().Clear(k)
	return errors.Join(in.tx.Schedules().deleteAll(k), in.tx.Executions().deleteAll(k))
}
