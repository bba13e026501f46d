package openstack

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const conditionallyCreated = "conditionally_created"

// The labels by which instances find their neighbours. In 1.x and 2.x each is
// also the property that holds the request's body.
const (
	networkLabel     = "network"
	subnetLabel      = "subnet"
	routerLabel      = "router"
	portLabel        = "port"
	floatingIPLabel  = "floatingip"
	groupLabel       = "security_group"
	ruleLabel        = "security_group_rule"
	keyPairLabel     = "keypair"
	serverLabel      = "server"
	serverGroupLabel = "server_group"
	flavorLabel      = "flavor"
	imageLabel       = "image"
	volumeLabel      = "volume"
)

// resource maps a node type, in both dialects, onto a kind. Any hook may be nil.
type resource struct {
	kind  *cloud.Kind
	label string
	// nameless kinds take no name.
	nameless bool
	// names translates the field names of upstream's Python clients.
	names map[string]string
	// prepare completes a request's body.
	prepare hook
	// useExternal checks an external resource, and equips it.
	useExternal hook
	// adoptOwn and adoptExternal take over what upstream has made along with a resource, or has done to it.
	adoptOwn, adoptExternal hook
	// finish follows once a resource is created, found or updated.
	finish hook
	// reconfigure does again, in an update, what the operations after create have done.
	reconfigure action
	// release precedes the deletion, also for an external resource.
	release action
	// published lists the runtime properties that the hooks set.
	published []string
}

func (r *resource) slot() cloud.Slot { return cloud.Slot{Kind: r.kind} }

// config returns the fields that the blueprint gives, under the API's names.
func (r *resource) config(s *step) (cloud.Object, error) {
	layers := []layer{{s.Properties, r.label}}
	if s.dialect == modern {
		layers = []layer{{s.Properties, "resource_config"}, {s.runtime(), "resource_config"}, {s.inputs, "resource_config"}}
	}
	config, err := merged(append(layers, layer{s.inputs, "args"})...)
	if err != nil {
		return nil, err
	}
	if s.dialect == modern {
		extra, err := merged(layer{config, "kwargs"})
		if err != nil {
			return nil, err
		}
		delete(config, "kwargs")
		// A null is a field that the data type left unset, unless it is in kwargs.
		maps.DeleteFunc(config, func(_ string, item any) bool { return item == nil })
		maps.Copy(config, extra)
	}
	rename(config, r.names)
	return config, nil
}

// reference returns the name or id by which the blueprint calls an external resource.
func (r *resource) reference(s *step) (string, error) {
	if s.dialect == legacy {
		return cmp.Or(s.inputs.Text("resource_id"), s.Properties.Text("resource_id")), nil
	}
	config, err := r.config(s)
	return cmp.Or(config.ID(), config.Text("name"), config.Text("floating_ip_address")), err
}

func (r *resource) body(ctx context.Context, s *step) (cloud.Object, error) {
	body, err := r.config(s)
	if err != nil {
		return nil, err
	}
	name := r.label + "_" + s.Call.Deployment + "_" + string(s.Call.Self.ID)
	if s.dialect == legacy {
		name = cmp.Or(s.inputs.Text("resource_id"), s.Properties.Text("resource_id"), name)
	} else {
		name = s.label(r.label) + "-" + s.Call.Deployment + "-" + strings.ReplaceAll(string(s.Call.Self.ID), "_", "-")
		if r.kind != cloud.Flavor {
			delete(body, "id")
		}
	}
	body["name"] = cmp.Or(body.Text("name"), name)
	if r.nameless {
		delete(body, "name")
	}
	return body, r.prepare.Run(ctx, s, body)
}

// external returns the resource that the node refers to, or nil if it is to be created.
func (r *resource) external(ctx context.Context, s *step) (cloud.Object, error) {
	if !s.Properties.Flag("use_external_resource") || s.Owns(r.slot()) {
		return nil, nil
	}
	reference, err := r.reference(s)
	if err != nil {
		return nil, err
	}
	mayCreate := s.Properties.Flag("create_if_missing")
	if reference == "" && mayCreate {
		return nil, nil
	}
	found, err := s.Find(ctx, r.kind, reference)
	if mayCreate {
		err = cloud.IgnoreGone(err)
	}
	return found, err
}

