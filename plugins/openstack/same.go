package openstack

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// namedKinds gives the kind of each property or field that takes both a name and an id.
var namedKinds = map[string]*cloud.Kind{
	"management_network_name": cloud.Network, "external_network": cloud.Network, "floating_network_name": cloud.Network,
	"volume_type": cloud.VolumeType, "domain": cloud.Domain, "parent": cloud.Project, "default_project": cloud.Project,
}

// bootKinds gives those of a server's that are compared with what it was booted with.
var bootKinds = map[string]*cloud.Kind{
	"image": cloud.Image, "imageRef": cloud.Image, "flavor": cloud.Flavor, "flavorRef": cloud.Flavor,
}

// Same tells whether two values of a property make the same request.
func (r reviser) Same(ctx context.Context, call *plugins.Call, change plugins.Change) (bool, error) {
	t := r.typeOf(change.Node)
	if t.resource == nil || len(change.Path) == 0 || credentialsPending(call) {
		return false, nil
	}
	field, inBody, whole := t.fieldAt(change.Path)
	if !whole {
		return false, nil
	}
	// A request leaves out empty texts, and a server's all that is empty.
	unsent := func(v any) bool { return v == nil || v == "" || t.resource == server && !value.Truthy(v) }
	if inBody && unsent(change.Old) && unsent(change.New) && !slices.Contains(change.Path, "kwargs") {
		return true, nil
	}
	s, err := laterStep(r.driver, t.dialect, call)
	if err != nil {
		return false, err
	}
	values := cloud.Object{"old": change.Old, "new": change.New}
	kind, before, after := namedKinds[field], values.Text("old"), values.Text("new")
	// These have several spellings, of which one may go as another comes.
	s.Properties = cloud.Object(change.Node.Properties)
	if boots := bootKinds[field]; boots != nil && t.resource == server && !t.borrowed(s) {
		kind, before, after = boots, s.BootedWith(boots), cmp.Or(after, t.prerequisites(s)[boots])
	} else if t.borrowed(s) && (field == "id" || field == "name") {
		kind, before, after = t.kind, s.id(), cmp.Or(after, t.prerequisites(s)[t.kind])
	}
	if kind == nil || before == "" {
		return false, nil
	}
	return s.SameResource(ctx, kind, before, after)
}
