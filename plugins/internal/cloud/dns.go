package cloud

import (
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// The kinds of Designate. A RecordSet lies Under a zone.
var (
	Zone      = define(designateKind("zone", "zones", "zones"))
	RecordSet = define(designateKind("record set", "zones/*/recordsets", "recordsets"))
)

func designateKind(name, path, many string) Kind {
	const maxDescription = 160
	return Kind{
		Name: name, service: designate, path: path, many: many, mark: inText{field: "description", limit: maxDescription},
		statusField: "status", ready: []string{"ACTIVE"}, failed: []string{"ERROR"}, ended: []string{"DELETED"},
	}
}

func init() {
	common := map[string]field{"description": resetTo(""), "ttl": {returns: true}}
	Zone.fields = with(common, map[string]field{"email": {}, "masters": {tidy: withoutDNSPort}})
	Zone.data = "the zone's records"
	RecordSet.fields = with(common, map[string]field{"records": {}})
}

// withoutDNSPort spells addresses as Designate shows them.
func withoutDNSPort(addresses any) any {
	short := []any{}
	for _, address := range value.Strings(addresses) {
		short = append(short, strings.TrimSuffix(address, ":53"))
	}
	return short
}
