package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

const claimPrefix = "openstack.claim."

// Owner creates and deletes resources for one instance, and keeps the record
// of them in the instance's private properties.
type Owner struct {
	*Client
	Call     *plugins.Call
	Instance *plugins.Instance
	// SettleFunction names the plugin's operation that calls Settle.
	SettleFunction string
	// Shares says that relationships add to the lists of the instance's resources,
	// such as a port's security groups. What they add is no drift.
	Shares bool
}

// Slot names one of an instance's resources.
type Slot struct {
	Kind *Kind
	// Part tells several of one kind apart. It is empty for the only one.
	Part string
}

// claim is the durable record of a slot. It exists from before the first
// request, so an instance without one has nothing in the cloud.
type claim struct {
	Slot
	id string
	// place is where it was asked for, or "" if that is not known.
	place string
	// queries are the listings that show whatever the requests so far created.
	queries []string
	// sent is the time of a request whose outcome is not recorded.
	sent time.Time
	// doubt is the time of the last request that may yet land.
	doubt time.Time
	// removed says that whatever carries the mark is to be deleted.
	removed bool
	// applied holds the changeable fields as they were last asked for.
	applied Object
}

func (s Slot) key() string { return claimPrefix + s.Kind.Name + "/" + s.Part }

func (o Owner) mark(slot Slot) string { return strings.TrimSuffix(o.Instance.Mark+"/"+slot.Part, "/") }

func (o Owner) load(slot Slot) claim {
	stored := AsObject(o.Instance.Private[slot.key()])
	c := claim{Slot: slot, id: stored.ID(), removed: stored.Flag("removed"), applied: stored.Object("applied")}
	c.place = stored.Text("place")
	c.sent, _ = time.Parse(time.RFC3339Nano, stored.Text("sent"))
	c.doubt, _ = time.Parse(time.RFC3339Nano, stored.Text("doubt"))
	for _, query := range stored.List("queries") {
		c.queries = append(c.queries, fmt.Sprint(query))
	}
	return c
}

func (o Owner) store(c claim) {
	stored := Object{"removed": c.removed}
	stored.Set("id", c.id)
	stored.Set("place", c.place)
	if c.applied != nil {
		stored["applied"] = map[string]any(c.applied)
	}
	for key, at := range map[string]time.Time{"sent": c.sent, "doubt": c.doubt} {
		if !at.IsZero() {
			stored[key] = at.UTC().Format(time.RFC3339Nano)
		}
	}
	for _, query := range c.queries {
		stored["queries"] = append(stored.List("queries"), query)
	}
	o.Instance.Private[c.key()] = map[string]any(stored)
}

func (o Owner) claims() []claim {
	var claims []claim
	for _, key := range slices.Sorted(maps.Keys(o.Instance.Private)) {
		rest, isClaim := strings.CutPrefix(key, claimPrefix)
		if name, part, _ := strings.Cut(rest, "/"); isClaim && kindNamed(name) != nil {
			claims = append(claims, o.load(Slot{kindNamed(name), part}))
		}
	}
	return claims
}

// Owns tells whether the instance has created a slot's resource, or has tried to.
func (o Owner) Owns(slot Slot) bool {
	c := o.load(slot)
	return len(c.queries) > 0 && !c.removed
}

// Ensure returns a slot's resource. If there is none, it creates the one that
// build describes. The resource may not be ready yet.
func (o Owner) Ensure(ctx context.Context, slot Slot, build func() (Object, error)) (Object, error) {
	resource, err := o.ensure(ctx, slot, build)
	if err != nil {
		return resource, err
	}
	return resource, o.bindMark(ctx, slot, resource)
}

