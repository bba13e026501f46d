package heat

import (
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// validate refuses the properties that cfy-go cannot honour, and those that do not go together.
func validate(call *plugins.Call) error {
	offline := cloud.Owner{Call: call, Instance: call.Self}
	s := stepOf(cloud.Step{Owner: offline, Properties: cloud.Object(call.Self.Properties)}, call)
	if s.typeName == remoteStackType {
		return refuseRemote(call)
	}
	if _, external := call.Inputs["external_id"]; external || s.cloudType == nil {
		return nil
	}
	return s.refuse()
}
