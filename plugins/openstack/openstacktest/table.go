package openstacktest

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// table is one collection, with the routes that all collections have. Its hooks may be nil.
type table struct {
	path string
	// one and many wrap a resource and a listing. Glance wraps no resource.
	one, many string
	defaults  object
	// parentField takes the {parent} of the path.
	parentField string
	// patternNames says that the name filter is a regular expression.
	patternNames bool
	// creating completes an item that has its id, before it is added.
	creating func(item object) *refusal
	updating func(item, changes object) *refusal
	// deleting replaces the plain removal.
	deleting func(item object) *refusal
	// cascading is deleting for a request with cascade=true.
	cascading func(item object) *refusal
	// listing amends the query of a listing.
	listing func(query url.Values) *refusal
	// showing adds the fields that derive from other resources.
	showing func(copied object)

	items []object
}

func (c *Cloud) define(t *table) *table {
	c.tables[t.many] = t
	list := func(r *http.Request, _ object) (object, *refusal) {
		query := r.URL.Query()
		if t.parentField != "" {
			query.Set(t.parentField, r.PathValue("parent"))
		}
		if t.listing != nil {
			if refused := t.listing(query); refused != nil {
				return nil, refused
			}
		}
		return t.page(query, c.pageSize), nil
	}
	c.handle("GET "+t.path, list)
	c.handle("GET "+t.path+"/detail", list)
	c.handle("POST "+t.path, func(r *http.Request, body object) (object, *refusal) {
		if t.parentField != "" {
			t.unwrap(body)[t.parentField] = r.PathValue("parent")
		}
		if body[t.many] != nil {
			return c.createAll(t, body.Objects(t.many))
		}
		item, refused := c.create(t, t.unwrap(body))
		return t.wrap(item), refused
	})
	c.handleItem("GET", t, "", func(_ *http.Request, item, _ object) (object, *refusal) { return t.wrap(item), nil })
	c.handleItem("PUT", t, "", t.update)
	c.handleItem("DELETE", t, "", func(r *http.Request, item, _ object) (object, *refusal) {
		if t.cascading != nil && r.URL.Query().Get("cascade") == "true" {
			return nil, t.cascading(item)
		}
		if t.deleting != nil {
			return nil, t.deleting(item)
		}
		t.remove(item)
		return nil, nil
	})
	return t
}

// handleItem adds a route beneath a resource.
func (c *Cloud) handleItem(
	method string, t *table, path string, h func(r *http.Request, item, body object) (object, *refusal),
) {
	c.handle(method+" "+t.path+"/{id}"+path, func(r *http.Request, body object) (object, *refusal) {
		item, refused := t.need(r.PathValue("id"))
		if refused != nil {
			return nil, refused
		}
		return h(r, item, body)
	})
}

// handleField adds the routes that read and replace one field of a resource, and remove a key of it.
func (c *Cloud) handleField(t *table, field string) {
	c.handleItem("GET", t, "/"+field, func(_ *http.Request, item, _ object) (object, *refusal) {
		return object{field: item[field]}, nil
	})
	c.handleItem("DELETE", t, "/"+field+"/{key}", func(r *http.Request, item, _ object) (object, *refusal) {
		delete(item.Object(field), r.PathValue("key"))
		return nil, nil
	})
	c.handleItem("PUT", t, "/"+field, func(_ *http.Request, item, body object) (object, *refusal) {
		item[field] = body[field]
		return body, nil
	})
}

func (c *Cloud) create(t *table, given object) (object, *refusal) {
	item := object{"id": c.newID(), "created_at": time.Now().UTC().Format("2006-01-02T15:04:05.000000000Z")}
	maps.Copy(item, t.defaults)
	maps.Copy(item, given)
	if t.creating != nil {
		if refused := t.creating(item); refused != nil {
			return nil, refused
		}
	}
	t.items = append(t.items, item)
	return item, nil
}

// add creates what the fake itself asks for, and so cannot be refused.
func (c *Cloud) add(t *table, given object) object {
	item, refused := c.create(t, given)
	if refused != nil {
		panic(refused.message)
	}
	return item
}

func (c *Cloud) createAll(t *table, given []object) (object, *refusal) {
	before := len(t.items)
	for _, one := range given {
		if _, refused := c.create(t, one); refused != nil {
			t.items = t.items[:before]
			return nil, refused
		}
	}
	return object{t.many: t.items[before:]}, nil
}

func (t *table) update(r *http.Request, item, body object) (object, *refusal) {
	changes := t.unwrap(body)
	// Setting a gateway raises the revision before Neutron has finished checking it.
	setsGateway := len(changes.Object("external_gateway_info")) > 0
	want := r.Header.Get("If-Match")
	if want != "" && (setsGateway || want != "revision_number="+item.Text("revision_number")) {
		return nil, refuse(http.StatusPreconditionFailed, "Constrained to %s", want)
	}
	if t.updating != nil {
		if refused := t.updating(item, changes); refused != nil {
			return nil, refused
		}
	}
	maps.Copy(item, changes)
	if revision, err := strconv.Atoi(item.Text("revision_number")); err == nil {
		item["revision_number"] = int64(revision + 1)
	}
	return t.wrap(item), nil
}

func (t *table) page(query url.Values, size int) object {
	items := t.items
	if marker := query.Get("marker"); marker != "" {
		items = items[slices.IndexFunc(items, func(item object) bool { return item.ID() == marker })+1:]
	}
	page, listed := object{}, []object{}
	for _, item := range items {
		if !t.matches(item, query) || item["status"] == "SOFT_DELETED" {
			continue
		}
		if size > 0 && len(listed) == size {
			next := t.path + "?marker=" + url.QueryEscape(listed[size-1].ID())
			page[t.many+"_links"] = []object{{"rel": "next", "href": next}}
			break
		}
		listed = append(listed, t.view(item))
	}
	page[t.many] = listed
	return page
}

func (t *table) matches(item object, query url.Values) bool {
	for field, wanted := range query {
		matched := slices.Contains(wanted, item.Text(field)) || wanted[0] == "true" && item.Flag(field)
		if field == "name" && t.patternNames {
			matched, _ = regexp.MatchString(wanted[0], item.Text(field))
		}
		if address, ok := strings.CutPrefix(wanted[0], "ip_address="); ok {
			matched = slices.Contains(cloud.Addresses(item), address)
		}
		if field == "tags" {
			matched = slices.Contains(item.List(field), any(wanted[0]))
		}
		if !matched && field != "marker" && field != "is_public" {
			return false
		}
	}
	return true
}

func (t *table) view(item object) object {
	copied := maps.Clone(item)
	if t.showing != nil && item != nil {
		t.showing(copied)
	}
	return copied
}

func (t *table) wrap(item object) object {
	if t.one == "" {
		return t.view(item)
	}
	return object{t.one: t.view(item)}
}

func (t *table) unwrap(body object) object {
	if t.one == "" {
		return body
	}
	return body.Object(t.one)
}

func (t *table) where(field, text string) []object {
	return slices.DeleteFunc(slices.Clone(t.items), func(item object) bool { return item.Text(field) != text })
}

func (t *table) need(id string) (object, *refusal) {
	if found := t.where("id", id); len(found) > 0 {
		return found[0], nil
	}
	return nil, refuse(http.StatusNotFound, "%s could not be found among the %s.", id, t.many)
}

func (t *table) remove(items ...object) {
	for _, gone := range items {
		t.items = slices.DeleteFunc(t.items, func(item object) bool { return item.ID() == gone.ID() })
	}
}
