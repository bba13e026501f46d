package heat

import (
	"context"
	"errors"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func dnsTypes() map[string]*cloudType {
	return map[string]*cloudType{
		"OS::Designate::Zone": {
			kind: cloud.Zone, names: names{"primaries": "masters"}, check: checkZone,
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				if body["type"] == "SECONDARY" { // it takes these from its primaries
					translate(body, names{"email": "", "ttl": ""})
				} else {
					delete(body, "masters")
				}
				return nil
			},
		},
		"OS::Designate::RecordSet": {
			kind: cloud.RecordSet, parent: "zone", refs: kinds{"zone": cloud.Zone}, prepare: completeRecordName,
		},
	}
}

func checkZone(p cloud.Object) error {
	switch {
	case p["type"] == "PRIMARY" && !value.Truthy(p["email"]):
		return errors.New("a primary zone needs an email")
	case p["type"] == "SECONDARY" && !value.Truthy(p["primaries"]) && !value.Truthy(p["masters"]):
		return errors.New("a secondary zone needs primaries")
	}
	return nil
}

// completeRecordName takes a name with no dot at its end for one within the zone.
func completeRecordName(ctx context.Context, s *step, body cloud.Object) error {
	if strings.HasSuffix(body.Text("name"), ".") {
		return nil
	}
	zone, err := s.Describe(ctx, cloud.Zone, s.Properties.Text("zone"))
	body["name"] = body.Text("name") + "." + cloud.Object(zone).Text("name")
	return err
}
