package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// takeover is the state of a step that adopts.
type takeover struct {
	// id is that of the instance's own resource.
	id     string
	dryRun bool
	// writer is the client that may put marks.
	writer *Client
	// server is the instance's, once that is being taken.
	server Object
}

// Adopt makes the step take over what exists, so that the code of a create can run as it is. Ensure then takes
// the resource with this id, or for a part, that port of the server which fits. Establish and Apply only record
// what they would have done, and any other request that could change the cloud fails.
//
// A dry run puts no mark and commits nothing. Checker.Drift then tells how the cloud differs from the records.
func (s *Step) Adopt(id string, dryRun bool) {
	s.takeover = &takeover{id: id, dryRun: dryRun, writer: s.Client}
	s.Client = s.reader
}

// Adopting tells whether Step.Adopt has been called.
func (o Owner) Adopting() bool { return o.takeover != nil }

// Adopter takes over what others have made. It never creates, restarts or rebuilds anything.
type Adopter struct{ Owner }

// Adoption returns the part that takes over resources and links.
func (o Owner) Adoption() Adopter {
	if o.takeover == nil {
		o.takeover = &takeover{writer: o.Client}
	}
	return Adopter{o}
}

// Inspect reads a resource, and fails if that is missing, has failed, is being deleted or is another's.
func (a Adopter) Inspect(ctx context.Context, slot Slot, id string) (Object, error) {
	kind := slot.Kind
	resource, err := a.withMark(ctx, kind, id)
	switch {
	case IsGone(err):
		return nil, plugins.Fatalf("%s %s is missing", kind.Name, id)
	case err != nil:
		return nil, err
	case kind.failure(resource) != nil:
		return nil, plugins.Fatalf("%s %s has failed: %v", kind.Name, id, kind.failure(resource))
	case kind.isGoing(resource):
		return nil, plugins.Fatalf("%s %s is being deleted", kind.Name, id)
	}
	return resource, a.checkUnowned(ctx, slot, resource)
}

// checkUnowned passes a mark that an abandon could not take off.
func (a Adopter) checkUnowned(ctx context.Context, slot Slot, resource Object) error {
	if !a.hasOtherMark(slot, resource) {
		return nil
	}
	mark, _, _ := strings.Cut(slot.Kind.Mark(resource), "/")
	if others, known := a.Call.Engine.(plugins.Ownership); known {
		if abandoned, err := others.IsAbandoned(ctx, mark); abandoned || err != nil {
			return err
		}
	}
	return plugins.Fatalf("%s %s belongs to another deployment or instance: it has the mark %s",
		slot.Kind.Name, resource.ID(), mark)
}

func (a Adopter) hasOtherMark(slot Slot, resource Object) bool {
	mark := slot.Kind.Mark(resource)
	return mark != "" && mark != a.mark(slot)
}

// withMark is Get in a version of the API that shows the mark.
func (c *Client) withMark(ctx context.Context, kind *Kind, id string) (Object, error) {
	if kind.markVersion == "" || id == "" {
		return c.Get(ctx, kind, id)
	}
	reply, err := c.send(ctx, kind.versioned(kind.request("reading", http.MethodGet, id), nil))
	return kind.unwrap(reply), err
}

// Take claims a resource as if the request that build gives had made it, and then marks it. It may be repeated.
func (a Adopter) Take(ctx context.Context, slot Slot, id string, build func() (Object, error)) (Object, error) {
	resource, err := a.Inspect(ctx, slot, id)
	if err != nil {
		return nil, err
	}
	c := a.claims.get(slot)
	if c.ID != "" && c.ID != resource.ID() {
		return nil, plugins.Fatalf("%s has %s %s, and so cannot take %s", a.Instance.ID, slot.Kind.Name, c.ID, id)
	}
	if c.ID == "" || c.Unmarked != "" && c.Applied == nil {
		if c, err = a.claim(ctx, slot, resource, build); err != nil {
			return nil, err
		}
	}
	if a.takeover.dryRun || c.Unmarked == "" {
		return resource, nil
	}
	if err := a.commit(ctx, c); err != nil || !slot.Kind.takesMarkLater() || a.hasOtherMark(slot, resource) {
		return resource, err
	}
	switch err := a.putMark(ctx, slot, resource); {
	case IsFatal(err):
		a.Call.Engine.Log(slog.LevelWarn, fmt.Sprintf("%s is taken without a mark: %v", slot.Kind.describe(resource), err))
		return resource, nil
	case err != nil:
		return nil, err
	}
	a.Call.Engine.Log(slog.LevelInfo, fmt.Sprintf("took over %s (%s)", slot.Kind.describe(resource), resource.ID()))
	c.Unmarked = ""
	return a.stamped(slot, resource), a.commit(ctx, c)
}

// claim puts the id on record before it calls build, which may ask for it.
func (a Adopter) claim(ctx context.Context, slot Slot, resource Object, build func() (Object, error)) (claim, error) {
	kind := slot.Kind
	c := claim{
		Slot: slot, ID: resource.ID(), Unmarked: kind.likeness(resource),
		Queries: []string{kind.markQuery(a.stamped(slot, resource)).Encode()},
	}
	var err error
	if c.Place, err = a.place(ctx); err != nil {
		return c, err
	}
	if err := a.claims.put(c); err != nil {
		return c, err
	}
	if kind == Server {
		a.takeover.server = resource
	}
	body, err := build()
	if err != nil {
		return c, err
	}
	kind.mark.stamp(body, a.mark(slot))
	wish, err := kind.wish(body)
	if err != nil {
		return c, err
	}
	c.Inherited = a.inheritedBy(slot, resource, wish)
	c.Applied = value.Map(c.inherit(wish))
	return c, a.claims.put(c)
}

