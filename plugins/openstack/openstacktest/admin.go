package openstacktest

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// administration has what takes an administrator: Keystone's records, quotas, aggregates and extra specs.
type administration struct{ *Cloud }

func addAdministration(c *Cloud) {
	a := administration{c}
	for _, one := range []string{"domain", "project", "user", "group", "role", "service", "endpoint"} {
		t := a.defineNamed(&table{path: "/identity/v3/" + one + "s", one: one, many: one + "s"})
		a.handleItem("PATCH", t, "", t.update)
	}
	a.add(a.tables["domains"], object{"id": "default", "name": "Default"})
	a.tables["roles"].listing = func(query url.Values) *refusal {
		query.Set("domain_id", query.Get("domain_id")) // a domain's roles are listed only on request
		return nil
	}
	regions := a.define(&table{path: "/identity/v3/regions", one: "region", many: "regions"})
	a.handleItem("PATCH", regions, "", regions.update)
	a.refineDirectory()
	a.addGrants()
	a.addEncryption()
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
		inDomain := func(other object) bool { return other["domain_id"] == item["domain_id"] }
		if slices.ContainsFunc(t.where("name", item.Text("name")), inDomain) {
			return refuse(http.StatusConflict, "Duplicate entry found with name %s.", item.Text("name"))
		}
		return nil
	}
	return a.define(t)
}

// refineDirectory hides passwords, and guards domains that are enabled.
func (a administration) refineDirectory() {
	a.tables["users"].showing = func(user object) { delete(user, "password") }
	a.tables["projects"].defaults = object{"is_domain": false, "parent_id": "default"}
	domains := a.tables["domains"]
	domains.deleting = func(domain object) *refusal {
		if domain.Flag("enabled") {
			return refuse(http.StatusForbidden, "Cannot delete a domain that is enabled, please disable it first.")
		}
		domains.remove(domain)
		return nil
	}
}

// addGrants keeps roles, and places in groups, by their paths.
func (a administration) addGrants() {
	granted := map[string]bool{}
	change := func(r *http.Request, _, _ object) (object, *refusal) {
		if r.Method != http.MethodPut && !granted[r.URL.Path] {
			return nil, refuse(http.StatusNotFound, "Could not find the assignment.")
		}
		granted[r.URL.Path] = r.Method != http.MethodDelete
		return nil, nil
	}
	list := func(r *http.Request, _, _ object) (object, *refusal) {
		held := []object{}
		for path, holds := range granted {
			if id, ok := strings.CutPrefix(path, r.URL.Path+"/"); ok && holds {
				held = append(held, object{"id": id})
			}
		}
		return object{"roles": held}, nil
	}
	const roles = "/{actors}/{actor}/roles"
	for _, method := range []string{"GET", "PUT", "DELETE"} {
		a.handleItem(method, a.tables["projects"], roles+"/{role}", change)
		a.handleItem(method, a.tables["domains"], roles+"/{role}", change)
		a.handleItem(method, a.tables["groups"], "/users/{user}", change)
	}
	a.handleItem("GET", a.tables["projects"], roles, list)
	a.handleItem("GET", a.tables["domains"], roles, list)
}

func (a administration) addEncryption() {
	types := a.tables["volume_types"]
	a.handleItem("GET", types, "/encryption", func(_ *http.Request, volumeType, _ object) (object, *refusal) {
		return volumeType.Child("encryption"), nil
	})
	write := func(r *http.Request, volumeType, body object) (object, *refusal) {
		if (r.Method == http.MethodPost) != (len(volumeType.Object("encryption")) == 0) {
			return nil, refuse(http.StatusBadRequest, "The volume type's encryption exists already, or not yet.")
		}
		volumeType["encryption"] = body["encryption"]
		return body, nil
	}
	a.handleItem("POST", types, "/encryption", write)
	a.handleItem("PUT", types, "/encryption/provider", write)
	a.handleItem("DELETE", types, "/encryption/provider", func(_ *http.Request, volumeType, _ object) (object, *refusal) {
		delete(volumeType, "encryption")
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
