package cloud

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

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
		if kind.beforeDelete != nil {
			if err := kind.beforeDelete(ctx, d, resource.ID()); err != nil {
				return IgnoreGone(err)
			}
		}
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

// deleteAll starts on every resource before it waits for any.
func (d deleter) deleteAll(ctx context.Context, kind *Kind, resources []Object) error {
	var waiting error
	for _, resource := range resources {
		err := d.delete(ctx, kind, resource)
		if _, waits := errors.AsType[*plugins.WaitError](err); waits {
			waiting = err
		} else if err != nil {
			return err
		}
	}
	return waiting
}

// deleting is the wait for a resource whose delete the cloud has accepted.
type deleting struct{ *plugins.WaitError }

func (d deleting) Unwrap() error { return d.WaitError }

func (k *Kind) isGoing(resource Object) bool {
	if k.service == designate {
		return resource["status"] == "PENDING" && resource["action"] == "DELETE"
	}
	return slices.Contains(k.deleting, resource.Text(k.statusField)) || strings.HasSuffix(taskOf(resource), "deleting")
}

func (k *Kind) deletion(resource Object) request {
	r := k.request("deleting", http.MethodDelete, resource.ID())
	if k == Server && resource["status"] == softDeleted {
		r.doing = "freeing the ports and volumes of the deleted server " + resource.ID()
		r.method, r.path, r.body = http.MethodPost, r.path+"/action", Object{"forceDelete": nil}
	}
	return r
}
