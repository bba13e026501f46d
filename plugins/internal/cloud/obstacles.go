package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

// stallLimit is after how long in a passing status a resource is taken to be stuck in it.
const stallLimit = time.Hour

// stranded is the wait for a part of a failed load balancer of ours. Octavia
// deletes such a part only along with the balancer.
type stranded struct{ error }

func (s stranded) Unwrap() error { return s.error }

// obstacle turns the refusal of a delete into a wait for what passes by itself,
// or into a failure that names the cause and the way on.
func (d deleter) obstacle(ctx context.Context, kind *Kind, resource Object, refused refusal) (err error) {
	switch {
	case kind == Volume:
		err = d.volumeObstacle(ctx, resource.ID())
	case kind.service == octavia:
		err = d.balancerObstacle(ctx, kind, resource, refused)
	}
	if IgnoreGone(err) != nil {
		return err
	}
	return plugins.Wait(releaseLimit, "%s to be free to delete: %s", kind.describe(resource), refused.message)
}

// blocked is for what only people can mend. It fails after the settling time, as the cloud's records may lag.
func (d deleter) blocked(kind *Kind, resource Object, format string, args ...any) error {
	return plugins.Wait(max(d.credentials.settleTime, time.Millisecond), "%s to be free to delete: %s",
		kind.describe(resource), fmt.Sprintf(format, args...))
}

func isStalled(resource Object) bool {
	since := timeOf(cmp.Or(resource.Text("updated_at"), resource.Text("created_at")))
	return !since.IsZero() && time.Since(since) > stallLimit
}

// volumeTransitions are the statuses that last seconds. Those in which data is copied may last hours.
var (
	volumeTransitions = []string{"reserved", "attaching", "detaching", "extending"}
	volumeCopying     = []string{"creating", "downloading", "uploading", "backing-up", "restoring-backup", "retyping"}
)

func (d deleter) volumeObstacle(ctx context.Context, id string) error {
	volume, err := d.Get(ctx, Volume, id)
	if err != nil {
		return err
	}
	const reset = "an administrator must run `openstack volume set --state error --detached %s`"
	switch status := volume.Text("status"); {
	case status == "error_deleting", status == "error_backing-up":
		return plugins.Fatalf("%s is in status %s: "+reset, Volume.describe(volume), status, id)
	case status == "awaiting-transfer":
		return plugins.Fatalf("%s is offered to another project: withdraw that with "+
			"`openstack volume transfer request delete`", Volume.describe(volume))
	case cmp.Or(volume.Text("group_id"), volume.Text("consistencygroup_id")) != "":
		return plugins.Fatalf("%s is in a volume group: take it out of that", Volume.describe(volume))
	case status == "maintenance":
		return d.blocked(Volume, volume, "it is in maintenance: wait for its migration, or else "+reset, id)
	case slices.Contains(volumeCopying, status):
		return plugins.Wait(buildLimit, "%s to be free to delete: it is %s. If it stays so, "+reset,
			Volume.describe(volume), status, id)
	case slices.Contains(volumeTransitions, status):
		if isStalled(volume) && status != "reserved" { // which it is for as long as its server is shelved
			return d.blocked(Volume, volume, "it is stuck in status %s: "+reset, status, id)
		}
		return plugins.Wait(releaseLimit, "%s to be free to delete: it is %s. If no server has it and it stays so, "+reset,
			Volume.describe(volume), status, id)
	}
	for _, attachment := range volume.Objects("attachments") {
		if err := d.holderObstacle(ctx, volume, attachment.Text("server_id")); err != nil {
			return err
		}
	}
	snapshots, err := d.List(ctx, Snapshot, url.Values{"volume_id": {id}})
	for _, snapshot := range snapshots {
		if snapshot["status"] != "deleting" {
			return d.blocked(Volume, volume, "it has a snapshot, which is not ours to delete: "+
				"run `openstack volume snapshot delete %s`", snapshot.ID())
		}
	}
	return err
}

