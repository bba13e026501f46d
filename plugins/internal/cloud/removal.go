package cloud

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

// glanceTime is for how long a server that is being deleted is only asked
// whether it exists. A full read also shows a deletion that has failed, or is soft.
const glanceTime = 10 * time.Second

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
		resource, err := o.owned(ctx, c) // it was renamed, or the listing lags
		if err != nil {
			return err
		}
		if resource != nil {
			doomed = append(doomed, resource)
		}
	}
	return o.deleteAll(ctx, c.Kind, doomed)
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
		if resource, err = o.owned(ctx, c); resource == nil {
			return err
		}
	}
	memo[askedKey] = ""
	err = o.delete(ctx, c.Kind, resource)
	if wait, waits := errors.AsType[*plugins.WaitError](err); waits && wait.Limit == buildLimit && c.Kind == Server {
		memo[askedKey], memo[goingKey] = wait.For, time.Now().UTC().Format(time.RFC3339Nano)
	}
	return err
}

// serverExists asks for the metadata, as Nova answers a read of the server
// itself only after requests of its own to Neutron.
func (c *Client) serverExists(ctx context.Context, id string) bool {
	_, err := c.Do(ctx, Server, id, http.MethodGet, "metadata", nil)
	return err == nil
}
