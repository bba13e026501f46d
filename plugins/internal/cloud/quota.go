package cloud

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

// quota is one limit of a project.
type quota struct {
	service *service
	// unit is for messages. Limit and used are the keys of Nova's and Cinder's
	// reports; Neutron's has limit alone.
	unit, limit, used string
}

var (
	serverQuota = quota{nova, "servers", "maxTotalInstances", "totalInstancesUsed"}
	coreQuota   = quota{nova, "cores", "maxTotalCores", "totalCoresUsed"}
	ramQuota    = quota{nova, "MB of RAM", "maxTotalRAMSize", "totalRAMUsed"}
	volumeQuota = quota{cinder, "volumes", "maxTotalVolumes", "totalVolumesUsed"}
	spaceQuota  = quota{cinder, "GB of volumes", "maxTotalVolumeGigabytes", "totalGigabytesUsed"}
)

// Usage is how much of each quota something takes.
type Usage map[quota]int64

// UsageOf returns at most what a new resource takes. For a server, size is its
// flavor, and for a volume its request. It may be nil.
func UsageOf(kind *Kind, size Object) Usage {
	switch kind {
	case Server:
		return Usage{serverQuota: 1, coreQuota: size.Number("vcpus"), ramQuota: size.Number("ram")}
	case Volume:
		return Usage{volumeQuota: 1, spaceQuota: size.Number("size")}
	case Network, Subnet, Router, FloatingIP, SecurityGroup: // ports and rules also come and go unasked
		return Usage{{service: neutron, unit: kind.Name + "s", limit: kind.one}: 1}
	}
	return nil
}

// Usage returns what deleting the instance's resource would free.
func (o Owner) Usage(ctx context.Context, kind *Kind) (Usage, error) {
	id := o.claims.get(Slot{Kind: kind}).ID
	if id == "" || UsageOf(kind, nil) == nil {
		return nil, nil
	}
	r := kind.request("reading", http.MethodGet, id)
	if kind == Server {
		r.versions = upTo("2.47") // it describes the flavor
	}
	reply, err := o.send(ctx, r)
	if err != nil {
		return nil, IgnoreGone(err)
	}
	resource := kind.unwrap(reply)
	if kind != Server {
		return UsageOf(kind, resource), nil
	}
	usage := UsageOf(Server, resource.Object("flavor"))
	for _, disk := range resource.Objects("os-extended-volumes:volumes_attached") {
		if disk.Flag("delete_on_termination") {
			volume, err := o.Get(ctx, Volume, disk.ID())
			if err != nil {
				return nil, err
			}
			usage[volumeQuota], usage[spaceQuota] = usage[volumeQuota]+1, usage[spaceQuota]+volume.Number("size")
		}
	}
	return usage, nil
}

// Budget adds up what is to be taken of each project's quotas, and what is to be freed.
type Budget map[account]*balance

type account struct {
	quota
	endpoint, project string
}

type balance struct {
	client       *Client
	taken, freed int64
}

// Add notes that a resource in c's project goes from one usage to another.
func (b Budget) Add(ctx context.Context, c *Client, before, after Usage) error {
	for q := range with(before, after) {
		_, endpoint, err := c.reach(ctx, q.service)
		if err != nil {
			return err
		}
		project, err := c.ProjectID(ctx)
		if err != nil {
			return err
		}
		key, growth := account{q, endpoint, project}, after[q]-before[q]
		if b[key] == nil {
			b[key] = &balance{client: c}
		}
		b[key].taken += max(growth, 0)
		b[key].freed += max(-growth, 0)
	}
	return nil
}

// Check fails for each quota that would be passed. One that cannot be read is passed over.
func (b Budget) Check(ctx context.Context) error {
	var problems []error
	byUnit := func(x, y account) int { return strings.Compare(x.unit, y.unit) }
	for _, a := range slices.SortedFunc(maps.Keys(b), byUnit) {
		planned := b[a]
		if planned.taken == 0 {
			continue
		}
		limit, used, known := planned.client.readQuota(ctx, a)
		if needed := used - planned.freed + planned.taken; known && limit >= 0 && needed > limit {
			problems = append(problems,
				plugins.Fatalf("the project would need %d %s, and its quota is %d", needed, a.unit, limit))
		}
	}
	return errors.Join(problems...)
}

func (c *Client) readQuota(ctx context.Context, a account) (limit, used int64, known bool) {
	r := request{doing: "reading the quotas", service: a.service, method: http.MethodGet, path: "limits"}
	if a.service == neutron {
		r.path = "quotas/" + a.project + "/details"
		reply, _ := c.send(ctx, r)
		report := reply.Object("quota").Object(a.limit)
		return report.Number("limit"), report.Number("used"), report["limit"] != nil
	}
	reply, _ := c.send(ctx, r)
	report := reply.Object("limits").Object("absolute")
	return report.Number(a.limit), report.Number(a.used), report[a.limit] != nil
}
