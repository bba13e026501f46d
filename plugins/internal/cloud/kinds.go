package cloud

import (
	"context"
	"net/url"
	"regexp"
	"strings"
)

// Kind describes one kind of resource. All code that handles resources is
// driven by it, so a new kind needs only an entry below.
type Kind struct {
	// Name is for messages. It is also stored, and so never changes.
	Name    string
	service *service
	path    string
	// parent is the id of the resource beneath which this kind lies. See Under.
	parent string
	// one and many are the keys that wrap a resource and a listing. Glance wraps no resource.
	one, many string
	// detailed kinds list all fields only under path/detail.
	detailed bool
	// idField is where the API has the id, if not in "id".
	idField string
	// nameField is what users call a resource by, if not "name".
	nameField string
	// byName narrows a listing down to a name, if name=... does not.
	byName func(name string) url.Values
	// listing is added to each query.
	listing url.Values
	// scopes are fields that keep a resource out of a listing which does not ask for their values.
	scopes []string
	// idIsChosen says that an id may pass to another's resource once ours is gone.
	idIsChosen bool
	mark       marker
	// microversion gives the first version of the API that takes a body.
	microversion func(body Object) string
	// markVersion is the first version of Nova's API that shows the mark.
	markVersion string
	// beside lists the fields of a body that are sent next to it.
	beside []string
	// protocol stands in for the requests of a kind that is no collection of JSON objects.
	protocol protocol
	// beforeDelete clears the way for a delete, or fails if the resource must stay.
	beforeDelete func(ctx context.Context, d deleter, id string) error

	// A kind with statuses is created and deleted in the background.
	statusField     string
	ready, failed   []string
	deleting, ended []string
	// busyStatus is the HTTP status, besides 409, for "cannot be deleted now".
	busyStatus int

	// fields are those that can change once the resource exists.
	fields map[string]field
	// data names what is lost with a resource.
	data string
}

// protocol reads and makes resources, and gives them in the form that JSON would have.
type protocol interface {
	read(ctx context.Context, c *Client, id string) (Object, error)
	list(ctx context.Context, c *Client, query url.Values) ([]Object, error)
	create(ctx context.Context, c *Client, body Object) (Object, error)
}

var kinds = map[string]*Kind{}

func define(kind Kind) *Kind {
	kinds[kind.Name] = &kind
	return &kind
}

func neutronKind(name, one string) Kind {
	many := one + "s"
	return Kind{
		Name: name, service: neutron, one: one, many: many, path: strings.ReplaceAll(many, "_", "-"),
		mark: inText{field: "description", filtered: true},
	}
}