func (o Owner) ensure(ctx context.Context, slot Slot, build func() (Object, error)) (Object, error) {
	c := o.load(slot)
	if c.id != "" {
		resource, err := o.owned(ctx, c)
		if resource == nil && err == nil && c.Kind == Server {
			err = o.deleteByID(ctx, c) // Nova may still keep it
		}
		if resource != nil || err != nil {
			return resource, err
		}
		c.id = ""
	}
	if !c.sent.IsZero() {
		c.doubt = c.sent
	}
	if resource, err := o.recover(ctx, c); resource != nil || err != nil {
		return resource, err
	}
	// A request that is still on its way is better met than raced: its duplicate
	// would fight it for a port or an address.
	if grace := o.credentials.settleTime / 3; time.Since(c.sent).Abs() < grace {
		return nil, plugins.Wait(buildLimit, "the outcome of an earlier request for the %s", slot.Kind.Name)
	}
	resource, err := o.attempt(ctx, &c, build)
	if IsFatal(err) && !c.doubt.IsZero() {
		// What stands in the way may be that earlier request's resource.
		if resource, lookErr := o.recover(ctx, c); resource != nil || lookErr != nil {
			return resource, lookErr
		} else if o.unsettled(c) > 0 { // and no listing need show it yet
			return nil, plugins.Wait(buildLimit, "the outcome of an earlier request for the %s", slot.Kind.Name)
		}
	}
	return resource, err
}

func (o Owner) attempt(ctx context.Context, c *claim, build func() (Object, error)) (Object, error) {
	body, err := build()
	if err != nil {
		return nil, err
	}
	// Logging in comes first, so that wrong credentials leave nothing to clean up.
	if err := o.CheckCreatable(ctx, c.Kind); err != nil {
		return nil, err
	}
	if c.place, err = o.place(ctx); err != nil {
		return nil, err
	}
	c.Kind.mark.stamp(body, o.mark(c.Slot))
	if query := c.Kind.markQuery(body).Encode(); !slices.Contains(c.queries, query) {
		c.queries = append(c.queries, query)
	}
	if c.applied, err = c.Kind.wish(body); err != nil {
		return nil, err
	}
	c.sent, c.removed = time.Now(), false
	o.store(*c)
	if err := o.Call.Engine.Checkpoint(ctx); err != nil {
		return nil, err
	}
	resource, err := o.create(ctx, c.Kind, body)
	switch {
	case err == nil:
		o.Call.Engine.Log(slog.LevelInfo, fmt.Sprintf("created %s (%s)", c.Kind.describe(resource), resource.ID()))
		return resource, o.keep(ctx, *c, resource)
	case !hadNoEffect(err):
	case c.doubt.IsZero():
		delete(o.Instance.Private, c.key())
	default:
		c.sent = time.Time{}
		o.store(*c)
	}
	return nil, awaitingTurn(err)
}

// recover takes up what an earlier request created, if anything.
func (o Owner) recover(ctx context.Context, c claim) (Object, error) {
	if c.removed || c.doubt.IsZero() {
		return nil, nil
	}
	marked, err := o.marked(ctx, c)
	if err != nil {
		return nil, err
	} else if len(marked) == 0 {
		return nil, o.checkPlace(ctx, c.Kind.Name, c.place)
	}
	// Of duplicates, the first has won whatever both asked for.
	resource := slices.MinFunc(marked, func(a, b Object) int {
		return cmp.Compare(a.Text("created")+a.Text("created_at"), b.Text("created")+b.Text("created_at"))
	})
	o.Call.Engine.Log(slog.LevelInfo, fmt.Sprintf("found %s (%s) from an earlier request", c.Kind.describe(resource), resource.ID()))
	return resource, o.keep(ctx, c, resource)
}

func (o Owner) keep(ctx context.Context, c claim, resource Object) error {
	c.id, c.sent = resource.ID(), time.Time{}
	o.store(c)
	if !c.doubt.IsZero() {
		o.Call.Engine.FollowUp(o.SettleFunction, o.unsettled(c))
	}
	return o.Call.Engine.Checkpoint(ctx)
}

// unsettled returns for how much longer a request may land.
func (o Owner) unsettled(c claim) time.Duration {
	settle := o.credentials.settleTime
	return min(max(settle-time.Since(c.doubt), 0), settle)
}

// owned reads a claim's resource by id. It returns nil if that is gone.
func (o Owner) owned(ctx context.Context, c claim) (Object, error) {
	resource, err := o.remainsOf(ctx, c)
	if resource["status"] == softDeleted {
		return nil, nil
	}
	return resource, err
}

