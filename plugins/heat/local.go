package heat

import (
	"log/slog"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// addSignalled adds the types that take signals or time, once the servers' are there.
func addSignalled(operations map[string]plugins.Operation) {
	for typeName, create := range map[string]signalled{
		"OS::Heat::WaitConditionHandle":            createHandle,
		"OS::Heat::UpdateWaitConditionHandle":      createAWSHandle,
		"AWS::CloudFormation::WaitConditionHandle": createAWSHandle,
		"OS::Heat::ScalingPolicy":                  createPolicy,
		"AWS::AutoScaling::ScalingPolicy":          createAWSPolicy,
	} {
		operations[typeName+".create"], operations[typeName+".delete"] = create.operation, signalled(deleteOwn).operation
	}
	operations["OS::Heat::ScalingPolicy.update"] = signalled(createPolicy).operation
	operations["AWS::AutoScaling::ScalingPolicy.update"] = signalled(createAWSPolicy).operation
	operations["OS::Heat::WaitCondition.create"] = signalled(nativeCondition.create).operation
	operations["AWS::CloudFormation::WaitCondition.create"] = signalled(awsCondition.create).operation
	for _, action := range []string{"create", "update", "delete"} {
		operations["OS::Heat::SoftwareDeployment."+action] = deployAt(strings.ToUpper(action))
		operations["OS::Heat::StructuredDeployment."+action] = deployAt(strings.ToUpper(action))
		operations["OS::Heat::Delay."+action] = delayAt(strings.ToUpper(action))
		operations["OS::Heat::TestResource."+action] = testResourceAt(action)
	}
	for _, typeName := range []string{"AWS::IAM::User", "AWS::IAM::AccessKey", "OS::Heat::AccessPolicy"} {
		operations[typeName+".create"] = creator(createAccess).operation
	}
	const server = "OS::Nova::Server"
	if operations[server+".create"] != nil {
		operations[server+".create"], operations[server+".delete"] = pollable(operations[server+".create"]), unpollable(operations[server+".delete"])
	}
}

// createAccess stands for what lets a guest sign requests to Heat. Signal URLs
// need no signature.
func createAccess(call *plugins.Call, properties map[string]any) (value.Map, error) {
	call.Engine.Log(slog.LevelWarn, "It grants nothing: guests get their metadata at boot, and cfn-hup cannot fetch it again")
	return value.Map{dsl.ResourceID: uuidOf(call.Self), "UserName": properties["UserName"], "SecretAccessKey": "unused"}, nil
}
