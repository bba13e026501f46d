package origin

import "strings"

// The types that need care, each list separated by spaces.
const (
	deploymentKinds      = "OS::Heat::SoftwareDeployment OS::Heat::StructuredDeployment"
	deploymentGroupKinds = "OS::Heat::SoftwareDeploymentGroup OS::Heat::StructuredDeploymentGroup " +
		"OS::Heat::SoftwareDeployments OS::Heat::StructuredDeployments"
	configKinds = "OS::Heat::SoftwareConfig OS::Heat::StructuredConfig OS::Heat::CloudConfig " +
		"OS::Heat::MultipartMime OS::Heat::SoftwareComponent"
	scalingGroupKinds = scalingGroup + " AWS::AutoScaling::AutoScalingGroup"
	groupKinds        = resourceGroup + " " + resourceChain + " " + instanceGroup + " " + scalingGroupKinds + " " +
		deploymentGroupKinds
	policyKinds    = "OS::Heat::ScalingPolicy AWS::AutoScaling::ScalingPolicy"
	handleKinds    = "OS::Heat::WaitConditionHandle AWS::CloudFormation::WaitConditionHandle"
	conditionKinds = "OS::Heat::WaitCondition AWS::CloudFormation::WaitCondition"
	serverKinds    = "OS::Nova::Server OS::Heat::DeployedServer"
	// disturbedKinds are replaced or emptied by any update that reaches them.
	disturbedKinds = "OS::Heat::UpdateWaitConditionHandle OS::Cinder::QoSSpecs OS::Cinder::QoSAssociation"

	resourceGroup = "OS::Heat::ResourceGroup"
	resourceChain = "OS::Heat::ResourceChain"
	scalingGroup  = "OS::Heat::AutoScalingGroup"
	instanceGroup = "OS::Heat::InstanceGroup"
	remoteStack   = "OS::Heat::Stack"
	fetchedStack  = "AWS::CloudFormation::Stack"
	loadBalancer  = "AWS::ElasticLoadBalancing::LoadBalancer"
	accessKey     = "AWS::IAM::AccessKey"
)

// kindOf follows an environment's resource_registry from a resource's type to the type or file that implements it.
func kindOf(registry *mapping, name, declared string) string {
	kind := declared
	for range maxDepth {
		next := registry.child("resources").child(name).text(kind)
		if next == "" {
			next = registry.text(kind)
		}
		for pattern, target := range registry.all() {
			prefix, isPattern := strings.CutSuffix(pattern, "*")
			if rest, matches := strings.CutPrefix(kind, prefix); next == "" && isPattern && matches {
				next = textOf(target)
				if stem, open := strings.CutSuffix(next, "*"); open {
					next = stem + rest
				}
			}
		}
		if next == "" || next == kind {
			break
		}
		kind = next
	}
	return kind
}
