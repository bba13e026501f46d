package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/lazy"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	// buildLimit bounds the wait for a resource to reach a status.
	buildLimit = 30 * time.Minute
	// releaseLimit bounds the wait for whatever still uses a resource to let go.
	releaseLimit = 10 * time.Minute
	// routeLimit bounds the wait for a router that nothing orders before a floating IP.
	routeLimit = time.Minute
	maxRaces   = 20
)

var uuid = lazy.Regexp(`^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`)

// NameOf returns what users call a resource: its name, or a floating IP's address.
func (k *Kind) NameOf(resource Object) string {
	return Unmarked(resource.Text(cmp.Or(k.nameField, "name")))
}

// describe names a resource in a message.
func (k *Kind) describe(resource Object) string {
	return strings.TrimSpace(k.Name + " " + cmp.Or(k.NameOf(resource), resource.ID()))
}

func (k *Kind) nameQuery(name string) url.Values {
	if k.byName != nil {
		return k.byName(name)
	}
	return url.Values{cmp.Or(k.nameField, "name"): {name}}
}

func (k *Kind) request(verb, method, id string) request {
	return request{
		doing:   strings.TrimSpace(verb + " " + k.Name + " " + id),
		service: k.service, method: method, path: strings.TrimPrefix(k.path+"/"+url.PathEscape(id), "/"),
	}
}

// versioned has r sent in a version of the API that takes body and shows the mark.
func (k *Kind) versioned(r request, body Object) request {
	r.versions.least = k.markVersion
	if k.microversion != nil {
		r.versions.least = laterVersion(k.markVersion, k.microversion(body))
	}
	return r
}

func (k *Kind) wrap(body Object) Object {
	if k.one == "" {
		return body
	}
	body = maps.Clone(body)
	wrapped := Object{k.one: body}
	for _, field := range k.beside {
		if body[field] != nil {
			wrapped[field] = body[field]
		}
		delete(body, field)
	}
	return wrapped
}

// unwrap takes a reply, or an item of a listing: those of key pairs are wrapped too.
func (k *Kind) unwrap(reply Object) Object {
	if inner := reply.Object(k.one); inner != nil {
		reply = inner
	}
	if k.idField != "" && reply != nil {
		reply["id"] = reply[k.idField]
	}
	return reply
}

// Get reads a resource. See IsGone.
func (c *Client) Get(ctx context.Context, kind *Kind, id string) (Object, error) {
	if id == "" {
		return nil, plugins.Fatalf("the %s has no id: it has not been created", kind.Name)
	}
	resource, err := c.remains(ctx, kind, id)
	if resource["status"] == softDeleted {
		return nil, kind.deleted(id)
	}
	return resource, err
}

// remains is Get that also finds a server which Nova keeps for a while after its delete.
func (c *Client) remains(ctx context.Context, kind *Kind, id string) (Object, error) {
	if kind.protocol != nil {
		return kind.protocol.read(ctx, c, id)
	}
	reply, err := c.send(ctx, kind.request("reading", http.MethodGet, id))
	resource := kind.unwrap(reply)
	if slices.Contains(kind.ended, resource.Text(kind.statusField)) {
		return nil, kind.deleted(id)
	}
	return resource, err
}

func (k *Kind) deleted(id string) error {
	return plugins.Fatal(&refusal{
		doing: "reading " + k.Name + " " + id, status: http.StatusNotFound, message: "it has been deleted",
	})
}

// List reads every page of the resources that match query.
func (c *Client) List(ctx context.Context, kind *Kind, query url.Values) ([]Object, error) {
	return c.list(ctx, kind, query, request{})
}

