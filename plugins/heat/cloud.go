package heat

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	settleFunction = "cloud.settle"
	// externalKey is the private property that holds the id of a resource with an external_id.
	externalKey = "heat.adopted"
)

// cloudType maps a resource type onto a kind of the resource layer, or with no
// kind, onto links alone. Any hook may be nil.
type cloudType struct {
	kind *cloud.Kind
	// parent is the property beneath whose resource the kind lies.
	parent string
	// refs gives the kind of each property that names a resource. A dot leads
	// into a mapping, and into each item of a list.
	refs map[string]*cloud.Kind
	// names gives the API's field for a property that is called otherwise, or ""
	// for one that is not sent.
	names map[string]string
	// nameless kinds are not given the resource's physical name.
	nameless bool
	// refused lists the properties that cfy-go cannot honour.
	refused []string
	// check finds the mistakes that lie in no single property. They may hold calls.
	check func(properties cloud.Object) error
	// prepare completes a request's body.
	prepare hook
	// finish follows once the resource is ready, after a create or an update.
	finish hook
	// links returns those that the resource stands for, or brings along.
	links func(ctx context.Context, s *step, properties, resource cloud.Object) ([]cloud.Link, error)
	// publish sets the attributes that are not fields of the resource.
	publish hook
}

// hook gets a request's body, or a resource.
type hook func(context.Context, *step, cloud.Object) error

func (h hook) run(ctx context.Context, s *step, object cloud.Object) error {
	if h == nil {
		return nil
	}
	return h(ctx, s, object)
}

var cloudTypes = sync.OnceValue(func() map[string]*cloudType {
	all := map[string]*cloudType{}
	for _, family := range []map[string]*cloudType{computeTypes(), networkTypes(), storageTypes(), balancerTypes(), awsCloudTypes()} {
		maps.Copy(all, family)
	}
	return all
})

// attributesOf gives the names of each type's attributes.
var attributesOf = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for _, file := range typeFiles() {
		declared, _ := yaml.Decode(file.Package, []byte(file.Source)) // the compiler has read the same text
		for name, schema := range cloud.AsObject(declared) {
			all[name] = value.Strings(cloud.AsObject(schema)["attributes"])
		}
	}
	return all
})

// step is one invocation of an operation on a cloud's resource.
type step struct {
	cloud.Owner
	*cloudType
	typeName            string
	properties, runtime cloud.Object
	// updating tells that the resource exists, and a body is built to compare it with.
	updating bool
}

type action func(*step, context.Context) error

func newStep(pool *cloud.Pool, call *plugins.Call) (*step, error) {
	credentials, err := cloud.ResolveFor(call)
	if err != nil {
		return nil, err
	}
	for _, secret := range credentials.Secrets() {
		call.ConcealOwn(secret)
	}
	typeName := call.Function[:max(strings.LastIndexByte(call.Function, '.'), 0)]
	return &step{
		Owner:     cloud.Owner{Client: pool.Client(credentials), Call: call, Instance: call.Self, SettleFunction: settleFunction},
		cloudType: cloudTypes()[typeName], typeName: typeName,
		properties: cloud.Object(call.Self.Properties), runtime: cloud.Object(call.Self.Runtime),
	}, nil
}

func (act action) operation(pool *cloud.Pool) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		s, err := newStep(pool, call)
		if err != nil {
			return nil, err
		}
		return nil, act(s, ctx)
	}
}

// cloudOperations returns those of all the types that a cloud holds.
func cloudOperations(pool *cloud.Pool) map[string]plugins.Operation {
	operations := map[string]plugins.Operation{
		settleFunction:       action((*step).Settle).operation(pool),
		"lookup.zones":       action((*step).lookUpZones).operation(pool),
		"lookup.constraints": action((*step).checkConstraints).operation(pool),
	}
	shared := map[string]action{
		"create": (*step).create, "update": (*step).update, "delete": (*step).delete, "check_status": (*step).checkStatus, "heal": (*step).heal,
	}
	checkDrift := func(ctx context.Context, call *plugins.Call) (any, error) {
		s, err := newStep(pool, call)
		if err != nil {
			return nil, err
		}
		return s.drift(ctx)
	}
	for typeName := range cloudTypes() {
		for verb, act := range shared {
			operations[typeName+"."+verb] = act.operation(pool)
		}
		operations[typeName+".check_drift"] = checkDrift
	}
	return operations
}

func (s *step) external() string { return cloud.Object(s.Instance.Private).Text(externalKey) }

