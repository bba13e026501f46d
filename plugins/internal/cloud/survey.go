package cloud

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// survey is one look at all that carries our marks in a cloud.
type survey struct {
	*Client
	// granted is the project that a grant leads to, or "" for other credentials.
	granted string
	// doomed holds the ids of the resources whose Delete has been called. With no
	// deployment to ask, only those may be taken along by another's delete.
	doomed sync.Map
	// These hold all that the user sees, marked or not. The key of ports is their
	// id and also their device, that of routerPorts their network, that of rules
	// their group, and that of volumeTypes their name.
	ports, routerPorts, rules, volumeTypes index
}

// index holds resources by the text of a field.
type index map[string][]Object

func (x index) add(resource Object, field string) {
	if key := resource.Text(field); key != "" {
		x[key] = append(x[key], resource)
	}
}

func (x index) ids(key string) (ids []string) {
	for _, resource := range x[key] {
		ids = append(ids, resource.ID())
	}
	return ids
}

func newSurvey(ctx context.Context, c *Client) (*survey, error) {
	s := &survey{Client: c, ports: index{}, routerPorts: index{}, rules: index{}, volumeTypes: index{}}
	if c.credentials.otherScope.TrustID != "" || c.credentials.tokenProject != "" {
		provider, err := c.loggedIn(ctx)
		if err != nil {
			return nil, err
		}
		s.granted = projectOf(provider)
	}
	all := map[*Kind][]Object{}
	for _, kind := range []*Kind{Port, SecurityGroupRule, VolumeType} {
		if IsFatal(c.Reach(ctx, kind)) {
			continue
		}
		var err error
		if all[kind], err = c.List(ctx, kind, nil); unlessHidden(err) != nil {
			return nil, err
		}
	}
	for _, port := range all[Port] {
		s.ports.add(port, "id")
		s.ports.add(port, "device_id")
		if isRouterInterface(port) {
			s.routerPorts.add(port, "network_id")
		}
	}
	for _, rule := range all[SecurityGroupRule] {
		s.rules.add(rule, "security_group_id")
	}
	for _, volumeType := range all[VolumeType] {
		s.volumeTypes.add(volumeType, "name")
	}
	return s, nil
}

// Survey lists the resources of every kind whose marks begin with prefix. It
// leaves out the services that the cloud lacks, and what the user may not list.
func Survey(ctx context.Context, c *Client, prefix string) (found []plugins.Marked, err error) {
	if err := c.Reach(ctx, Server); err != nil {
		return nil, err
	}
	s, err := newSurvey(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if IsFatal(c.Reach(ctx, kinds[name])) {
			continue
		}
		places, err := s.placesOf(ctx, kinds[name])
		if unlessHidden(err) != nil {
			return nil, err
		}
		for _, kind := range places {
			marked, err := s.allMarked(ctx, kind)
			if unlessHidden(err) != nil {
				return nil, err
			}
			for _, resource := range marked {
				if strings.HasPrefix(kind.Mark(resource), prefix) {
					found = append(found, s.entry(name, kind, resource))
				}
			}
		}
	}
	return found, nil
}

func (s *survey) entry(kindName string, kind *Kind, resource Object) plugins.Marked {
	mark, part, _ := strings.Cut(kind.Mark(resource), "/")
	data := kind.data
	if kind == Project || kind == Domain {
		data = "the way to all that is in the " + kind.Name
	}
	return plugins.Marked{
		Mark: mark, Kind: kindName, ID: resource.ID(), Name: kind.NameOf(resource), Place: s.placeOf(resource),
		Part: part, CreatedAt: timeOf(cmp.Or(resource.Text("created_at"), resource.Text("created"))),
		PartOf: resource.Text("security_group_id"),
		Data:   data,
		Uses:   s.uses(kind, resource),
		IsCopy: func(private value.Map) bool { return kind.isCopyFor(resource, private) },
		Delete: func(ctx context.Context) error {
			s.doomed.Store(resource.ID(), true)
			return deleter{s.Client, s.isDoomed}.purge(ctx, kind, resource.ID())
		},
	}
}

