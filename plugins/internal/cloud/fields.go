package cloud

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// field is a part of a resource that can change in place. No other can drift,
// as the cloud lets nobody change it.
type field struct {
	// A field that resets goes back to blank once it is no longer asked for.
	resets bool
	blank  any
	// fallback gives the blank, where only the cloud knows it.
	fallback func(context.Context, subject) (any, error)
	// A field that returns, once it is no longer asked for, gets back the value
	// that it had before an update first stated it.
	returns bool
	// blind fields are never shown, and so are taken to hold what was last asked for.
	blind bool
	// late fields are written after the others.
	late bool
	// ordered lists differ when their order does.
	ordered bool
	// open lists and mappings may hold more than we ask for, and shared ones are
	// open for an Owner that Shares.
	open, shared bool
	// apart fields are in no create request: Apply sets them.
	apart bool
	// with names a field that must be sent along.
	with string
	// destroys says that writing the field wipes the resource's data.
	destroys bool
	// interrupts says that writing the field restarts the resource.
	interrupts bool
	// tidy brings what a request says into the form that read gives.
	tidy func(wanted any) any
	// read and write stand in for the resource's key of the field's name.
	read  func(context.Context, subject) (any, error)
	write func(ctx context.Context, s subject, wanted, actual any) error
	show  func(item any) string
}

// subject is a resource beside what is wanted of it.
type subject struct {
	Owner
	claim
	history
	resource, wanted Object
	// body is the request from which wanted was taken.
	body Object
	// only, if set, is the one field to look at.
	only string
}

func (u Updater) subject(c claim, resource, wanted Object) subject {
	return subject{Owner: u.Owner, claim: c, history: u.historyOf(c), resource: resource, wanted: wanted}
}

func (s subject) do(ctx context.Context, method, path string, body any) (Object, error) {
	return s.Do(ctx, s.Kind, s.resource.ID(), method, path, body)
}

func resetTo(blank any) field { return field{resets: true, blank: blank} }

// The tables refer to the kinds, and so cannot be part of their definitions.
func init() {
	text, list, none := resetTo(""), resetTo([]any{}), resetTo(nil)
	shared, chosen := field{resets: true, blank: []any{}, shared: true}, field{returns: true}
	named := map[string]field{"name": text, "description": text}
	tagged := with(named, map[string]field{
		"tags":     {apart: true, open: true, write: writeTags(microversions{})},
		specsField: {apart: true, read: readSpecs, write: writeSpecs},
	})
	switched := with(tagged, map[string]field{"admin_state_up": resetTo(true)})

	Network.fields = with(switched, map[string]field{
		"shared": resetTo(false), "router:external": resetTo(false), "port_security_enabled": resetTo(true),
		"qos_policy_id": none, "dns_domain": text, "mtu": chosen,
	})
	Subnet.fields = with(tagged, map[string]field{
		"gateway_ip": chosen, "allocation_pools": chosen, "enable_dhcp": resetTo(true), "host_routes": list,
		"dns_nameservers": {resets: true, blank: []any{}, ordered: true},
	})
	SubnetPool.fields = with(tagged, map[string]field{
		"default_quota": chosen, "default_prefixlen": chosen, "min_prefixlen": chosen, "max_prefixlen": chosen,
		"address_scope_id": none, "is_default": resetTo(false), "prefixes": {read: readPrefixes, write: writePrefixes},
	})
	Router.fields = with(switched, map[string]field{"external_gateway_info": resetTo(map[string]any{})})
	Port.fields = with(switched, map[string]field{
		"fixed_ips": {returns: true, read: readFixedIPs}, "allowed_address_pairs": shared,
		"security_groups":       {resets: true, shared: true, fallback: defaultGroups},
		"port_security_enabled": chosen, "qos_policy_id": none, "dns_name": text,
		"device_id": text, "device_owner": text,
		"binding:vnic_type": resetTo("normal"),
	})
	FloatingIP.fields = map[string]field{
		"description": text, "port_id": {resets: true, with: "fixed_ip_address"}, "fixed_ip_address": {with: "port_id"},
		specsField: tagged[specsField],
	}
	SecurityGroup.fields = with(tagged, map[string]field{
		"rules": {apart: true, read: readRules, write: writeRules, show: showRule}, "stateful": resetTo(true),
	})

	metadata := field{resets: true, blank: map[string]any{}, open: true, read: readMetadata, write: writeMetadata}
	Server.fields = map[string]field{
		"name": {}, "metadata": metadata,
		"description": {resets: true, blank: "", read: readServerDescription},
		"tags":        {resets: true, blank: []any{}, open: true, read: readServerTags, write: writeTags(serverTags)},
		"flavorRef":   {read: readID("flavor"), write: resize, interrupts: true},
		"imageRef":    {read: readImage, write: rebuild, destroys: true},
		"user_data":   {blind: true, tidy: digest, write: rebuild, destroys: true},
		"adminPass":   {blind: true, tidy: digest, write: changePassword, late: true},
		"networks":    {open: true, tidy: tidyNICs, read: readNICs, write: writeNICs},
		"security_groups": {
			resets: true, blank: []any{}, shared: true, tidy: tidyGroups, read: readGroups, write: writeGroups,
		},
	}
	Volume.fields = with(named, map[string]field{
		"metadata": metadata, "size": {read: readSize, write: extend},
		"volume_type": {returns: true, read: readVolumeType, write: retype},
	})
	Flavor.fields = map[string]field{
		"extra_specs": {apart: true, read: readExtraSpecs, write: writeExtraSpecs, open: true},
		"projects":    flavorAccess.field(),
	}
	VolumeType.fields = with(named, map[string]field{
		"extra_specs": {resets: true, blank: map[string]any{}, open: true, write: writeTypeSpecs},
		typeIsPublic:  {resets: true, blank: true, write: writeTypeIsPublic},
		"projects":    typeAccess.field(),
	})
	Image.fields = map[string]field{
		"name": {}, "visibility": {}, "protected": resetTo(false), "min_disk": {}, "min_ram": {}, "tags": {open: true},
	}

	balancing := map[string]field{"admin_state_up": resetTo(true), "tags": {open: true}}
	described := with(balancing, named)
	LoadBalancer.fields = described
	Listener.fields = with(described, map[string]field{
		"default_pool_id":           none,
		"connection_limit":          {},
		"allowed_cidrs":             list,
		"default_tls_container_ref": none,
		"sni_container_refs":        list,
	})
	BalancerPool.fields = with(described, map[string]field{
		"lb_algorithm": {}, "session_persistence": none, "tls_enabled": resetTo(false),
	})
	Member.fields = with(balancing, map[string]field{"weight": {}, "monitor_address": none, "monitor_port": none})
	HealthMonitor.fields = with(balancing, map[string]field{
		"delay": {}, "timeout": {}, "max_retries": {},
		"expected_codes": chosen, "http_method": chosen, "url_path": chosen,
	})
	L7Policy.fields = with(described, map[string]field{
		"action": {}, "redirect_pool_id": {}, "redirect_url": {}, "position": chosen,
	})
	L7Rule.fields = with(balancing, map[string]field{
		"type": {}, "compare_type": {}, "invert": {}, "key": none, "value": {},
	})
}

