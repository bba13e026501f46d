package manager

import (
	"cmp"
	"slices"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
)

// ownerAfter returns the ID of the user of a name, who is to own a record of the principal's tenant, or for
// no name the present one. An owner reads what is private or hidden, so only who could read that may give it away.
func ownerAfter(v *store.View, who auth.Principal, present, name string) (string, error) {
	if name == "" {
		return present, nil
	} else if !who.Oversees() {
		return "", fault.New(fault.Forbidden, "only a manager of tenant %q may change an owner", who.Tenant)
	}
	u, err := optional(v.Users().Acting(name))
	if err != nil {
		return "", err
	} else if u == nil || u.Inactive || !u.Admin && u.Roles[who.Tenant] == "" {
		return "", fault.New(fault.Invalid, "tenant %q has no active user %.130q to be the owner", who.Tenant, name)
	}
	return u.ID(), nil
}

// handover gives a deployment to another user, with what it has made and what was uploaded for it.
type handover struct {
	tx       *store.Tx
	from, to string
	// The records that go along are kept here too, as a transaction need not see its own writes.
	deployments map[string]*store.Deployment
	secrets     map[string]bool
	blueprints  map[string]bool
}

// handOver stores all but d. It refuses to leave a deployment without something that it needs.
func handOver(tx *store.Tx, d *store.Deployment, to string) error {
	if to == d.CreatedBy {
		return nil
	}
	h := handover{tx, d.CreatedBy, to, map[string]*store.Deployment{}, map[string]bool{}, map[string]bool{}}
	if err := h.gather(d); err != nil {
		return err
	}
	if err := h.moveSecrets(d.Tenant); err != nil {
		return err
	}
	for _, moved := range h.deployments {
		if err := h.checkNeeds(moved); err != nil {
			return err
		}
	}
	for _, moved := range h.deployments {
		if moved.CreatedBy = to; moved != d {
			tx.Deployments().Put(moved)
		}
	}
	return nil
}

func (h handover) gather(d *store.Deployment) error {
	if d.Busy() {
		return fault.New(fault.Busy, "deployment %q is running execution %s: wait for it, or cancel it", d.ID, d.Latest)
	}
	h.deployments[d.ID] = d
	children, _, err := h.tx.Deployments().Find(store.Where(d.Tenant, store.LabelField, component.ParentLabel+":"+d.ID))
	err = cmp.Or(err, h.moveBlueprints(d))
	for _, child := range children {
		isPart := len(child.Labels[component.OwnerLabel]) > 0 && child.CreatedBy == h.from
		if err == nil && isPart && h.deployments[child.ID] == nil {
			err = h.gather(child)
		}
	}
	return err
}

// moveSecrets leaves the global ones, which only an administrator may give away.
func (h handover) moveSecrets(tenant string) error {
	makers := map[string]bool{}
	for _, d := range h.deployments {
		makers[d.UID] = true
	}
	all, err := h.tx.Secrets().List(tenant)
	for _, secret := range all {
		isMade := secret.MadeBy != "" && makers[secret.MadeBy]
		if isMade && secret.CreatedBy == h.from && secret.Visibility != store.Global {
			secret.CreatedBy, h.secrets[secret.Key] = h.to, true
			h.tx.Secrets().Put(secret)
		}
	}
	return err
}

func (h handover) moveBlueprints(d *store.Deployment) error {
	uploaded, _, badUploaded := h.tx.Blueprints().Find(store.Where(d.Tenant, store.ForField, d.ID))
	present, badPresent := optional(h.tx.Blueprints().Get(d.BlueprintKey()))
	if present != nil && len(present.Labels[component.OwnerLabel]) > 0 {
		uploaded = append(uploaded, present)
	}
	for _, b := range uploaded {
		if b.CreatedBy == h.from && b.Visibility != store.Global {
			b.CreatedBy, h.blueprints[b.ID] = h.to, true
			h.tx.Blueprints().Change(b)
		}
	}
	return cmp.Or(badUploaded, badPresent)
}

// checkNeeds compares what a deployment sees with what it would see under its next owner.
func (h handover) checkNeeds(d *store.Deployment) error {
	next := *d
	next.CreatedBy = h.to
	var lost []string
	var failure error
	note := func(noun, id string, sees func(*store.Deployment) (bool, error)) {
		before, badBefore := sees(d)
		after, badAfter := sees(&next)
		if failure = cmp.Or(failure, badBefore, badAfter); before && !after {
			lost = append(lost, noun+" "+id)
		}
	}
	view := h.tx.Deployments()
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Named, d.Used)))) {
		secret, err := optional(h.tx.Secrets().Get(d.Tenant, key))
		if failure = cmp.Or(failure, err); secret != nil && !h.secrets[key] {
			note("secret", key, func(as *store.Deployment) (bool, error) { return view.SeesSecret(as, d.Named, secret) })
		}
	}
	for _, id := range d.Providers {
		p, err := optional(view.Get(store.DeploymentKey{Tenant: d.Tenant, ID: id}))
		if failure = cmp.Or(failure, err); p != nil && p.Consumers[d.ID] != nil && h.deployments[id] == nil {
			note("deployment", id, func(as *store.Deployment) (bool, error) { return view.Sees(as, p.Visibility, p.CreatedBy) })
		}
	}
	b, err := optional(h.tx.Blueprints().Get(d.BlueprintKey()))
	if b != nil && !h.blueprints[b.ID] {
		note("blueprint", b.ID, func(as *store.Deployment) (bool, error) { return view.Sees(as, b.Visibility, b.CreatedBy) })
	}
	if len(lost) > 0 {
		return fault.New(fault.WrongState,
			"deployment %q needs what would be private to another: %s. Hand those over first, or widen them",
			d.ID, abridge(lost))
	}
	return cmp.Or(failure, err)
}