// The kinds of resource.
var (
	Network           = define(neutronKind("network", "network"))
	Subnet            = define(neutronKind("subnet", "subnet"))
	Router            = define(neutronKind("router", "router"))
	Port              = define(neutronKind("port", "port"))
	SecurityGroup     = define(neutronKind("security group", "security_group"))
	SecurityGroupRule = define(neutronKind("security group rule", "security_group_rule"))
	FloatingIP        = define(Kind{
		Name: "floating IP", service: neutron, path: "floatingips", one: "floatingip", many: "floatingips",
		nameField: "floating_ip_address", mark: inText{field: "description", filtered: true}, data: "the public address",
	})
	SubnetPool = define(neutronKind("subnet pool", "subnetpool"))
	Server     = define(Kind{
		Name: "server", service: nova, path: "servers", one: "server", many: "servers", detailed: true,
		byName: serverPattern, mark: inMap{field: "metadata"},
		microversion: serverVersion, beside: []string{"os:scheduler_hints"},
		statusField: "status", ready: []string{"ACTIVE"}, failed: []string{"ERROR"},
		ended: []string{"DELETED"}, data: "the server's disk",
	})
	KeyPair = define(Kind{
		Name: "key pair", service: nova, path: "os-keypairs", one: "keypair", many: "keypairs",
		idField: "name", byName: unfiltered, idIsChosen: true, mark: inText{field: "public_key", limit: noLimit},
		microversion: versionFor(map[string]string{"type": "2.2"}),
	})
	ServerGroup = define(Kind{
		Name: "server group", service: nova, path: "os-server-groups", one: "server_group", many: "server_groups",
		byName: unfiltered, mark: inText{field: "name"}, microversion: serverGroupVersion,
	})
	Flavor = define(Kind{
		Name: "flavor", service: nova, path: "flavors", one: "flavor", many: "flavors", detailed: true,
		byName: unfiltered, listing: url.Values{"is_public": {"None"}}, idIsChosen: true,
		mark: inText{field: "description"}, markVersion: "2.55",
	})
	Volume = define(Kind{
		Name: "volume", service: cinder, path: "volumes", one: "volume", many: "volumes", detailed: true,
		mark: inMap{field: "metadata"}, beside: []string{"OS-SCH-HNT:scheduler_hints"},
		microversion: versionFor(map[string]string{"group_id": "3.13", "backup_id": "3.47"}),
		statusField:  "status", ready: []string{"available", "in-use"},
		failed:   []string{"error", "error_deleting", "error_restoring", "error_extending"},
		deleting: []string{"deleting"}, busyStatus: 400, data: "the volume's data",
	})
	Image = define(Kind{
		Name: "image", service: glance, path: "images", many: "images", byName: imageName, mark: inMap{},
		scopes:      []string{"os_hidden"},
		statusField: "status", ready: []string{"active"}, failed: []string{"killed"},
		ended: []string{"deleted", "pending_delete"}, data: "the image's data",
	})
	VolumeType = define(Kind{
		Name: "volume type", service: cinder, path: "types", one: "volume_type", many: "volume_types",
		byName: unfiltered, listing: url.Values{"is_public": {"None"}}, mark: inText{field: "description"}, busyStatus: 400,
	})
	Aggregate = define(Kind{
		Name: "host aggregate", service: nova, path: "os-aggregates", one: "aggregate", many: "aggregates",
		byName: unfiltered, mark: inText{field: "name"},
	})
)

// These kinds carry no mark, and so no Owner creates them.
var (
	QoSPolicy    = &Kind{Name: "QoS policy", service: neutron, path: "qos/policies", one: "policy", many: "policies"}
	Segment      = &Kind{Name: "segment", service: neutron, path: "segments", one: "segment", many: "segments"}
	AddressScope = &Kind{
		Name: "address scope", service: neutron, path: "address-scopes", one: "address_scope", many: "address_scopes",
	}
	Snapshot = &Kind{Name: "volume snapshot", service: cinder, path: "snapshots", one: "snapshot", many: "snapshots"}
	// An RBACPolicy is made as a link: see Sharing.
	RBACPolicy = &Kind{
		Name:    "RBAC policy",
		service: neutron,
		path:    "rbac-policies",
		one:     "rbac_policy",
		many:    "rbac_policies",
		byName:  unfiltered,
	}
	// Quotas are by the name of their service. Their id is their project's.
	Quotas = map[string]*Kind{
		"nova":    {Name: "compute quota", service: nova, path: "os-quota-sets", one: "quota_set"},
		"cinder":  {Name: "volume quota", service: cinder, path: "os-quota-sets", one: "quota_set"},
		"neutron": {Name: "network quota", service: neutron, path: "quotas", one: "quota"},
	}
)

func unfiltered(string) url.Values { return nil }

var patternSpecials = regexp.MustCompile(`[^A-Za-z0-9_ -]+`)

// serverPattern matches a name and maybe more. Nova reads the filter as a
// regular expression in its database's dialect, so no escape is safe.
func serverPattern(name string) url.Values {
	return url.Values{"name": {"^" + patternSpecials.ReplaceAllString(name, ".*") + "$"}}
}

// imageName names the operator where Glance would take what precedes a colon for one.
func imageName(name string) url.Values {
	if strings.Contains(name, ":") {
		name = "eq:" + name
	}
	return url.Values{"name": {name}}
}
