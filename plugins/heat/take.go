package heat

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/lazy"
	"github.com/cfy-go/cfy-go/plugins"
)

// idKey is the private property that holds the id which Heat gave to a resource that no cloud holds.
const idKey = "heat.id"

// plainID matches what can name a mailbox.
var plainID = lazy.Regexp(`^[\w-]{1,255}$`)

// TakeFunction implements plugins.Heir.
func (reviser) TakeFunction(node *plan.Node) string { return typeNameOf(node) + ".take" }

// RedirectFunction implements plugins.Heir.
func (r reviser) RedirectFunction(node *plan.Node) string { return r.functionOf(node, ".redirect") }

// ClaimFunction implements plugins.Heir.
func (r reviser) ClaimFunction(node *plan.Node) string { return r.functionOf(node, ".claim") }

func (r reviser) functionOf(node *plan.Node, suffix string) string {
	if function := typeNameOf(node) + suffix; r.operations[function] != nil && !isExternal(node) {
		return function
	}
	return ""
}

// taker leaves an instance as its create would have, from what Heat has made.
type taker func(ctx context.Context, call *plugins.Call, live *plugins.LiveResource) error

// addTakeover must come last, as it builds on the creates that change nothing outside the store.
func addTakeover(operations map[string]plugins.Operation, start starter) {
	takers := map[string]taker{
		"stack":                              takeStack,
		remoteStackType:                      takeRemoteStack,
		"OS::Heat::RandomString":             takeRandomString,
		"OS::Heat::Delay":                    takeDelay,
		"OS::Heat::TestResource":             takeDelay,
		"OS::Heat::SoftwareDeployment":       takeDeployment,
		"OS::Heat::StructuredDeployment":     takeDeployment,
		"OS::Heat::WaitCondition":            nativeCondition.take,
		"AWS::CloudFormation::WaitCondition": awsCondition.take,
	}
	for _, typeName := range []string{
		"OS::Heat::Value", "OS::Heat::SoftwareConfig", "OS::Heat::StructuredConfig", "OS::Heat::SoftwareComponent",
		"OS::Heat::CloudConfig", "OS::Heat::MultipartMime", "OS::Heat::WaitConditionHandle",
		"OS::Heat::UpdateWaitConditionHandle", "AWS::CloudFormation::WaitConditionHandle",
		"AWS::IAM::User", "AWS::IAM::AccessKey", "OS::Heat::AccessPolicy",
	} {
		takers[typeName] = makeAgain(operations[typeName+".create"])
	}
	for _, typeName := range []string{"OS::Heat::ScalingPolicy", "AWS::AutoScaling::ScalingPolicy"} {
		takers[typeName] = makeAgain(inTurn(operations[typeName+".create"], start.Operation(checkAlarms)))
		operations[typeName+".redirect"] = start.Operation(pointAlarms)
	}
	for typeName, t := range cloudTypes() {
		if typeName == swiftHandleType { // Heat keeps all of a stack's in one container
			continue
		}
		takers[typeName] = takeResource(start)
		if t.kind != nil {
			operations[typeName+".claim"] = start.Operation(claimResource)
		}
	}
	for _, function := range slices.Collect(maps.Keys(operations)) {
		if typeName, creates := strings.CutSuffix(function, ".create"); creates {
			operations[typeName+".take"] = takers[typeName].operation
		}
	}
	operations["stack.take"] = poster(launchMetadata).before(operations["stack.take"])
	operations["lookup.project.take"] = operations["lookup.project"]
	operations["lookup.zones.take"] = operations["lookup.zones"]
	// An image that a parameter names may have gone since the servers were booted from it.
	operations["lookup.constraints.take"] = inTurn()
}

func (take taker) operation(ctx context.Context, call *plugins.Call) (any, error) {
	if take == nil {
		return nil, plugins.Fatalf("cfy-go cannot take over a resource of the type %s", call.Self.Types[0])
	}
	live, err := inheritedBy(ctx, call)
	if err != nil {
		return nil, err
	}
	if live.ID != "" {
		call.Self.Private[plugins.PhysicalID] = live.ID
	}
	if t := cloudTypes()[call.Self.Types[0]]; (t == nil || t.kind == nil) && plainID().MatchString(live.ID) {
		call.Self.Private[idKey] = live.ID
	}
	warnOfForeignConfigs(ctx, call)
	return nil, take(ctx, call, live)
}

func inheritedBy(ctx context.Context, call *plugins.Call) (*plugins.LiveResource, error) {
	inheritance, adopts := call.Engine.(plugins.Inheritance)
	if !adopts {
		return nil, plugins.Fatalf("resource %q needs an engine that adopts stacks", call.Self.Node)
	}
	live, err := inheritance.Inherited(ctx, call.Self.Node)
	if live == nil && err == nil {
		return nil, plugins.Fatalf("the template has this resource with these parameters, and Heat's stack does not")
	}
	return live, err
}

// warnOfForeignConfigs tells of those that were made apart from the stack, and so stay in Heat.
func warnOfForeignConfigs(ctx context.Context, call *plugins.Call) {
	p := call.Self.Properties
	named := []any{p["user_data"], p["config"]}
	for _, part := range mappings(p["parts"]) {
		named = append(named, part["config"])
	}
	for _, item := range named {
		if id, _ := item.(string); uuid.Validate(id) == nil {
			if config, err := findConfig(ctx, call, id); config == nil && err == nil {
				call.Engine.Log(slog.LevelWarn, "the software config "+id+" is not the stack's, and does not come along")
			}
		}
	}
}

