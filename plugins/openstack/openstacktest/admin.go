package openstacktest

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// add adds what a real cloud shows only to an administrator.
// administration has what takes an administrator: Keystone's records, quotas, aggregates and extra specs.
type administration struct{ *Cloud }

func addAdministration(c *Cloud) {
	a := administration{c}
	for _, one := range []string{"domain", "project", "user", "group", "role"} {
		t := a.defineNamed(&table{path: "/identity/v3/" + one + "s", one: one, many: one + "s"})
		a.handleItem("PATCH", t, "", t.update)
	}
	a.add(a.tables["domains"], object{"id": "default", "name": "Default"})
	a.tables["roles"].listing = func(query url.Values) *refusal {
		query.Set("domain_id", query.Get("domain_id")) // a domain's roles are listed only on request
		return nil
	}
	a.addGrants()
	for path, one := range map[string]string{
		"/compute/v2.1/os-quota-sets": "quota_set", "/volume/v3/os-quota-sets": "quota_set", "/network/v2.0/quotas": "quota",
	} {
		a.addQuotas(path, one)
	}
	a.addAggregates()
	a.addExtraSpecs()
}

// addExtraSpecs refuses one retired key, in any version of the API that is asked for.
func (a administration) addExtraSpecs() {
	flavors := a.tables["flavors"]
	a.handleItem("GET", flavors, "/os-extra_specs", func(_ *http.Request, flavor, _ object) (object, *refusal) {
		return object{"extra_specs": flavor.Child("extra_specs")}, nil
	})
	a.handleItem("POST", flavors, "/os-extra_specs", func(r *http.Request, flavor, body object) (object, *refusal) {
		for key := range body.Object("extra_specs") {
			if strings.HasPrefix(key, "hw:numa_node.") && r.Header.Get("OpenStack-API-Version") != "" {
				return nil, refuse(http.StatusBadRequest,
					"Validation failed; extra spec '%s' does not appear to be a valid extra spec.", key)
			}
		}
		maps.Copy(flavor.Child("extra_specs"), body.Object("extra_specs"))
		return body, nil
	})
	a.handleItem("DELETE", flavors, "/os-extra_specs/{key}", func(r *http.Request, flavor, _ object) (object, *refusal) {
		delete(flavor.Child("extra_specs"), r.PathValue("key"))
		return nil, nil
	})
}

// defineNamed defines a table in which no two have one name.
func (a administration) defineNamed(t *table) *table {
	t.creating = func(item object) *refusal {
		if len(t.where("name", item.Text("name"))) > 0 {
			return refuse(http.StatusConflict, "Duplicate entry found with name %s.", item.Text("name"))
		}
		return nil
	}
	return a.define(t)
}

func (a administration) addGrants() {
	granted := map[string]bool{}
	const roles = "/{actors}/{actor}/roles"
	a.handleItem("GET", a.tables["projects"], roles, func(r *http.Request, _, _ object) (object, *refusal) {
		held := []object{}
		for path := range granted {
			if id, ok := strings.CutPrefix(path, r.URL.Path+"/"); ok {
				held = append(held, object{"id": id})
			}
		}
		return object{"roles": held}, nil
	})
	a.handleItem("PUT", a.tables["projects"], roles+"/{role}", func(r *http.Request, _, _ object) (object, *refusal) {
		granted[r.URL.Path] = true
		return nil, nil
	})
	a.handleItem("DELETE", a.tables["projects"], roles+"/{role}", func(r *http.Request, _, _ object) (object, *refusal) {
		delete(granted, r.URL.Path)
		return nil, nil
	})
}

// addQuotas keeps each quota that is not the default in a table, where Leaks sees it.
func (a administration) addQuotas(path, one string) {
	t := &table{one: one}
	a.tables[path] = t
	a.handle(path+"/{id}", func(r *http.Request, body object) (object, *refusal) {
		quota := object{"id": r.PathValue("id")}
		stored, _ := t.need(quota.ID())
		maps.Copy(quota, stored)
		maps.Copy(quota, t.unwrap(body))
		if r.Method != http.MethodGet {
			t.remove(quota)
		}
		if r.Method == http.MethodPut {
			t.items = append(t.items, quota)
		}
		return t.wrap(quota), nil
	})
}

func (a administration) addAggregates() {
	t := a.defineNamed(&table{path: "/compute/v2.1/os-aggregates", one: "aggregate", many: "aggregates"})
	t.deleting = func(aggregate object) *refusal {
		if len(aggregate.List("hosts")) > 0 {
			return refuse(http.StatusBadRequest, "Host aggregate is not empty.")
		}
		t.remove(aggregate)
		return nil
	}
	a.handleItem("POST", t, "/action", func(_ *http.Request, aggregate, body object) (object, *refusal) {
		maps.Copy(aggregate.Child("metadata"), body.Object("set_metadata").Object("metadata"))
		if host := body.Object("add_host")["host"]; host != nil {
			aggregate["hosts"] = append(aggregate.List("hosts"), host)
		}
		aggregate["hosts"] = slices.DeleteFunc(slices.Clone(aggregate.List("hosts")), func(host any) bool {
			return host == body.Object("remove_host")["host"]
		})
		return t.wrap(aggregate), nil
	})
}