// placeOf believes the resource first, as a cloud's administrator is shown those of other projects.
func (s *survey) placeOf(resource Object) string {
	if s.granted == "" {
		return s.credentials.String()
	}
	project := cmp.Or(resource.Text("project_id"), resource.Text("tenant_id"), s.granted)
	return fmt.Sprintf("project %q at %s", project, s.credentials.authURL)
}

func (s *survey) isDoomed(_ *Kind, resource Object) bool {
	_, doomed := s.doomed.Load(resource.ID())
	return doomed
}

// uses returns the ids of what a resource with data cannot do without.
func (s *survey) uses(kind *Kind, resource Object) (ids []string) {
	var ports []Object
	switch kind {
	case Server:
		ports = s.ports[resource.ID()]
	case FloatingIP:
		ports = s.ports[resource.Text("port_id")]
	case Volume:
		ids = s.volumeTypes.ids(resource.Text("volume_type"))
	}
	for _, port := range ports {
		ids = append(ids, s.around(port)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// around returns the ids of a port and of what its traffic passes through.
func (s *survey) around(port Object) []string {
	groups := value.Strings(port["security_groups"])
	ids := append([]string{port.ID(), port.Text("network_id")}, groups...)
	for _, ip := range port.Objects("fixed_ips") {
		ids = append(ids, ip.Text("subnet_id"))
	}
	for _, group := range groups {
		ids = append(ids, s.rules.ids(group)...)
	}
	for _, other := range s.routerPorts[port.Text("network_id")] {
		ids = append(ids, other.ID(), other.Text("device_id"))
	}
	return ids
}

func isRouterInterface(port Object) bool {
	owner := port.Text("device_owner")
	return strings.Contains(owner, "router") && strings.Contains(owner, "interface")
}

// allMarked includes the images that Glance lists only when asked for hidden ones.
func (s *survey) allMarked(ctx context.Context, kind *Kind) ([]Object, error) {
	marked, err := s.Marked(ctx, kind, nil)
	if kind != Image || err != nil {
		return marked, err
	}
	hidden, err := s.Marked(ctx, kind, url.Values{"os_hidden": {"true"}})
	return append(marked, hidden...), err
}

// unlessHidden drops an error which says only that the user cannot see a listing.
func unlessHidden(err error) error {
	if refusalOf(err).status == http.StatusForbidden {
		return nil
	}
	return IgnoreGone(err)
}

// placesOf returns a kind Under each of its parents, or itself if it has none.
func (s *survey) placesOf(ctx context.Context, kind *Kind) (places []*Kind, err error) {
	above := map[*Kind]*Kind{Member: BalancerPool, L7Rule: L7Policy, RecordSet: Zone}[kind]
	if above == nil {
		return []*Kind{kind}, nil
	}
	parents, err := s.List(ctx, above, nil)
	for _, parent := range parents {
		places = append(places, kind.Under(parent.ID()))
	}
	return places, err
}

// purge deletes a resource that has no instance to undo its router interfaces.
func (d deleter) purge(ctx context.Context, kind *Kind, id string) error {
	resource, err := d.remains(ctx, kind, id)
	if err != nil {
		return IgnoreGone(err)
	}
	var ports []Object
	switch kind {
	case Router:
		ports, err = d.Ports(ctx, id)
	case Subnet:
		ports, err = d.List(ctx, Port, url.Values{"network_id": {resource.Text("network_id")}})
		ports = slices.DeleteFunc(ports, func(port Object) bool {
			return !slices.ContainsFunc(port.Objects("fixed_ips"), func(ip Object) bool { return ip.Text("subnet_id") == id })
		})
	case Port:
		ports = []Object{resource}
	}
	for _, port := range ports {
		if isRouterInterface(port) && err == nil {
			err = IgnoreGone(RouterInterface(port.Text("device_id"), Port, port.ID()).undo(ctx, d.Client))
		}
	}
	if isConflict(err) {
		return plugins.Wait(releaseLimit, "%s to be free to delete: %s", kind.describe(resource), refusalOf(err).message)
	} else if err != nil {
		return err
	}
	return d.delete(ctx, kind, resource)
}
