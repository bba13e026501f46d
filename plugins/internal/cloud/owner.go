package cloud

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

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

	claims *ledger
	// takeover is nil unless the step adopts.
	takeover *takeover
}

// Slot names one of an instance's resources.
type Slot struct {
	Kind *Kind
	// Part tells several of one kind apart. It is empty for the only one.
	Part string
}

func (o Owner) mark(slot Slot) string { return strings.TrimSuffix(o.Instance.Mark+"/"+slot.Part, "/") }

// Owns tells whether the instance has created a slot's resource, or has tried to.
func (o Owner) Owns(slot Slot) bool {
	c := o.claims.get(slot)
	return len(c.Queries) > 0 && !c.Removed
}

// Ensure returns a slot's resource. If there is none, it creates the one that
// build describes. The resource may not be ready yet.
func (o Owner) Ensure(ctx context.Context, slot Slot, build func() (Object, error)) (Object, error) {
	if o.Adopting() {
		return o.Adoption().ensure(ctx, slot, build)
	}
	resource, err := o.ensure(ctx, slot, build)
	if err != nil {
		return resource, err
	}
	return resource, o.bindMark(ctx, slot, resource)
}

func (o Owner) ensure(ctx context.Context, slot Slot, build func() (Object, error)) (Object, error) {
	c := o.claims.get(slot)
	if c.ID != "" {
		resource, err := o.owned(ctx, c)
		if resource == nil && err == nil && c.Kind == Server {
			err = o.Removal().deleteByID(ctx, c) // Nova may still keep it
		}
		if resource != nil || err != nil {
			return resource, err
		}
		c.ID, c.Unmarked, c.Inherited = "", "", nil
	}
	if !c.Sent.IsZero() {
		c.Doubt = c.Sent
	}
	if resource, err := o.recover(ctx, c); resource != nil || err != nil {
		return resource, err
	}
	// A request that is still on its way is better met than raced: its duplicate
	// would fight it for a port or an address.
	if grace := o.credentials.settleTime / 3; time.Since(c.Sent).Abs() < grace {
		return nil, plugins.Wait(buildLimit, "the outcome of an earlier request for the %s", slot.Kind.Name)
	}
	resource, err := o.attempt(ctx, &c, build)
	if IsFatal(err) && !c.Doubt.IsZero() {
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
	if c.Place, err = o.place(ctx); err != nil {
		return nil, err
	}
	c.Kind.mark.stamp(body, o.mark(c.Slot))
	if query := c.Kind.markQuery(body).Encode(); !slices.Contains(c.Queries, query) {
		c.Queries = append(c.Queries, query)
	}
	wish, err := c.Kind.wish(body)
	if err != nil {
		return nil, err
	}
	c.Applied = value.Map(wish)
	c.Sent, c.Removed = time.Now(), false
	if !c.Doubt.IsZero() { // this request may make a duplicate, even if the operation never runs again
		o.Call.Engine.FollowUp(o.SettleFunction, o.unsettled(*c))
	}
	if err := o.commit(ctx, *c); err != nil {
		return nil, err
	}
	resource, err := o.create(ctx, c.Kind, body)
	switch {
	case err == nil:
		o.Call.Engine.Log(slog.LevelInfo, fmt.Sprintf("created %s (%s)", c.Kind.describe(resource), resource.ID()))
		return resource, o.keep(ctx, *c, resource)
	case !hadNoEffect(err):
	case c.Doubt.IsZero():
		o.claims.drop(c.Slot)
	default:
		c.Sent = time.Time{}
		if err := o.claims.put(*c); err != nil {
			return nil, err
		}
	}
	return nil, awaitingTurn(err)
}

// recover takes up what an earlier request created, if anything.
func (o Owner) recover(ctx context.Context, c claim) (Object, error) {
	if c.Removed || c.Doubt.IsZero() {
		return nil, nil
	}
	marked, err := o.marked(ctx, c)
	if err != nil {
		return nil, err
	} else if len(marked) == 0 {
		return nil, o.checkPlace(ctx, c.Kind.Name, c.Place)
	}
	resource := firstMade(marked)
	o.Call.Engine.Log(slog.LevelInfo,
		fmt.Sprintf("found %s (%s) from an earlier request", c.Kind.describe(resource), resource.ID()))
	return resource, o.keep(ctx, c, resource)
}

// firstMade picks the duplicate to keep: it has won whatever they all asked for.
func firstMade(duplicates []Object) Object {
	created := func(r Object) string { return r.Text("created") + r.Text("created_at") }
	return slices.MinFunc(duplicates, func(a, b Object) int {
		return cmp.Or(cmp.Compare(created(a), created(b)), cmp.Compare(a.ID(), b.ID()))
	})
}

func (o Owner) keep(ctx context.Context, c claim, resource Object) error {
	c.ID, c.Sent = resource.ID(), time.Time{}
	if !c.Doubt.IsZero() {
		o.Call.Engine.FollowUp(o.SettleFunction, o.unsettled(c))
	}
	return o.commit(ctx, c)
}

// commit returns once a claim is durable.
func (o Owner) commit(ctx context.Context, c claim) error {
	if err := o.claims.put(c); err != nil {
		return err
	}
	return o.Call.Engine.Checkpoint(ctx)
}

// unsettled returns for how much longer a request may land.
func (o Owner) unsettled(c claim) time.Duration {
	settle := o.credentials.settleTime
	return min(max(settle-time.Since(c.Doubt), 0), settle)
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
	if c.Kind.idIsChosen && c.Unmarked == "" {
		var marked []Object
		marked, err = o.marked(ctx, c)
		if i := slices.IndexFunc(marked, func(r Object) bool { return r.ID() == c.ID }); i >= 0 {
			resource = marked[i]
		}
	} else {
		resource, err = o.remains(ctx, c.Kind, c.ID)
	}
	if c.Kind.idIsChosen && c.Unmarked != "" && c.Unmarked != c.Kind.likeness(resource) {
		resource = nil // its id has passed to another
	}
	if err = IgnoreGone(err); resource != nil || err != nil {
		return resource, err
	}
	return nil, o.checkPlace(ctx, c.Kind.Name, c.Place)
}

// marked lists the resource of a claim, and what its requests in doubt have made.
func (o Owner) marked(ctx context.Context, c claim) ([]Object, error) {
	var found []Object
	for _, encoded := range c.Queries {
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
			if c.Kind.Mark(resource) == o.mark(c.Slot) && !known && (resource.ID() == c.ID || c.mayHaveMade(resource)) {
				found = append(found, resource)
			}
		}
	}
	return found, nil
}

// Resource reads a slot's resource. It returns nil if there is none.
func (o Owner) Resource(ctx context.Context, slot Slot) (Object, error) {
	if c := o.claims.get(slot); c.ID != "" {
		return o.owned(ctx, c)
	}
	return nil, nil
}
