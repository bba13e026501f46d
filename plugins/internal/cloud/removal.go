package cloud

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// glanceTime is for how long a server that is being deleted is only asked
// whether it exists. A full read also shows a deletion that has failed, or is soft.
const glanceTime = 10 * time.Second

// maxDeletes is how often the cloud may fail to delete a resource in one operation.
const maxDeletes = 3

// Remover deletes or gives up an instance's resources.
type Remover struct{ Owner }

// Removal returns the part that ends what the instance has made.
func (o Owner) Removal() Remover { return Remover{o} }

// Remove deletes all that the instance created, however far it got, and waits
// until that is gone.
func (rm Remover) Remove(ctx context.Context) error {
	for _, c := range rm.claims.all() {
		if err := rm.remove(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// Prune deletes the instance's resources of a kind, but for the given parts.
func (rm Remover) Prune(ctx context.Context, kind *Kind, parts []string) error {
	for _, c := range rm.claims.all() {
		if c.Kind == kind && !slices.Contains(parts, c.Part) {
			if err := rm.remove(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (rm Remover) remove(ctx context.Context, c claim) error {
	c, err := rm.followClaim(ctx, c)
	if err != nil {
		return err
	}
	if !c.Sent.IsZero() {
		c.Doubt = c.Sent
	}
	if err := rm.spareVolumes(ctx, c); err != nil {
		return err
	}
	if err := rm.freeVolume(ctx, c); err != nil {
		return err
	}
	err = rm.deleteClaimed(ctx, c)
	if _, waitsForBalancer := errors.AsType[stranded](err); waitsForBalancer {
		c.Doubt = time.Now() // the balancer's turn comes later, so Settle sees to it that this has gone
	} else if err != nil {
		return err
	}
	left := rm.unsettled(c)
	if left == 0 && err == nil {
		rm.claims.drop(c.Slot)
		return nil
	}
	rm.Call.Engine.FollowUp(rm.SettleFunction, left)
	return rm.claims.put(claim{Slot: c.Slot, Place: c.Place, Queries: c.Queries, Doubt: c.Doubt, Removed: true})
}

// Retain gives up a slot's resource and leaves it in the cloud, without duplicates.
func (rm Remover) Retain(ctx context.Context, slot Slot) error {
	if c := rm.claims.get(slot); c.ID != "" {
		if err := rm.settle(ctx, c); err != nil {
			return err
		}
		rm.claims.drop(slot)
	}
	return nil
}

// Settle deletes what requests that landed late have added. It may run beside
// any other operation of the instance, and so writes nothing.
func (rm Remover) Settle(ctx context.Context) error {
	for _, c := range rm.claims.all() {
		if err := rm.settle(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (rm Remover) settle(ctx context.Context, c claim) error {
	if c.Doubt.IsZero() {
		return nil
	}
	marked, err := rm.marked(ctx, c)
	if err != nil {
		return err
	}
	// The claim is read after the listing. All that is listed was asked for
	// before that, so the claim names the one to keep, or has its request on record.
	if err := rm.Call.Engine.Refresh(ctx); err != nil {
		return err
	}
	if err := rm.claims.read(); err != nil {
		return err
	}
	c = rm.claims.get(c.Slot)
	if c.ID == "" && !c.Removed {
		if !c.Sent.IsZero() {
			c.Doubt = c.Sent
		}
		if left := rm.unsettled(c); left > 0 {
			rm.Call.Engine.FollowUp(rm.SettleFunction, left)
			return nil
		} else if len(marked) == 0 {
			return nil
		}
		// The create was given up. This is the one that it takes up if it runs again.
		c.ID = firstMade(marked).ID()
	}
	extras := slices.DeleteFunc(marked, func(r Object) bool { return r.ID() == c.ID })
	for _, extra := range extras {
		if rm.Call.Memo[extra.ID()] == nil {
			rm.Call.Memo[extra.ID()] = true
			rm.Call.Engine.Log(slog.LevelWarn,
				fmt.Sprintf("deleting %s (%s), left by a request that landed late", c.Kind.describe(extra), extra.ID()))
		}
	}
	return rm.deleteListed(ctx, c, extras)
}

// deleteClaimed returns nil once all that a claim's requests made is gone.
func (rm Remover) deleteClaimed(ctx context.Context, c claim) error {
	// Users copy marks with their resources, so a mark speaks only for a request in doubt.
	if c.Doubt.IsZero() && c.ID != "" {
		return rm.deleteByID(ctx, c)
	}
	doomed, err := rm.marked(ctx, c)
	if err != nil {
		return err
	}
	listed := slices.ContainsFunc(doomed, func(r Object) bool { return r.ID() == c.ID })
	if c.ID != "" && !c.Kind.idIsChosen && !listed {
		resource, err := rm.remainsOf(ctx, c) // it was renamed, or the listing lags
		if err != nil {
			return err
		}
		if resource != nil {
			doomed = append(doomed, resource)
		}
	}
	for _, resource := range doomed {
		if err := rm.unprotect(ctx, c, resource.ID()); err != nil {
			return err
		}
	}
	return rm.deleteListed(ctx, c, doomed)
}

// deleteListed also follows the servers that an earlier poll has listed,
// as no listing shows one that is deleted softly.
func (rm Remover) deleteListed(ctx context.Context, c claim, listed []Object) error {
	if c.Kind != Server {
		return rm.deleter().deleteAll(ctx, c.Kind, listed)
	}
	const key = "listed servers"
	ids := value.Strings(rm.Call.Memo[key])
	for _, id := range ids {
		if slices.ContainsFunc(listed, func(server Object) bool { return server.ID() == id }) {
			continue
		}
		if server, err := rm.remains(ctx, Server, id); IgnoreGone(err) != nil {
			return err
		} else if server != nil {
			listed = append(listed, server)
		}
	}
	for _, server := range listed {
		if !slices.Contains(ids, server.ID()) {
			rm.Call.Memo[key] = append(Object(rm.Call.Memo).List(key), server.ID())
		}
	}
	return rm.deleter().deleteAll(ctx, Server, listed)
}

// unprotect lifts the protection that the instance itself has given its image.
func (rm Remover) unprotect(ctx context.Context, c claim, id string) error {
	if c.Kind != Image || !c.applied().Flag("protected") {
		return nil
	}
	_, err := rm.send(ctx, Image.update(id, nil, Object{"protected": false}))
	return IgnoreGone(err)
}

// deleteByID reads nothing before its first request, whose answer tells as much.
// Later ones must know whether the resource is going already, or has failed.
func (rm Remover) deleteByID(ctx context.Context, c claim) (err error) {
	askedKey, goingKey, resource := "asked/"+c.ID, "going/"+c.ID, Object{"id": c.ID}
	memo := Object(rm.Call.Memo)
	seenGoing, _ := time.Parse(time.RFC3339Nano, memo.Text(goingKey))
	if time.Since(seenGoing).Abs() < glanceTime && rm.Servers().exists(ctx, c.ID) {
		return plugins.Wait(buildLimit, "%s", memo.Text(askedKey))
	}
	if c.Kind.idIsChosen || memo[askedKey] != nil || rm.Call.Interrupted {
		if resource, err = rm.remainsOf(ctx, c); resource == nil {
			return err
		}
	}
	failuresKey, failure := "failures/"+c.ID, c.Kind.failure(resource)
	if failure != nil && !c.Kind.isGoing(resource) && memo.Number(failuresKey) >= maxDeletes {
		delete(memo, failuresKey)
		return plugins.Fatalf("the cloud has tried %d times to delete it, and its operator must see why: %w",
			maxDeletes, failure)
	}
	if err := rm.unprotect(ctx, c, c.ID); err != nil {
		return err
	}
	memo[askedKey] = ""
	err = rm.deleter().delete(ctx, c.Kind, resource)
	going, accepted := errors.AsType[deleting](err)
	if accepted && failure != nil && !c.Kind.isGoing(resource) {
		memo[failuresKey] = memo.Number(failuresKey) + 1
	}
	if accepted && c.Kind == Server {
		memo[askedKey], memo[goingKey] = going.For, time.Now().UTC().Format(time.RFC3339Nano)
	}
	return err
}
