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
	// vacate precedes the delete of a resource that the instance has made.
	vacate hook
}

var cloudTypes = sync.OnceValue(func() map[string]*cloudType {
	all := map[string]*cloudType{}
	for _, family := range []map[string]*cloudType{
		computeTypes(), networkTypes(), storageTypes(), balancerTypes(), awsCloudTypes(),
		identityTypes(), alarmTypes(), dnsTypes(), objectStorageTypes(),
	} {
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
	cloud.Step
	*cloudType
	typeName string
	runtime  cloud.Object
}

type (
	hook    = cloud.Hook[*step]
	starter = cloud.Starter[*step]
)

func steps(driver *cloud.Driver) starter {
	return func(call *plugins.Call) (*step, error) {
		common, err := driver.NewStep(call)
		return stepOf(common, call), err
	}
}

func stepOf(common cloud.Step, call *plugins.Call) *step {
	typeName := call.Function[:max(strings.LastIndexByte(call.Function, '.'), 0)]
	runtime := cloud.Object(call.Self.Runtime)
	return &step{Step: common, cloudType: cloudTypes()[typeName], typeName: typeName, runtime: runtime}
}

// cloudOperations returns those of all the types that a cloud holds. As the
// compiler does, it names each after its type, as in OS::Nova::Server.create.
func cloudOperations(start starter) map[string]plugins.Operation {
	operations := map[string]plugins.Operation{
		settleFunction:       start.Operation(settle),
		"lookup.zones":       start.Operation(lookUpZones),
		"lookup.constraints": start.Operation(checkConstraints),

		"OS::Heat::SwiftSignal.create": start.Operation(awaitSwiftSignals),
	}
	shared := map[string]plugins.Operation{
		"create":       start.Operation(createResource),
		"update":       start.Operation(updateResource),
		"delete":       start.Operation(deleteResource),
		"check_status": start.Operation(checkStatus),
		"check_drift":  start.Query(checkDrift),
		"heal":         start.Operation(heal),
	}
	for typeName := range cloudTypes() {
		for verb, operation := range shared {
			operations[typeName+"."+verb] = operation
		}
	}
	return operations
}

func (s *step) external() string { return cloud.Object(s.Instance.Private).Text(externalKey) }

func (s *step) slot(ctx context.Context) (cloud.Slot, error) {
	if s.parent == "" {
		return cloud.Slot{Kind: s.kind}, nil
	}
	parent, err := s.Lookup(ctx, s.refs[s.parent], s.Properties.Text(s.parent))
	return cloud.Slot{Kind: s.kind.Under(parent)}, err
}

func createResource(ctx context.Context, s *step) error {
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
	if err == nil && !s.Adopting() { // what is adopted may be stopped, and stay so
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

func updateResource(ctx context.Context, s *step) error {
	if s.external() != "" {
		return nil
	}
	s.Updating = true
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
	found, err := s.Updates().Converge(ctx, slot, body)
	if err != nil {
		return err
	}
	return s.complete(ctx, found)
}

func (s *step) complete(ctx context.Context, found cloud.Object) error {
	if err := s.finish.Run(ctx, s, found); err != nil {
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
		err = s.Links().UnlinkAll(ctx, links...)
	}
	for _, link := range links {
		if err == nil {
			err = s.Links().Establish(ctx, link)
		}
	}
	return err
}

func (s *step) publishAll(ctx context.Context, found cloud.Object) error {
	shown := value.CloneMap(found)
	delete(shown, "OS-EXT-SRV-ATTR:user_data")
	delete(shown, "adminPass")
	if shown["tenant_id"] == nil && shown["project_id"] != nil &&
		slices.Contains(attributesOf()[s.typeName], "tenant_id") {
		shown["tenant_id"] = shown["project_id"] // the old name is on its way out
	}
	s.runtime[plan.ResourceID], s.runtime["show"] = found.ID(), shown
	for _, name := range attributesOf()[s.typeName] {
		if item, has := shown[name]; has {
			s.runtime[name] = item
		}
	}
	err := s.publish.Run(ctx, s, found)
	for name, attribute := range s.runtime {
		s.runtime[name] = cloud.WithoutMarks(attribute)
	}
	return err
}

func deleteResource(ctx context.Context, s *step) error {
	if err := s.Links().UnlinkAll(ctx); err != nil {
		return err
	}
	if s.Call.Inputs["snapshot"] == true && s.runtime[plan.ResourceID] != nil { // else it has never been in use
		if err := s.Removal().Preserve(ctx, s.kind); err != nil {
			return err
		}
	}
	if err := s.vacateOwn(ctx); err != nil {
		return err
	}
	if err := s.Removal().Remove(ctx); err != nil {
		return err
	}
	clear(s.runtime)
	delete(s.Instance.Private, plugins.PhysicalID)
	return nil
}

func (s *step) vacateOwn(ctx context.Context) error {
	if s.cloudType == nil || s.vacate == nil { // a snapshot has no type
		return nil
	}
	own, err := s.Resource(ctx, cloud.Slot{Kind: s.kind})
	if own == nil {
		return err
	}
	return s.vacate(ctx, s, own)
}

func settle(ctx context.Context, s *step) error { return s.Removal().Settle(ctx) }

func checkDrift(ctx context.Context, s *step) (any, error) {
	drifts, err := s.Checks(s.kind, s.external()).Drift(ctx)
	if s.Instance.Private[unclaimedKey] != nil {
		drifts = withoutActions(drifts)
	}
	return drifts, err
}

func checkStatus(ctx context.Context, s *step) error {
	return s.Checks(s.kind, s.external()).Health(ctx)
}

func heal(ctx context.Context, s *step) error { return s.Checks(s.kind, s.external()).Heal(ctx) }