// remainsOf is owned that also finds a server which is deleted softly.
func (o Owner) remainsOf(ctx context.Context, c claim) (resource Object, err error) {
	if c.Kind.idIsChosen {
		var marked []Object
		marked, err = o.marked(ctx, c)
		if i := slices.IndexFunc(marked, func(r Object) bool { return r.ID() == c.id }); i >= 0 {
			resource = marked[i]
		}
	} else {
		resource, err = o.remains(ctx, c.Kind, c.id)
	}
	if err = IgnoreGone(err); resource != nil || err != nil {
		return resource, err
	}
	return nil, o.checkPlace(ctx, c.Kind.Name, c.place)
}

// marked lists the resource of a claim, and what its requests in doubt have made.
func (o Owner) marked(ctx context.Context, c claim) ([]Object, error) {
	var found []Object
	for _, encoded := range c.queries {
		query, err := url.ParseQuery(encoded)
		if err != nil {
			return nil, plugins.Fatalf("the record of the %s is damaged: %w", c.Kind.Name, err)
		}
		marked, err := o.Marked(ctx, c.Kind, query)
		if err != nil && (c.Kind.parent == "" || !IsGone(err)) {
			return nil, err
		}
		for _, resource := range marked {
			known := slices.ContainsFunc(found, func(r Object) bool { return r.ID() == resource.ID() })
			if c.Kind.Mark(resource) == o.mark(c.Slot) && !known && (resource.ID() == c.id || c.mayHaveMade(resource)) {
				found = append(found, resource)
			}
		}
	}
	return found, nil
}

// Remove deletes all that the instance created, however far it got, and waits
// until that is gone.
func (o Owner) Remove(ctx context.Context) error {
	for _, c := range o.claims() {
		if err := o.remove(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// Prune deletes the instance's resources of a kind, but for the given parts.
func (o Owner) Prune(ctx context.Context, kind *Kind, parts []string) error {
	for _, c := range o.claims() {
		if c.Kind == kind && !slices.Contains(parts, c.Part) {
			if err := o.remove(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o Owner) remove(ctx context.Context, c claim) error {
	c, err := o.followClaim(ctx, c)
	if err != nil {
		return err
	}
	if !c.sent.IsZero() {
		c.doubt = c.sent
	}
	if err := o.spareVolumes(ctx, c); err != nil {
		return err
	}
	if err := o.freeVolume(ctx, c); err != nil {
		return err
	}
	err = o.deleteClaimed(ctx, c)
	if _, waitsForBalancer := errors.AsType[stranded](err); waitsForBalancer {
		c.doubt = time.Now() // the balancer's turn comes later, so Settle sees to it that this has gone
	} else if err != nil {
		return err
	}
	if left := o.unsettled(c); left > 0 || err != nil {
		o.store(claim{Slot: c.Slot, place: c.place, queries: c.queries, doubt: c.doubt, removed: true})
		o.Call.Engine.FollowUp(o.SettleFunction, left)
	} else {
		delete(o.Instance.Private, c.key())
	}
	return nil
}

// Retain gives up a slot's resource and leaves it in the cloud, without duplicates.
func (o Owner) Retain(ctx context.Context, slot Slot) error {
	if c := o.load(slot); c.id != "" {
		if err := o.settle(ctx, c); err != nil {
			return err
		}
		delete(o.Instance.Private, slot.key())
	}
	return nil
}

// Settle deletes what requests that landed late have added. It may run beside
// any other operation of the instance, and so writes nothing.
func (o Owner) Settle(ctx context.Context) error {
	for _, c := range o.claims() {
		if err := o.settle(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (o Owner) settle(ctx context.Context, c claim) error {
	if c.doubt.IsZero() {
		return nil
	}
	marked, err := o.marked(ctx, c)
	if err != nil {
		return err
	}
	// The claim is read after the listing. All that is listed was asked for
	// before that, so the claim names the one to keep, or else a create is under
	// way and will ask for a look of its own.
	if err := o.Call.Engine.Refresh(ctx); err != nil {
		return err
	}
	if c = o.load(c.Slot); c.id == "" && !c.removed {
		return nil
	}
	extras := slices.DeleteFunc(marked, func(r Object) bool { return r.ID() == c.id })
	for _, extra := range extras {
		if o.Call.Memo[extra.ID()] == nil {
			o.Call.Memo[extra.ID()] = true
			o.Call.Engine.Log(slog.LevelWarn, fmt.Sprintf("deleting %s (%s), left by a request that landed late", c.Kind.describe(extra), extra.ID()))
		}
	}
	return o.deleteListed(ctx, c, extras)
}
