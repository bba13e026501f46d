package heat

import (
	"maps"

	"github.com/cfy-go/cfy-go/plugins"
)

// addSignalled adds the types that take signals or time, once the servers' are there.
func addSignalled(operations map[string]plugins.Operation) {
	for function, act := range map[string]signalled{
		"OS::Heat::WaitConditionHandle.create":            createHandle,
		"OS::Heat::WaitConditionHandle.delete":            deleteOwn,
		"OS::Heat::UpdateWaitConditionHandle.create":      createAWSHandle,
		"OS::Heat::UpdateWaitConditionHandle.delete":      deleteOwn,
		"AWS::CloudFormation::WaitConditionHandle.create": createAWSHandle,
		"AWS::CloudFormation::WaitConditionHandle.delete": deleteOwn,
		"OS::Heat::ScalingPolicy.create":                  createPolicy,
		"OS::Heat::ScalingPolicy.update":                  createPolicy,
		"OS::Heat::ScalingPolicy.delete":                  deleteOwn,
		"AWS::AutoScaling::ScalingPolicy.create":          createAWSPolicy,
		"AWS::AutoScaling::ScalingPolicy.update":          createAWSPolicy,
		"AWS::AutoScaling::ScalingPolicy.delete":          deleteOwn,
		"OS::Heat::WaitCondition.create":                  nativeCondition.create,
		"OS::Heat::WaitCondition.update":                  nativeCondition.create,
		"AWS::CloudFormation::WaitCondition.create":       awsCondition.create,
		"AWS::CloudFormation::WaitCondition.update":       awsCondition.create,
	} {
		operations[function] = act.operation
	}
	maps.Copy(operations, map[string]plugins.Operation{
		"OS::Heat::Delay.create":        delayAt("CREATE"),
		"OS::Heat::Delay.update":        delayAt("UPDATE"),
		"OS::Heat::Delay.delete":        delayAt("DELETE"),
		"OS::Heat::TestResource.create": testResourceAt("create"),
		"OS::Heat::TestResource.update": testResourceAt("update"),
		"OS::Heat::TestResource.delete": testResourceAt("delete"),
	})
	addAccess(operations)
	publishMetadata(operations)
	operations["OS::Nova::Server.create"] = pollable(operations["OS::Nova::Server.create"])
	operations["OS::Nova::Server.delete"] = unpollable(operations["OS::Nova::Server.delete"])
}