func with[M ~map[K]V, K comparable, V any](base, more M) M {
	all := M{}
	maps.Copy(all, base)
	maps.Copy(all, more)
	return all
}

// Changes tells whether a field of the API can change in place.
func (k *Kind) Changes(name string) bool {
	_, changeable := k.fields[name]
	return changeable
}

// Data names what is lost when a resource is deleted, or is "".
func (k *Kind) Data() string { return k.data }

// Changeable tells whether anything about a resource can change in place.
func (k *Kind) Changeable() bool { return len(k.fields) > 0 }

// PinnedBy tells whether a resource cannot be deleted while another names it in
// this field. A rule that names a group is deleted with that group.
func (k *Kind) PinnedBy(field string) bool {
	return !slices.Contains([]*Kind{Port, FloatingIP, Server, Flavor, Image, KeyPair, BalancerPool}, k) &&
		!slices.Contains([]string{"name", "description", "metadata", "tags", "rules", "security_group_rules"}, field)
}

// wish returns the changeable fields of a request, as a value that can be stored.
func (k *Kind) wish(body Object) (Object, error) {
	chosen := Object{}
	for name := range k.fields {
		if wanted, given := body[name]; given {
			chosen[name] = wanted
		}
	}
	if _, given := chosen["adminPass"]; k == Server && !given {
		chosen["adminPass"] = "" // so that one which is given later is known to be new
	}
	plain, err := value.From(chosen)
	wish := AsObject(plain)
	for name, wanted := range wish {
		if tidy := k.fields[name].tidy; tidy != nil {
			wish[name] = tidy(wanted)
		}
	}
	return wish, plugins.Fatal(err)
}

// readFixedIPs leaves out the IPv6 addresses that Neutron adds unasked.
func readFixedIPs(_ context.Context, s subject) (any, error) {
	return slices.DeleteFunc(slices.Clone(s.resource.List("fixed_ips")), func(ip any) bool {
		asked := slices.ContainsFunc(s.wanted.List("fixed_ips"), func(wanted any) bool { return matches(wanted, ip) })
		return !asked && strings.Contains(AsObject(ip).Text("ip_address"), ":")
	}), nil
}

// defaultGroups returns those that Neutron gives a new port for which none are asked.
func defaultGroups(ctx context.Context, s subject) (any, error) {
	ids := []any{}
	secured, stated := s.wanted["port_security_enabled"]
	if s.Shares || secured == false || !stated && s.resource["port_security_enabled"] == false {
		return ids, nil
	}
	query := url.Values{"name": {"default"}, "project_id": {s.resource.Text("project_id")}}
	groups, err := s.List(ctx, SecurityGroup, query)
	for _, group := range groups {
		ids = append(ids, group.ID())
	}
	return ids, err
}

func writeTags(versions microversions) func(context.Context, subject, any, any) error {
	return func(ctx context.Context, s subject, wanted, _ any) error {
		_, err := s.doIn(ctx, versions, s.Kind, s.resource.ID(), http.MethodPut, "tags", Object{"tags": wanted})
		return err
	}
}