// makeAgain is for a type that holds nothing but its properties, or a URL that cannot be kept.
func makeAgain(create plugins.Operation) taker {
	return func(ctx context.Context, call *plugins.Call, _ *plugins.LiveResource) error {
		_, err := create(ctx, call)
		return err
	}
}

func takeRandomString(_ context.Context, call *plugins.Call, live *plugins.LiveResource) error {
	text, _ := live.Attributes["value"].(string)
	if text == "" {
		return plugins.Fatalf("Heat does not tell the random string")
	}
	call.Engine.Conceal(text)
	call.Self.Runtime[plan.ResourceID], call.Self.Runtime["value"] = text, text
	return nil
}

func takeDelay(_ context.Context, call *plugins.Call, _ *plugins.LiveResource) error {
	call.Self.Runtime[plan.ResourceID] = cmp.Or(call.Inputs["external_id"], any(uuidOf(call.Self)))
	if call.Self.Types.Is("OS::Heat::TestResource") {
		call.Self.Runtime["output"] = call.Self.Properties["value"]
	}
	return nil
}

// takeRemoteStack takes only the link to it. It is a stack in its own right, which is adopted in its turn.
func takeRemoteStack(_ context.Context, call *plugins.Call, live *plugins.LiveResource) error {
	if err := refuseRemote(call); err != nil {
		return err
	} else if live.Attributes["stack_name"] == nil {
		return plugins.Fatalf("Heat does not tell the name of the remote stack %s", live.ID)
	}
	call.Self.Private[plugins.Redelegated] = true
	maps.Copy(call.Self.Runtime, value.Map{
		plan.ResourceID: live.ID, "stack_name": live.Attributes["stack_name"], "outputs": live.Attributes["outputs"],
	})
	return nil
}

// take gives the handle the signals that Heat has had, which an update of the condition counts again.
func (w waitCondition) take(ctx context.Context, call *plugins.Call, live *plugins.LiveResource) error {
	signals, err := signalsOf(call)
	if err != nil {
		return err
	}
	text, _ := live.Attributes[w.data].(string)
	data, _ := value.ParseJSON([]byte(text)) // what is no JSON holds no signal
	received := value.Map{}
	for id, item := range mappingOf(data) {
		received[id] = map[string]any{"status": "SUCCESS", "data": item}
	}
	call.Self.Runtime[plan.ResourceID], call.Self.Runtime[w.data] = cmp.Or(live.ID, value.Text(call.Inputs["name"])), text
	return putMailbox(ctx, signals, w.mailbox(call), received)
}

// takeDeployment records one that has run as complete, and sends its server nothing.
func takeDeployment(ctx context.Context, call *plugins.Call, live *plugins.LiveResource) error {
	signals, err := signalsOf(call)
	if err != nil {
		return err
	}
	found, err := resolveConfig(ctx, call)
	if run := uuidFrom(call.Self.Mark + " taken"); found && live.ID != "" {
		if err = putMailbox(ctx, signals, run, value.Map{resultKey: map[string]any(live.Attributes)}); err == nil {
			err = beginRun(ctx, call, signals, run, "CREATE", "")
		}
	}
	maps.Copy(call.Self.Runtime, value.CloneMap(live.Attributes))
	call.Self.Runtime[plan.ResourceID] = uuidOf(call.Self)
	noteDeployed(call)
	return err
}

// takeStack has a group keep the members that it has, as one that was scaled does.
func takeStack(ctx context.Context, call *plugins.Call, live *plugins.LiveResource) error {
	group := call.Self
	if !isResourceGroup(group) && !isAutoScaling(group) {
		return nest(ctx, call, nil)
	}
	return nestGroup(ctx, call, func() ([]string, error) {
		resources := cmp.Or(live.Nested, &plugins.LiveStack{}).Resources
		members, removed := slices.SortedFunc(maps.Keys(resources), byNumber), []string{}
		if isAutoScaling(group) {
			slices.SortFunc(members, func(a, b string) int {
				return cmp.Or(resources[a].CreatedAt.Compare(resources[b].CreatedAt), cmp.Compare(a, b))
			})
		} else {
			removed = barredNames(members, value.Strings(live.Attributes["removed_rsrc_list"]))
		}
		group.Private[declaredKey] = cmp.Or(group.Properties["count"], group.Properties["desired_capacity"])
		group.Private[removedKey] = anyList(removed)
		return members, nil
	})
}

// barredNames adds to those that Heat lists the gaps among a ResourceGroup's members, which it would else have filled.
func barredNames(members, listed []string) []string {
	taken, barred := setOf(members), slices.Clone(listed)
	last, _ := strconv.Atoi(cmp.Or(members[max(len(members)-1, 0):]...))
	for number := range min(last, plan.MaxInstances) {
		if name := strconv.Itoa(number); !taken[name] {
			barred = append(barred, name)
		}
	}
	slices.SortFunc(barred, byNumber)
	return slices.Compact(barred)
}