func (c *Client) list(ctx context.Context, kind *Kind, query url.Values, r request) ([]Object, error) {
	if kind.protocol != nil {
		return kind.protocol.list(ctx, c, query)
	}
	r.doing, r.service, r.method = "listing "+strings.ReplaceAll(kind.many, "_", " "), kind.service, http.MethodGet
	path := kind.path
	if kind.detailed {
		path += "/detail"
	}
	page := url.Values{}
	maps.Copy(page, kind.listing)
	maps.Copy(page, query)
	var all []Object
	for seen := map[string]bool{}; ; {
		r.path = strings.TrimSuffix(path+"?"+page.Encode(), "?")
		reply, err := c.send(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, item := range append(reply.Objects(kind.many), reply.Objects(bareList)...) {
			all = append(all, kind.unwrap(item))
		}
		marker := nextMarker(kind, reply)
		if marker == "" {
			return all, nil
		}
		if seen[marker] {
			return nil, fmt.Errorf("%s: the pages go round in a circle", r.doing)
		}
		seen[marker] = true
		page.Set("marker", marker)
	}
}

// nextMarker takes only the marker from the link to the next page. Behind a
// proxy, the link's host is often one that we cannot or should not reach.
func nextMarker(kind *Kind, page Object) string {
	next := cmp.Or(page.Text("next"), page.Object("links").Text("next"))
	for _, link := range page.Objects(kind.many + "_links") {
		if link.Text("rel") == "next" {
			next = link.Text("href")
		}
	}
	_, query, _ := strings.Cut(next, "?")
	values, _ := url.ParseQuery(query)
	return values.Get("marker")
}

// Find returns the one resource with this name or id. See IsGone.
func (c *Client) Find(ctx context.Context, kind *Kind, nameOrID string) (Object, error) {
	if nameOrID == "" {
		return nil, plugins.Fatalf("neither a name nor an id is given for the %s", kind.Name)
	}
	if uuid().MatchString(nameOrID) {
		if resource, err := c.Get(ctx, kind, nameOrID); !IsGone(err) {
			return resource, err
		}
	}
	var candidates []Object
	if _, err := netip.ParseAddr(nameOrID); kind != FloatingIP || err == nil {
		if candidates, err = c.List(ctx, kind, kind.nameQuery(nameOrID)); err != nil {
			return nil, err
		}
	}
	matches := slices.DeleteFunc(slices.Clone(candidates), func(o Object) bool { return kind.NameOf(o) != nameOrID })
	if len(matches) == 0 { // a flavor's id may be any text
		matches = slices.DeleteFunc(candidates, func(o Object) bool { return o.ID() != nameOrID })
	}
	if len(matches) == 0 && kind.service == keystone { // a directory's ids are no UUIDs
		if resource, err := c.Get(ctx, kind, nameOrID); !IsFatal(err) {
			return resource, err
		}
		var err error
		if matches, err = c.inDomain(ctx, kind, nameOrID); err != nil {
			return nil, err
		}
	}
	if len(matches) > 1 && kind == SecurityGroup { // an administrator sees the "default" of every project
		project, err := c.ProjectID(ctx)
		if err != nil {
			return nil, err
		}
		foreign := func(group Object) bool { return cmp.Or(group.Text("project_id"), group.Text("tenant_id")) != project }
		if own := slices.DeleteFunc(slices.Clone(matches), foreign); len(own) > 0 {
			matches = own
		}
	}
	switch len(matches) {
	case 0:
		return nil, plugins.Fatal(&refusal{
			doing: fmt.Sprintf("finding %s %q", kind.Name, nameOrID), status: http.StatusNotFound,
			message: "none has that name or id",
		})
	case 1:
		return matches[0], nil
	}
	ids := make([]string, len(matches))
	for i, match := range matches {
		ids[i] = match.ID()
	}
	slices.Sort(ids)
	return nil, plugins.Fatalf("%d %ss are named %q; %w: %s",
		len(ids), kind.Name, nameOrID, errAmbiguous, strings.Join(ids, ", "))
}

var errAmbiguous = errors.New("give the id of one")

// Marked returns those resources, among the matches of query, that carry a mark.
func (c *Client) Marked(ctx context.Context, kind *Kind, query url.Values) ([]Object, error) {
	all, err := c.list(ctx, kind, query, kind.versioned(request{}, nil))
	return slices.DeleteFunc(all, func(o Object) bool { return kind.Mark(o) == "" }), err
}

// create is for Owner alone, so that nothing is created unrecorded.
func (c *Client) create(ctx context.Context, kind *Kind, body Object) (Object, error) {
	if kind.protocol != nil {
		return kind.protocol.create(ctx, c, body)
	}
	if kind == Image && body[imageOf] != nil {
		return c.Servers().createImage(ctx, body)
	}
	r := kind.versioned(request{
		doing: "creating " + kind.describe(body), service: kind.service, method: http.MethodPost, path: kind.path,
		versions: upTo(kind.latestFor(body)),
	}, body)
	version, err := c.negotiate(ctx, r)
	if err != nil {
		return nil, err
	}
	r.body = kind.wrap(kind.inVersion(version, body))
	reply, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	created := kind.unwrap(reply)
	if created.ID() == "" {
		return nil, fmt.Errorf("%s: the reply has no id", r.doing)
	}
	if created["name"] == nil { // Nova answers with little but the id
		created.Set("name", body.Text("name"))
	}
	return created, nil
}

// modify changes the fields that edit returns for the resource as it now is. A
// Neutron resource that someone changes meanwhile is read and edited again.
func (c *Client) modify(
	ctx context.Context, kind *Kind, id string, edit func(current Object) (Object, error),
) (Object, error) {
	for range maxRaces {
		current, err := c.Get(ctx, kind, id)
		if err != nil {
			return nil, err
		}
		changes, err := edit(current)
		if err != nil || len(changes) == 0 {
			return current, err
		}
		reply, err := c.send(ctx, kind.update(id, current, maps.Clone(changes)))
		if refusalOf(err).status != http.StatusPreconditionFailed {
			return kind.unwrap(reply), awaitingTurn(err)
		}
	}
	return nil, fmt.Errorf("updating %s %s: others keep changing it", kind.Name, id)
}

// Update sets some fields of a resource, and keeps its mark.
func (c *Client) Update(ctx context.Context, kind *Kind, id string, changes Object) (Object, error) {
	return c.modify(ctx, kind, id, func(Object) (Object, error) { return changes, nil })
}

func (k *Kind) update(id string, current, changes Object) request {
	if mark := k.Mark(current); mark != "" {
		k.mark.restamp(changes, k.bound(mark, id))
	}
	r := k.versioned(k.request("updating", http.MethodPut, id), changes)
	r.body = k.wrap(changes)
	// Neutron sets a router's gateway in several transactions, and so fails its own check of the revision.
	if revision := current.Text("revision_number"); revision != "" && changes["external_gateway_info"] == nil {
		r.headers = map[string]string{"If-Match": "revision_number=" + revision}
	}
	if k.service == keystone || k == Zone {
		r.method = http.MethodPatch
	}
	if k == Alarm {
		r.body = changedAlarm(current, changes)
	}
	if k.service == glance {
		var patch []Object
		for _, field := range slices.Sorted(maps.Keys(changes)) {
			pointer := "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(field)
			patch = append(patch, Object{"op": "add", "path": pointer, "value": changes[field]})
		}
		r.method, r.body = http.MethodPatch, patch
		r.headers = map[string]string{"Content-Type": "application/openstack-images-v2.1-json-patch"}
	}
	return r
}

// Ready returns nil if a resource can be used, a wait if it is still being
// built, and a fatal error that quotes the cloud if that has failed.
func (k *Kind) Ready(resource Object) error {
	status := resource.Text(k.statusField)
	if k.statusField == "" || slices.Contains(k.ready, status) {
		return nil
	}
	if err := k.failure(resource); err != nil {
		return err
	}
	return plugins.Wait(buildLimit, "%s to be %s (it is %s)", k.describe(resource), k.ready[0], cmp.Or(status, "new"))
}

func (k *Kind) failure(resource Object) error {
	status := resource.Text(k.statusField)
	if !slices.Contains(k.failed, status) {
		return nil
	}
	fault := cmp.Or(resource.Object("fault").Text("message"), resource.Text("fail_reason"), "the cloud gives no reason")
	return plugins.Fatalf("%s is in status %s: %s", k.describe(resource), status, fault)
}

// Do calls a path beneath a resource, such as a server's "action". The body is
// sent as JSON, or as raw bytes if it is an io.ReadSeeker.
func (c *Client) Do(ctx context.Context, kind *Kind, id, method, path string, body any) (Object, error) {
	return c.doIn(ctx, microversions{}, kind, id, method, path, body)
}

// doIn is Do in a later version of the API than the first.
func (c *Client) doIn(
	ctx context.Context, versions microversions, kind *Kind, id, method, path string, body any,
) (Object, error) {
	r := kind.request("calling "+path+" of", method, id)
	r.path, r.body, r.versions = r.path+"/"+path, body, versions
	if _, raw := body.(io.ReadSeeker); raw {
		r.headers = map[string]string{"Content-Type": "application/octet-stream"}
	}
	return c.send(ctx, r)
}
