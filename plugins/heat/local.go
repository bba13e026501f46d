package heat

import (
	"strings"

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
	addAccess(operations)
	publishMetadata(operations)
	const server = "OS::Nova::Server"
	if operations[server+".create"] != nil {
		operations[server+".create"], operations[server+".delete"] = pollable(operations[server+".create"]), unpollable(operations[server+".delete"])
	}
}
