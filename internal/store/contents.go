package store

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// In these lists each deployment weighs as much as it holds. So nodes and instances
// are counted and paged with no index of their own, which a transition would have to write.
var (
	nodeSizes     = term{"size", "nodes"}
	instanceSizes = term{"size", "instances"}
)

// ContentQuery selects a page of the nodes or the instances of a scope's deployments.
type ContentQuery struct {
	Scope        Scope
	Offset, Size int
	// Nodes and IDs, unless empty, keep those instances alone. They and ByNode are for FindInstances.
	Nodes, IDs []string
	ByNode     bool
	// States is for ShareInstancesInStates.
	States []string
}

// Share is the part of a page that one deployment holds.
type Share struct {
	Deployment   string
	Offset, Size int
}

// ShareNodes divides a page among the deployments, in order of id, and tells how many all pages hold.
func (in InstanceView) ShareNodes(q ContentQuery) ([]Share, int, error) {
	return in.share(nodeSizes, q)
}

// Share is as ShareNodes.
func (in InstanceView) Share(q ContentQuery) ([]Share, int, error) { return in.share(instanceSizes, q) }

func (in InstanceView) share(sizes term, q ContentQuery) (shares []Share, total int, err error) {
	private, err := in.v.Deployments().Private(q.Scope)
	if err != nil {
		return nil, 0, err
	}
	if total, err = in.weigh(sizes, q.Scope.Tenant, private); err != nil || q.Size == 0 || q.Offset >= total {
		return nil, total, err
	}
	err = in.scanWeights(sizes, q.Scope.Tenant, func(id string, weight int) bool {
		if !has(private, id) {
			shares = q.take(shares, id, weight)
		}
		return q.Size > 0
	})
	return shares, total, err
}

// take adds a deployment's share in the page, if it has any, and leaves in q what is yet to be found.
func (q *ContentQuery) take(shares []Share, deployment string, weight int) []Share {
	share := Share{deployment, q.Offset, min(weight-q.Offset, q.Size)}
	q.Offset = max(q.Offset-weight, 0)
	if share.Size <= 0 {
		return shares
	}
	q.Size -= share.Size
	return append(shares, share)
}

// scanWeights visits the deployments in a list of sizes, in order of id, until visit returns false.
func (in InstanceView) scanWeights(sizes term, tenant string, visit func(id string, weight int) bool) error {
	prefix := in.v.index().listName(deployments.name, tenant, sizes) + "/"
	return in.v.reader.Scan(indexTable, prefix, "", func(key string, data []byte) (bool, error) {
		weight, err := strconv.Atoi(string(data))
		return err == nil && visit(member(key[len(prefix):]).id(), weight), err
	})
}

// weigh sums the sizes of a tenant's deployments, but for some.
func (in InstanceView) weigh(sizes term, tenant string, except []string) (int, error) {
	list := in.v.index().listName(deployments.name, tenant, sizes)
	total, err := in.v.index().number(in.v.index().lengthsOf(deployments.name, tenant, sizes.field) + list)
	for i := 0; i < len(except) && err == nil; i++ {
		var weight int
		weight, err = in.v.index().number(list + "/" + string(stamp(0)) + join(except[i], tenant))
		total -= weight
	}
	return total, err
}

// homes finds instances by id or by node. Its keys are tenant, node, the rest of
// the id, and deployment: an instance's id is its node's, "_", and a suffix with no "_".
var homes = table[struct{}]{"homes", "node instance"}

func homesOf(tenant string, id plan.InstanceID) string {
	cut := max(strings.LastIndexByte(string(id), '_'), 0)
	return under(tenant, string(id[:cut]), string(id[cut:]))
}

// Home tells where an instance is.
type Home struct {
	Deployment string
	Instance   plan.InstanceID
}

// Find returns a page in order of node, and how many all pages hold.
func (in InstanceView) Find(q ContentQuery) (page []Home, total int, err error) {
	private, err := in.v.Deployments().Private(q.Scope)
	prefixes, all := q.prefixes(), len(q.Nodes)+len(q.IDs) == 0
	for i := 0; i < len(prefixes) && err == nil; i++ {
		err = in.v.reader.Scan(homes.name, prefixes[i], "", func(key string, _ []byte) (bool, error) {
			if has(private, lastPart(key)) {
				return true, nil
			}
			total++
			if total > q.Offset && len(page) < q.Size {
				parts := strings.Split(key, separator)
				page = append(page, Home{parts[3], plan.InstanceID(parts[1] + parts[2])})
			}
			return !all || len(page) < q.Size, nil
		})
	}
	if all && err == nil {
		total, err = in.weigh(instanceSizes, q.Scope.Tenant, private)
	}
	return page, total, err
}

// prefixes are those of the keys of homes that q keeps, in order.
func (q ContentQuery) prefixes() (prefixes []string) {
	if len(q.Nodes)+len(q.IDs) == 0 {
		return []string{under(q.Scope.Tenant)}
	}
	for _, node := range q.Nodes {
		if !strings.Contains(node, separator) {
			prefixes = append(prefixes, under(q.Scope.Tenant, node))
		}
	}
	if len(q.IDs) > 0 {
		ofNodes := prefixes
		prefixes = nil
		for _, id := range q.IDs {
			prefix := homesOf(q.Scope.Tenant, plan.InstanceID(id))
			if len(q.Nodes) == 0 ||
				slices.ContainsFunc(ofNodes, func(node string) bool { return strings.HasPrefix(prefix, node) }) {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}
