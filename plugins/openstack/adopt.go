package openstack

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// claimingVerbs end the names of the functions, beside the creates, that leave a record. On
// a step that adopts they run as they are, and record what they would have done.
var claimingVerbs = []string{
	"configure", "start", "connect_subnet", "add_interface_to_router", "add_routes", "update_routes", "attach",
	"attach_to_server", "create_server_interface", "connect_security_group", "connect_port", "connect_floatingip",
	"connect_floating_ip", "attach_volume",
}

// floatingIPUpdate is also what 3.x maps the relationship from a port to.
const floatingIPUpdate = "openstack_plugin.resources.network.floating_ip.update"

// bothDialects is the private property of a node of 2.x that 3.x has installed, under the keys of its own dialect.
const bothDialects = "openstack.both_dialects"

// adopter implements plugins.Adopter.
type adopter struct {
	driver *cloud.Driver
	// adoptions has an entry for each function that the plugin has.
	adoptions map[string]adoption
}

// adoption has no action for a function that leaves nothing to take over.
type adoption struct {
	*dialect
	act action
}

func (a adopter) add(m module, d *dialect) {
	for _, function := range []string{
		m.delete, m.update, m.validate, m.list, m.converge, m.heal, m.checkStatus, m.checkDrift,
	} {
		a.adoptions[function] = adoption{}
	}
	a.adoptions[m.create] = adoption{d, m.resource.adopt}
	for function, act := range m.own {
		verb := strings.TrimPrefix(function, moduleOf(function)+".")
		if !slices.Contains(claimingVerbs, verb) && function != m.create && function != floatingIPUpdate {
			act = nil
		}
		a.adoptions[function] = adoption{d, act}
	}
}

// Adopts is also true for what is not supported, so that it is refused by name.
func (a adopter) Adopts(function string) bool {
	known, supported := a.adoptions[function]
	return !supported || known.act != nil
}

// Adopt adds to the runtime properties, and keeps those that are there: others have been made from them.
func (a adopter) Adopt(ctx context.Context, call *plugins.Call, dryRun bool) error {
	known := a.adoptions[call.Function]
	if known.act == nil {
		return unsupported(call)
	}
	s, err := newStep(a.driver, known.dialect, call, call.Inputs)
	if err != nil {
		return err
	}
	s.Adopt(s.upstreamID(), dryRun)
	for _, instance := range []*plugins.Instance{call.Self, call.Source, call.Target} {
		if instance != nil {
			defer maps.Copy(instance.Runtime, givenByUpstream(instance.Runtime))
		}
	}
	return known.act(ctx, s)
}

// givenByUpstream leaves out the type, in which 3.x calls a router "routes" once it has any.
func givenByUpstream(runtime value.Map) value.Map {
	given := value.CloneMap(runtime)
	maps.DeleteFunc(given, func(key string, item any) bool {
		return item == nil || key == legacy.typeKey || key == modern.typeKey
	})
	return given
}

func (s *step) upstreamID() string { return cmp.Or(s.id(), s.runtime().Text(modern.idKey)) }

func (a adopter) Drift(ctx context.Context, call *plugins.Call) ([]plugins.Drift, error) {
	s, err := laterStep(a.driver, a.adoptions[call.Function].dialect, call)
	if err != nil {
		return nil, err
	}
	drifts, err := s.Checks(nil, "").Drift(ctx)
	if lacksKeyFile(s) {
		drifts = append(drifts, plugins.Drift{
			Field: "private_key_path", Wanted: keyPath(s), Actual: "not on this machine: copy it from the manager",
		})
	}
	return drifts, err
}

func lacksKeyFile(s *step) bool {
	if keyPath(s) == "" || s.runtime()["private_key"] != nil || s.Call.Confinement.Confined() {
		return false
	}
	_, err := os.Stat(keyPath(s))
	return err != nil
}

// adopt is create for a resource that upstream's plugin has made or found.
func (r *resource) adopt(ctx context.Context, s *step) error {
	if s.upstreamID() == "" {
		return plugins.Fatalf("its %s is missing: it has no runtime property %s", r.kind.Name, s.idKey)
	}
	if s.id() == "" {
		s.Instance.Private[bothDialects] = true
		s.runtime()[s.idKey] = s.upstreamID()
	}
	s.remember("create")
	for _, secret := range []string{"private_key", "password"} {
		if text := s.runtime().Text(secret); text != "" {
			s.Call.Engine.Conceal(text)
		}
	}
	take, equip := r.takeOwn, r.adoptOwn
	if isExternal(s.Call.Self) {
		take, equip = r.findExternal, r.adoptExternal
	}
	found, err := take(ctx, s)
	if err != nil {
		return err
	}
	r.identify(s, found)
	if err := equip.Run(ctx, s, found); err != nil {
		return err
	}
	return r.finish.Run(ctx, s, found)
}

func (r *resource) takeOwn(ctx context.Context, s *step) (cloud.Object, error) {
	return s.Ensure(ctx, r.slot(), func() (cloud.Object, error) {
		if !r.kind.Changeable() {
			return cloud.Object{}, nil
		}
		// As in an update, the body is only compared with: no key is generated, and no user data fetched.
		comparing := *s
		comparing.Updating = true
		return r.body(ctx, &comparing)
	})
}

// findExternal goes by the id, as the name may no longer be unique.
func (r *resource) findExternal(ctx context.Context, s *step) (cloud.Object, error) {
	found, err := s.Get(ctx, r.kind, s.id())
	if cloud.IsGone(err) {
		return nil, plugins.Fatalf("the external %s %s is missing", r.kind.Name, s.id())
	}
	return found, err
}

// adoptKeyFile has the file at private_key_path count as the instance's own, if it holds this key.
func adoptKeyFile(_ context.Context, s *step, found cloud.Object) error {
	if words := strings.Fields(found.Text("public_key")); keyPath(s) != "" && len(words) > 1 {
		s.Instance.Private[ownKey] = words[0] + " " + words[1]
	}
	return nil
}

// adoptInterfaces takes those that upstream has given an external server. 3.x lists them in a runtime property.
func adoptInterfaces(ctx context.Context, s *step, found cloud.Object) error {
	related, err := s.neighbours(ctx, portLabel)
	if err != nil {
		return err
	}
	for _, n := range related {
		if err := s.Links().Establish(ctx, cloud.Interface(n.id, found.ID())); err != nil {
			return err
		}
	}
	ports, err := s.Ports(ctx, found.ID())
	if err != nil {
		return err
	}
	added := value.Strings(s.runtime()["interfaces"])
	for _, port := range ports {
		if !slices.Contains(added, port.ID()) || slices.Contains(idsOf(related), port.ID()) {
			continue
		}
		network := port.Text("network_id")
		body := func() (cloud.Object, error) { return cloud.Object{"network_id": network}, nil }
		if _, err := s.Adoption().Take(ctx, cloud.Slot{Kind: cloud.Port, Part: network}, port.ID(), body); err != nil {
			return err
		}
		if err := s.Links().Establish(ctx, cloud.Interface(port.ID(), found.ID())); err != nil {
			return err
		}
	}
	return nil
}

// withGroup returns the ports that are in a group, or all if none is. Others were attached after it was joined.
func withGroup(ports []cloud.Object, group string) []cloud.Object {
	members := slices.DeleteFunc(slices.Clone(ports), func(port cloud.Object) bool {
		return !slices.Contains(value.Strings(port["security_groups"]), group)
	})
	if len(members) == 0 {
		return ports
	}
	return members
}
