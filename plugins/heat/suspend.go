package heat

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// addSuspension gives functions to the types that do something as they are suspended and resumed.
func addSuspension(operations map[string]plugins.Operation, start starter) {
	for _, server := range []string{"OS::Nova::Server", "AWS::EC2::Instance"} {
		operations[server+".suspend"] = start.Operation(suspendServer)
		operations[server+".resume"] = start.Operation(resumeServer)
	}
	for _, deployment := range []string{"OS::Heat::SoftwareDeployment", "OS::Heat::StructuredDeployment"} {
		operations[deployment+".suspend"], operations[deployment+".resume"] = deployAt("SUSPEND"), deployAt("RESUME")
	}
	for alarm := range alarmTypes() {
		operations[alarm+".suspend"] = start.Operation(suspendAlarm)
		operations[alarm+".resume"] = start.Operation(resumeAlarm)
	}
	operations["OS::Heat::Delay.suspend"], operations["OS::Heat::Delay.resume"] = delayAt("SUSPEND"), delayAt("RESUME")
}

// SuspendFunctions implements plugins.Suspender.
func (r reviser) SuspendFunctions(node *plan.Node) (suspend, resume string) {
	typeName := typeNameOf(node)
	if r.operations[typeName+".suspend"] == nil || isExternal(node) {
		return "", ""
	}
	return typeName + ".suspend", typeName + ".resume"
}

func isExternal(node *plan.Node) bool {
	_, external := node.Operations[cloud.CreateOperation].Inputs["external_id"]
	return external
}

func suspendServer(ctx context.Context, s *step) error {
	_, err := s.Servers().SetPower(ctx, s.ServerID(), cloud.Suspended)
	return err
}

func resumeServer(ctx context.Context, s *step) error {
	_, err := s.Servers().SetPower(ctx, s.ServerID(), cloud.Resumed)
	return err
}