func (s *step) slot(ctx context.Context) (cloud.Slot, error) {
	if s.parent == "" {
		return cloud.Slot{Kind: s.kind}, nil
	}
	parent, err := s.Lookup(ctx, s.refs[s.parent], s.properties.Text(s.parent))
	return cloud.Slot{Kind: s.kind.Under(parent)}, err
}

func (s *step) create(ctx context.Context) error {
	if _, external := s.Call.Inputs["external_id"]; external {
		return s.useExternal(ctx)
	}
	if err := s.refuse(); err != nil {
		return err
	}
	if s.kind == nil {
		s.runtime[plan.ResourceID] = uuidOf(s.Instance)
		return s.link(ctx, nil)
	}
	slot, err := s.slot(ctx)
	if err != nil {
		return err
	}
	found, err := s.Ensure(ctx, slot, func() (cloud.Object, error) { return s.body(ctx) })
	if err == nil {
		err = slot.Kind.Ready(found)
	}
	if err != nil {
		return err
	}
	return s.complete(ctx, found)
}

func (s *step) useExternal(ctx context.Context) error {
	if s.kind == nil || s.parent != "" {
		return plugins.Fatalf("resource %q: a %s cannot have an external_id", s.Instance.Node, s.typeName)
	}
	found, err := s.Find(ctx, s.kind, cloud.Object(s.Call.Inputs).Text("external_id"))
	if err != nil {
		return err
	}
	s.Instance.Private[externalKey] = found.ID()
	return s.publishAll(ctx, found)
}

func (s *step) update(ctx context.Context) error {
	if s.external() != "" {
		return nil
	}
	s.updating = true
	if err := s.refuse(); err != nil {
		return err
	}
	if s.kind == nil {
		return s.link(ctx, nil)
	}
	slot, err := s.slot(ctx)
	if err != nil {
		return err
	}
	body, err := s.body(ctx)
	if err != nil {
		return err
	}
	found, err := s.Converge(ctx, slot, body)
	if err != nil {
		return err
	}
	return s.complete(ctx, found)
}

func (s *step) complete(ctx context.Context, found cloud.Object) error {
	if err := s.finish.run(ctx, s, found); err != nil {
		return err
	}
	if err := s.link(ctx, found); err != nil {
		return err
	}
	return s.publishAll(ctx, found)
}

func (s *step) link(ctx context.Context, found cloud.Object) error {
	if s.links == nil {
		return nil
	}
	properties, err := s.resolved(ctx)
	if err != nil {
		return err
	}
	links, err := s.links(ctx, s, properties, found)
	if err == nil {
		err = s.UnlinkAll(ctx, links...)
	}
	for _, link := range links {
		if err == nil {
			err = s.Establish(ctx, link)
		}
	}
	return err
}

func (s *step) publishAll(ctx context.Context, found cloud.Object) error {
	shown := value.CloneMap(found)
	delete(shown, "OS-EXT-SRV-ATTR:user_data")
	delete(shown, "adminPass")
	if shown["tenant_id"] == nil && shown["project_id"] != nil && slices.Contains(attributesOf()[s.typeName], "tenant_id") {
		shown["tenant_id"] = shown["project_id"] // the old name is on its way out
	}
	s.runtime[plan.ResourceID], s.runtime["show"] = found.ID(), shown
	for _, name := range attributesOf()[s.typeName] {
		if item, has := shown[name]; has {
			s.runtime[name] = item
		}
	}
	err := s.publish.run(ctx, s, found)
	for name, attribute := range s.runtime {
		s.runtime[name] = cloud.WithoutMarks(attribute)
	}
	return err
}

func (s *step) delete(ctx context.Context) error {
	if err := s.UnlinkAll(ctx); err != nil {
		return err
	}
	if s.Call.Inputs["snapshot"] == true && s.runtime[plan.ResourceID] != nil { // else it has never been in use
		if err := s.Preserve(ctx, s.kind); err != nil {
			return err
		}
	}
	if err := s.Remove(ctx); err != nil {
		return err
	}
	clear(s.runtime)
	return nil
}

func (s *step) drift(ctx context.Context) ([]plugins.Drift, error) {
	if s.external() == "" {
		return s.Drift(ctx)
	}
	return s.Existence(ctx, s.kind, s.external())
}

func (s *step) checkStatus(ctx context.Context) error {
	if s.external() == "" {
		return s.Health(ctx)
	}
	return s.Check(ctx, s.kind, s.external())
}

func (s *step) heal(ctx context.Context) error {
	if s.external() == "" {
		return s.Heal(ctx)
	}
	return s.checkStatus(ctx)
}