// holderObstacle returns nil for a server that may be about to go.
func (d deleter) holderObstacle(ctx context.Context, volume Object, id string) error {
	server, err := d.Servers().read(ctx, id)
	switch {
	case IsGone(err) || id == "":
		return d.blocked(Volume, volume, "it is attached to %s, which is no server of this project: "+
			"remove that with `openstack volume attachment delete`", cmp.Or(id, "a host"))
	case err != nil:
		return err
	case server.Flag("locked"):
		return d.blocked(Volume, volume, "its server is locked: run `openstack server unlock %s`", id)
	case !d.ours(Server, server) && taskOf(server) == "":
		return d.blocked(Volume, volume, "%s has it, and is %s: run `openstack server remove volume %s %s`",
			Server.describe(server), server.Text("status"), id, volume.ID())
	}
	return nil
}

// busyBalancer finds the id in Octavia's refusal to change a part of a load balancer.
var busyBalancer = regexp.MustCompile(`(\S+) is immutable`)

func (d deleter) balancerObstacle(ctx context.Context, kind *Kind, resource Object, refused refusal) error {
	id := resource.ID()
	if named := busyBalancer.FindStringSubmatch(refused.message); named != nil {
		id = named[1]
	} else if kind != LoadBalancer {
		return nil
	}
	balancer, err := d.Get(ctx, LoadBalancer, id)
	if err != nil {
		return err
	}
	const failOver = "its load balancer is in ERROR: an administrator must run `openstack loadbalancer failover %s`"
	switch status := balancer.Text(LoadBalancer.statusField); {
	case status == "ERROR" && kind == LoadBalancer: // the next request takes its parts along, if they are ours
		return nil
	case status == "ERROR" && d.ours(LoadBalancer, balancer):
		if err := d.foreignParts(ctx, balancer); err != nil {
			return err // the load balancer will not be deleted, so there is nothing to wait for
		}
		return stranded{plugins.Wait(releaseLimit, "%s to be free to delete: "+failOver+", unless that is deleted too",
			kind.describe(resource), id)}
	case status == "ERROR":
		return plugins.Fatalf("%s cannot be deleted, as "+failOver, kind.describe(resource), id)
	case strings.HasPrefix(status, "PENDING") && isStalled(balancer):
		return d.blocked(kind, resource, "load balancer %s is stuck in %s, which only the cloud's operator can end",
			id, status)
	case kind == LoadBalancer && refused.status == http.StatusBadRequest:
		return d.foreignParts(ctx, balancer)
	}
	return nil
}

// foreignParts returns nil unless a load balancer has a listener or a pool that must outlive it.
func (d deleter) foreignParts(ctx context.Context, balancer Object) error {
	for _, kind := range []*Kind{Listener, BalancerPool} {
		parts, err := d.List(ctx, kind, url.Values{"loadbalancer_id": {balancer.ID()}})
		if err != nil {
			return err
		}
		i := slices.IndexFunc(parts, func(part Object) bool { return !d.ours(kind, part) })
		if i < 0 {
			continue
		}
		wayOn := fmt.Sprintf("run `openstack loadbalancer %s delete %s`", kind.Name, parts[i].ID())
		if LoadBalancer.failure(balancer) != nil { // Octavia lets nobody change its parts meanwhile
			wayOn = fmt.Sprintf("have an administrator run `openstack loadbalancer failover %s`, then %s",
				balancer.ID(), wayOn)
		}
		return d.blocked(LoadBalancer, balancer, "it has a %s that is not ours to delete: %s", kind.Name, wayOn)
	}
	return nil
}

// lockedServer finds the id in Nova's refusal to touch a locked server.
var lockedServer = regexp.MustCompile(`Instance (\S+) is locked`)

// wayOn says how to lift a protection that someone has set on purpose, or is "".
func (r refusal) wayOn() string {
	if locked := lockedServer.FindStringSubmatch(r.message); locked != nil {
		return "run `openstack server unlock " + locked[1] + "`, as an administrator if one has locked it"
	} else if r.status == http.StatusForbidden && strings.Contains(r.message, "is protected") {
		return "lift that with `openstack image set --unprotected`"
	}
	return ""
}