// ensure is Owner.Ensure for a step that adopts.
func (a Adopter) ensure(ctx context.Context, slot Slot, build func() (Object, error)) (Object, error) {
	if slot.Part == "" {
		return a.takeWithParts(ctx, slot, build)
	} else if id := a.claims.get(slot).ID; id != "" {
		return a.Take(ctx, slot, id, build)
	}
	body, err := build()
	if err != nil {
		return nil, err
	}
	id, err := a.ownPort(ctx, slot, body)
	if err != nil {
		return nil, err
	}
	return a.Take(ctx, slot, id, func() (Object, error) { return body, nil })
}

// takeWithParts also marks the parts that a dry run has claimed, as build does not run again to reach them.
func (a Adopter) takeWithParts(ctx context.Context, slot Slot, build func() (Object, error)) (Object, error) {
	resource, err := a.Take(ctx, slot, a.takeover.id, build)
	for _, c := range a.claims.made() {
		if err == nil && !a.takeover.dryRun && c.Part != "" && c.Unmarked != "" && c.Applied != nil {
			_, err = a.Take(ctx, c.Slot, c.ID, nil)
		}
	}
	return resource, err
}

// ownPort finds the port that was made for one of the server's interfaces. A port
// with any other name than those have is a resource in its own right.
func (a Adopter) ownPort(ctx context.Context, slot Slot, body Object) (string, error) {
	ports, err := a.Ports(ctx, a.ServerID())
	if err != nil {
		return "", err
	}
	plain, err := value.From(body)
	if err != nil {
		return "", plugins.Fatal(err)
	}
	wanted, taken := AsObject(plain), Made(a.Instance.Private, Port)
	ports = slices.DeleteFunc(ports, func(port Object) bool {
		lacking, _ := pair(wanted.List("fixed_ips"), port.List("fixed_ips"))
		mark := Port.Mark(port)
		return port["network_id"] != wanted["network_id"] || len(lacking) > 0 || slices.Contains(taken, port.ID()) ||
			mark != "" && mark != a.mark(slot)
	})
	name := wanted.Text("name")
	for _, named := range []func(string) bool{
		func(other string) bool { return other == name },
		func(other string) bool { return withoutNumber(other) == withoutNumber(name) },
		func(other string) bool { return other == "" },
	} {
		if i := slices.IndexFunc(ports, func(port Object) bool { return named(port.Text("name")) }); i >= 0 {
			return ports[i].ID(), nil
		}
	}
	return "", plugins.Fatalf("the port of server %s on network %s is missing", a.ServerID(), wanted.Text("network_id"))
}

func withoutNumber(name string) string { return strings.TrimRight(name, "0123456789") }

// TakeLink records a link as the instance's, and tells whether it is there. One
// that is not has drifted, so that an update or a heal makes it.
func (a Adopter) TakeLink(ctx context.Context, link Link) (there bool, err error) {
	state, err := link.look(ctx, a.Client)
	if IgnoreGone(err) != nil {
		return false, err
	}
	place, err := a.place(ctx)
	if err != nil {
		return false, err
	}
	a.Instance.Private[linkPrefix+link.key], a.Instance.Private[placePrefix+link.key] = link.recipe, place
	if state == absent {
		a.Call.Engine.Log(slog.LevelWarn, "there is no "+link.what)
	}
	return state != absent, nil
}

// takesMarkLater is false where the mark is in a name, or in a resource that never changes.
func (k *Kind) takesMarkLater() bool {
	return !slices.Contains([]*Kind{KeyPair, ServerGroup, Aggregate, SecurityGroupRule}, k)
}

func (a Adopter) putMark(ctx context.Context, slot Slot, resource Object) (err error) {
	kind, id, writer := slot.Kind, resource.ID(), a.takeover.writer
	entry := Object{markKey: kind.bound(a.mark(slot), id)}
	switch {
	case kind.Mark(resource) != "":
	case kind == Server || kind == Volume:
		_, err = writer.Do(ctx, kind, id, http.MethodPost, "metadata", Object{"metadata": entry})
	case kind == Image:
		_, err = writer.send(ctx, Image.update(id, nil, entry))
	case kind == Container:
		r := Container.request("updating", http.MethodPost, id)
		r.headers, r.parse = headersOf(metadataHeader, entry), ignoreReply
		_, err = writer.send(ctx, r)
	default:
		field := "tags"
		if text, isText := kind.mark.(inText); isText {
			field = text.field
		}
		_, err = writer.modify(ctx, kind, id, func(current Object) (Object, error) {
			if kind.markVersion != "" { // only that version shows the field
				current = resource
			}
			return Object{field: a.stamped(slot, current)[field]}, nil
		})
	}
	return err
}

// stamped returns a copy of a resource as it is with the slot's mark.
func (o Owner) stamped(slot Slot, resource Object) Object {
	marked := Object(value.CloneMap(resource))
	slot.Kind.mark.stamp(marked, o.mark(slot))
	return marked
}

// likeness tells a resource that has no mark from a later one with the same id, as far as anything does.
func (k *Kind) likeness(resource Object) string {
	return value.Text(digest([]any{
		resource["public_key"], resource["ram"], resource["vcpus"], resource["disk"],
		resource.Object("headers")["x-timestamp"],
	}))
}