func (r *resource) create(ctx context.Context, s *step) error {
	s.remember("create")
	found, err := r.external(ctx, s)
	if err != nil {
		return err
	}
	if found != nil {
		delete(s.runtime(), conditionallyCreated)
		r.identify(s, found)
		err = r.useExternal.Run(ctx, s, found)
	} else {
		if s.Properties.Flag("use_external_resource") {
			s.runtime()[conditionallyCreated] = true
		}
		found, err = s.Ensure(ctx, r.slot(), func() (cloud.Object, error) { return r.body(ctx, s) })
		if err == nil {
			r.identify(s, found)
		}
	}
	if err != nil {
		return err
	}
	return r.finish.Run(ctx, s, found)
}

func (r *resource) identify(s *step, found cloud.Object) {
	s.runtime()[s.idKey] = found.ID()
	s.runtime()[s.typeKey] = s.label(r.label)
	if !r.nameless {
		s.runtime()[s.nameKey] = r.kind.NameOf(found)
	}
	if s.Call.Self.Private[bothDialects] != nil {
		s.runtime()[modern.idKey], s.runtime()[modern.typeKey] = found.ID(), modern.label(r.label)
	}
}

// retained tells whether the resource outlives its instance. Before 3.x, so
// does one that create_if_missing made.
func (s *step) retained() bool {
	if s.dialect == legacy {
		return s.Properties.Flag("use_external_resource")
	}
	return isExternal(s.Call.Self)
}

func (r *resource) delete(ctx context.Context, s *step) error {
	if s.retained() {
		if err := s.Removal().Retain(ctx, r.slot()); err != nil {
			return err
		}
	}
	if err := r.release.Run(ctx, s); err != nil {
		return err
	}
	if err := s.Removal().Remove(ctx); err != nil {
		return err
	}
	for _, key := range append([]string{s.idKey, s.typeKey, s.nameKey, conditionallyCreated}, r.published...) {
		delete(s.runtime(), key)
	}
	if s.Call.Self.Private[bothDialects] != nil {
		delete(s.runtime(), modern.idKey)
	}
	return nil
}

func (r *resource) update(ctx context.Context, s *step) error {
	changes, err := merged(layer{s.inputs, "args"})
	if err != nil {
		return err
	}
	if wrapped := changes.Object(r.label); len(changes) == 1 && wrapped != nil {
		changes = wrapped
	}
	if len(changes) == 0 {
		return plugins.Fatalf("args must name the fields of the %s to change", r.kind.Name)
	}
	for field, item := range changes {
		if item == "" && strings.HasSuffix(field, "_id") {
			changes[field] = nil
		}
	}
	for from, to := range r.names {
		if item, ok := changes[from]; ok {
			delete(changes, from)
			changes[to] = item
		}
	}
	updated, err := s.Update(ctx, r.kind, s.id(), changes)
	if err == nil {
		r.identify(s, updated)
	}
	return err
}

func (r *resource) list(ctx context.Context, s *step) error {
	filters, err := merged(layer{s.inputs, "args"}, layer{s.inputs.Object("args"), "search_opts"},
		layer{s.inputs, "query"})
	if err != nil {
		return err
	}
	delete(filters, "search_opts")
	if s.inputs.Flag("all_projects") {
		filters["all_tenants"] = true
	}
	query := url.Values{}
	for field := range filters {
		items := filters.List(field)
		if items == nil {
			items = []any{filters[field]}
		}
		for _, item := range items {
			query.Add(field, value.Text(item))
		}
	}
	found, err := s.List(ctx, r.kind, query)
	if err == nil {
		s.runtime()[s.label(r.label)+"_list"] = listOf(found)
	}
	return err
}

// validate checks the credentials, and that an external resource exists.
func (r *resource) validate(ctx context.Context, s *step) error {
	if _, err := r.config(s); err != nil {
		return err
	}
	if _, err := r.external(ctx, s); err != nil {
		return err
	}
	return s.Reach(ctx, r.kind)
}
