// Package heat holds the resource types of HOT and CFN templates, and runs
// those that need no cloud.
//
// The compiler maps a resource's create to the function TYPE.create, with the
// inputs name and metadata, or else external_id alone, and its delete to
// TYPE.delete. Properties arrive converted, checked, under their
// present names and with their defaults. A create leaves plan.ResourceID and each
// attribute among the runtime properties.
//
// Its Go names are not promised to users.
package heat

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// New returns the plugin.
func New() plugins.Plugin {
	driver := &cloud.Driver{SettleFunction: settleFunction}
	start := steps(driver)
	operations := map[string]plugins.Operation{
		"lookup.project": lookUpProject(driver),
		"stack.create":   createStack,
		"stack.delete":   deleteStack,
		"stack.resize":   resizeGroup,

		"OS::Heat::Value.create":        creator(createValue).operation,
		"OS::Heat::Value.update":        creator(createValue).operation,
		"OS::Heat::RandomString.create": creator(createRandomString).operation,
	}
	maps.Copy(operations, cloudOperations(start))
	maps.Copy(operations, remoteOperations(start))
	addSignalled(operations)
	addConfigs(operations)
	addDeployments(operations, start)
	addHandover(operations, start)
	keepKeysForRollback(operations)
	addSuspension(operations, start)
	addSnapshots(operations, start)
	operations[abandonFunction] = start.Operation(abandon)
	operations[marksFunction] = start.Query(readMarks)
	addTakeover(operations, start)
	return plugins.Plugin{
		Name: "heat", Confinable: true, OwnsResources: true,
		Types: typeFiles(), Operations: operations, Receivers: receivers,
		Reviser: reviser{driver: driver, start: start, operations: operations}, Attributes: attributeReader{start},
		Validate: validate, Survey: surveyor{driver}.tenants, SurveyProject: surveyor{driver}.project,
		Preflight: func(ctx context.Context, call *plugins.Call) error {
			if err := checkStack(ctx, call, operations); err != nil {
				return err
			}
			return checkCloud(ctx, start, call)
		},
	}
}

// creator returns the runtime properties of a resource that exists only here.
type creator func(call *plugins.Call, properties map[string]any) (value.Map, error)

func (create creator) operation(_ context.Context, call *plugins.Call) (any, error) {
	if err := refuseExternal(call); err != nil {
		return nil, err
	}
	made, err := create(call, call.Self.Properties)
	maps.Copy(call.Self.Runtime, made)
	return nil, plugins.Fatal(err)
}

func refuseExternal(call *plugins.Call) error {
	if _, external := call.Inputs["external_id"]; external {
		return plugins.Fatalf("resource %q: a %s exists in no cloud, so it cannot have an external_id",
			call.Self.Node, call.Self.Types.Type())
	}
	return nil
}

func createValue(call *plugins.Call, properties map[string]any) (value.Map, error) {
	name := cmp.Or(call.Self.Private[plugins.PhysicalID], call.Inputs["name"])
	return value.Map{plan.ResourceID: name, "value": properties["value"]}, nil
}

// uuidOf returns the same id each time that an instance is created, or the one that Heat gave it.
func uuidOf(instance *plugins.Instance) string {
	return cmp.Or(cloud.Object(instance.Private).Text(idKey), uuidFrom(instance.Mark))
}

func uuidFrom(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return fmt.Sprintf("%x-%x-4%03x-8%03x-%x", sum[:4], sum[4:6], sum[6], sum[7], sum[8:14])
}

// mappings returns the items of a list property whose items are mappings.
func mappings(list any) (all []map[string]any) {
	items, _ := list.([]any)
	for _, item := range items {
		if mapping, ok := item.(map[string]any); ok {
			all = append(all, mapping)
		}
	}
	return all
}
