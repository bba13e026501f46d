package heat

import (
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// validate refuses the properties that cfy-go cannot honour, and those that do not go together.
func validate(call *plugins.Call) error {
	typeName := call.Function[:max(strings.LastIndexByte(call.Function, '.'), 0)]
	if _, external := call.Inputs["external_id"]; external || cloudTypes()[typeName] == nil {
		return nil
	}
	s := &step{
		Owner:     cloud.Owner{Call: call, Instance: call.Self},
		cloudType: cloudTypes()[typeName], typeName: typeName, properties: cloud.Object(call.Self.Properties),
	}
	return s.refuse()
}
