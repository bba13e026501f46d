package openstacktest

import (
	"net/http"
	"slices"
	"strings"
)

// addDNS is Designate, which makes each change in the background.
func addDNS(c *Cloud) {
	zones := &table{path: "/dns/v2/zones", many: "zones", defaults: object{"ttl": int64(3600), "serial": int64(1)}}
	sets := &table{path: zones.path + "/{parent}/recordsets", many: "recordsets", parentField: "zone_id"}
	for _, t := range []*table{zones, sets} {
		begin := func(item object, action string) {
			item["status"], item["action"] = "PENDING", action
			c.later(func() { item["status"], item["action"] = "ACTIVE", "NONE" })
		}
		t.creating = func(item object) *refusal {
			sameType := func(other object) bool { return other["type"] == item["type"] }
			if !strings.HasSuffix(item.Text("name"), ".") {
				return refuse(http.StatusBadRequest, "%s is not a domain name", item.Text("name"))
			} else if slices.ContainsFunc(t.where("name", item.Text("name")), sameType) {
				return refuse(http.StatusConflict, "Duplicate")
			}
			begin(item, "CREATE")
			return nil
		}
		t.updating = func(item, _ object) *refusal {
			begin(item, "UPDATE")
			return nil
		}
		t.deleting = func(item object) *refusal {
			item["status"], item["action"] = "PENDING", "DELETE"
			c.later(func() {
				t.remove(item)
				sets.remove(sets.where("zone_id", item.ID())...)
			})
			return nil
		}
		c.define(t)
	}
	c.handleItem("PATCH", zones, "", zones.update)
}
