package heat

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// An access key reads the metadata of the resources in its own stack, where all
// the policies of its user allow that. Users and policies are looked up at each
// request, as an update may change them and leave the key.
func addAccess(operations map[string]plugins.Operation) {
	forget := func(_ context.Context, call *plugins.Call) (any, error) {
		clear(call.Self.Runtime)
		return nil, nil
	}
	operations["AWS::IAM::User.create"] = poster(userEntry).before(creator(createUser).operation)
	operations["AWS::IAM::User.delete"] = poster(userEntry).withdrawnBefore(forget)
	operations["OS::Heat::AccessPolicy.create"] = poster(policyEntry).before(creator(createAccessPolicy).operation)
	operations["OS::Heat::AccessPolicy.delete"] = poster(policyEntry).withdrawnBefore(forget)
	operations["AWS::IAM::AccessKey.create"] = signalled(createAccessKey).operation
	operations["AWS::IAM::AccessKey.delete"] = signalled(deleteOwn).operation
}

func userBoard(id string) board     { return boardOf("user", id) }
func policyBoard(node string) board { return boardOf("access policy", node) }

// sibling returns the node of another resource in the stack of node.
func sibling(node, name string) string {
	stack, _ := path.Split(node)
	return stack + name
}

func createUser(call *plugins.Call, _ map[string]any) (value.Map, error) {
	return value.Map{plan.ResourceID: uuidOf(call.Self)}, nil
}

// userEntry leaves out policies in Amazon's form, as Heat does.
func userEntry(call *plugins.Call) postings {
	var policies []any
	for _, policy := range listOf(call.Self.Properties["Policies"]) {
		if name, named := policy.(string); named {
			policies = append(policies, sibling(string(call.Self.Node), name))
		}
	}
	return postings{userBoard(uuidOf(call.Self)): {"policies": policies}}
}

func createAccessPolicy(call *plugins.Call, _ map[string]any) (value.Map, error) {
	return value.Map{plan.ResourceID: path.Base(string(call.Self.Node))}, nil
}

func policyEntry(call *plugins.Call) postings {
	return postings{policyBoard(string(call.Self.Node)): {"allowed": call.Self.Properties["AllowedResources"]}}
}

func createAccessKey(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
	nester, err := nesterOf(call)
	if err != nil {
		return err
	}
	stack, err := nester.Evaluate(ctx, dsl.StackOf(call.Self.Node))
	if err != nil {
		return plugins.Fatal(err)
	}
	if advertised, err := signals.Advertised(ctx); err != nil {
		return err
	} else if !advertised {
		call.Engine.Log(slog.LevelWarn, "The key works only on this machine: for guests, "+advertiseHint)
	}
	key, err := signals.OpenSignedMailbox(ctx, uuidOf(call.Self), keyReceiver)
	if err != nil {
		return err
	}
	user, runtime := call.Self.Properties["UserName"], call.Self.Runtime
	runtime[plan.ResourceID], runtime["SecretAccessKey"], runtime["UserName"] = key.ID, key.Secret, user
	scope := value.Map{"node": string(call.Self.Node), "stack": stack, "user": user}
	return putMailbox(ctx, signals, uuidOf(call.Self), scope)
}

// receiveAtKey answers the one action of CloudFormation's API that heat-cfntools use.
func receiveAtKey(signal plugins.Signal, boxes plugins.Mailboxes) (plugins.Answer, error) {
	if action := signal.Query.Get("Action"); !signal.Poll || action != "DescribeStackResource" {
		return plugins.Answer{}, fmt.Errorf("an access key can only GET DescribeStackResource, not %q", action)
	}
	key, stack, name := boxes.Get(signal.Mailbox), signal.Query.Get("StackName"), signal.Query.Get("LogicalResourceId")
	if !slices.Contains(value.Strings(key["stack"]), stack) || path.Base(name) != name || !mayRead(boxes, key, name) {
		return plugins.Answer{}, fmt.Errorf("the access key may not read the resource %q of the stack %q", name, stack)
	}
	metadata, _ := metadataBoard(sibling(value.Text(key["node"]), name)).latest(boxes)
	if metadata == nil {
		return plugins.Answer{}, fmt.Errorf("the stack has no server or launch configuration %q in use", name)
	}
	return plugins.Answer{Body: describedResource(stack, name, metadata)}, nil
}

func mayRead(boxes plugins.Mailboxes, key value.Map, resource string) bool {
	user, _ := userBoard(value.Text(key["user"])).latest(boxes)
	return user != nil && !slices.ContainsFunc(value.Strings(user["policies"]), func(node string) bool {
		policy, _ := policyBoard(node).latest(boxes)
		return !slices.Contains(value.Strings(policy["allowed"]), resource)
	})
}
