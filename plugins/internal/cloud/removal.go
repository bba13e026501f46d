package cloud

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// glanceTime is for how long a server that is being deleted is only asked
// whether it exists. A full read also shows a deletion that has failed, or is soft.
const glanceTime = 10 * time.Second

// maxDeletes is how often the cloud may fail to delete a resource in one operation.
const maxDeletes = 3

// deleteClaimed returns nil once all that a claim's requests made is gone.
func (o Owner) deleteClaimed(ctx context.Context, c claim) error {
	// Users copy marks with their resources, so a mark speaks only for a request in doubt.
	if c.doubt.IsZero() && c.id != "" {
		return o.deleteByID(ctx, c)
	}
	doomed, err := o.marked(ctx, c)
	if err != nil {
		return err
	}
	listed := slices.ContainsFunc(doomed, func(r Object) bool { return r.ID() == c.id })
	if c.id != "" && !c.Kind.idIsChosen && !listed {
		resource, err := o.remainsOf(ctx, c) // it was renamed, or the listing lags
		if err != nil {
			return err
		}
		if resource != nil {
			doomed = append(doomed, resource)
		}
	}
	for _, resource := range doomed {
		if err := o.unprotect(ctx, c, resource.ID()); err != nil {
			return err
		}
	}
	return o.deleteListed(ctx, c, doomed)
}

// deleteListed also follows the servers that an earlier poll has listed,
// as no listing shows one that is deleted softly.
func (o Owner) deleteListed(ctx context.Context, c claim, listed []Object) error {
	if c.Kind != Server {
		return o.deleteAll(ctx, c.Kind, listed)
	}
	const key = "listed servers"
	ids := value.Strings(o.Call.Memo[key])
	for _, id := range ids {
		if slices.ContainsFunc(listed, func(server Object) bool { return server.ID() == id }) {
			continue
		}
		if server, err := o.remains(ctx, Server, id); IgnoreGone(err) != nil {
			return err
		} else if server != nil {
			listed = append(listed, server)
		}
	}
	for _, server := range listed {
		if !slices.Contains(ids, server.ID()) {
			o.Call.Memo[key] = append(Object(o.Call.Memo).List(key), server.ID())
		}
	}
	return o.deleteAll(ctx, Server, listed)
}

// deleteAll starts on every resource before it waits for any.
func (o Owner) deleteAll(ctx context.Context, kind *Kind, resources []Object) error {
	var waiting error
	for _, resource := range resources {
		err := o.deleter().delete(ctx, kind, resource)
		if _, waits := errors.AsType[*plugins.WaitError](err); waits {
			waiting = err
		} else if err != nil {
			return err
		}
	}
	return waiting
}

// unprotect lifts the protection that the instance itself has given its image.
func (o Owner) unprotect(ctx context.Context, c claim, id string) error {
	if c.Kind != Image || !c.applied.Flag("protected") {
		return nil
	}
	_, err := o.send(ctx, Image.update(id, nil, Object{"protected": false}))
	return IgnoreGone(err)
}

// deleteByID reads nothing before its first request, whose answer tells as much.
// Later ones must know whether the resource is going already, or has failed.
func (o Owner) deleteByID(ctx context.Context, c claim) (err error) {
	askedKey, goingKey, resource := "asked/"+c.id, "going/"+c.id, Object{"id": c.id}
	memo := Object(o.Call.Memo)
	seenGoing, _ := time.Parse(time.RFC3339Nano, memo.Text(goingKey))
	if time.Since(seenGoing).Abs() < glanceTime && o.serverExists(ctx, c.id) {
		return plugins.Wait(buildLimit, "%s", memo.Text(askedKey))
	}
	if c.Kind.idIsChosen || memo[askedKey] != nil || o.Call.Interrupted {
		if resource, err = o.remainsOf(ctx, c); resource == nil {
			return err
		}
	}
	failuresKey, failure := "failures/"+c.id, c.Kind.failure(resource)
	if failure != nil && !c.Kind.isGoing(resource) && memo.Number(failuresKey) >= maxDeletes {
		delete(memo, failuresKey)
		return plugins.Fatalf("the cloud has tried %d times to delete it, and its operator must see why: %w",
			maxDeletes, failure)
	}
	if err := o.unprotect(ctx, c, c.id); err != nil {
		return err
	}
	memo[askedKey] = ""
	err = o.deleter().delete(ctx, c.Kind, resource)
	going, accepted := errors.AsType[deleting](err)
	if accepted && failure != nil && !c.Kind.isGoing(resource) {
		memo[failuresKey] = memo.Number(failuresKey) + 1
	}
	if accepted && c.Kind == Server {
		memo[askedKey], memo[goingKey] = going.For, time.Now().UTC().Format(time.RFC3339Nano)
	}
	return err
}

// deleting is the wait for a resource whose delete the cloud has accepted.
type deleting struct{ *plugins.WaitError }

func (d deleting) Unwrap() error { return d.WaitError }

func (k *Kind) isGoing(resource Object) bool {
	return slices.Contains(k.deleting, resource.Text(k.statusField)) || strings.HasSuffix(taskOf(resource), "deleting")
}

// deleter sends deletes, and finds out what stands in their way.
type deleter struct {
	*Client
	// ours tells whether another resource is one that we may delete too.
	ours func(*Kind, Object) bool
}

// deleter takes for ours what the instance's own deployment has made.
func (o Owner) deleter() deleter {
	return deleter{o.Client, func(kind *Kind, resource Object) bool {
		mark, _, _ := strings.Cut(kind.Mark(resource), "/")
		deployment, knowsOthers := o.Call.Engine.(plugins.Ownership)
		return mark != "" && (mark == o.Instance.Mark || knowsOthers && deployment.InDeployment(mark))
	}}
}

// delete returns nil once the resource is gone, and a wait until then.
func (d deleter) delete(ctx context.Context, kind *Kind, resource Object) error {
	if !kind.isGoing(resource) {
		r := kind.deletion(resource)
		if kind == LoadBalancer && kind.failure(resource) != nil { // its parts can go in no other way
			if err := d.foreignParts(ctx, resource); err != nil {
				return err
			}
			r.path += "?cascade=true"
		}
		_, err := d.send(ctx, r)
		if refused := refusalOf(err); isConflict(err) || refused.status != 0 && refused.status == kind.busyStatus {
			return d.obstacle(ctx, kind, resource, refused)
		}
		if err != nil || kind.statusField == "" {
			return IgnoreGone(err)
		}
	}
	return deleting{&plugins.WaitError{For: kind.describe(resource) + " to be deleted", Limit: buildLimit}}
}

func (k *Kind) deletion(resource Object) request {
	r := k.request("deleting", http.MethodDelete, resource.ID())
	if k == Server && resource["status"] == softDeleted {
		r.doing = "freeing the ports and volumes of the deleted server " + resource.ID()
		r.method, r.path, r.body = http.MethodPost, r.path+"/action", Object{"forceDelete": nil}
	}
	return r
}

// serverExists asks for the metadata, as Nova answers a read of the server
// itself only after requests of its own to Neutron.
func (c *Client) serverExists(ctx context.Context, id string) bool {
	_, err := c.Do(ctx, Server, id, http.MethodGet, "metadata", nil)
	return err == nil
}
