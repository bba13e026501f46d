package openstack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

// preflight runs check, if there is one and the credentials are known yet. A
// cloud that is there but in trouble is no reason to refuse: the run will retry.
func preflight(ctx context.Context, call *plugins.Call, check plugins.Operation) error {
	for _, source := range []value.Map{call.Self.Properties, call.Inputs} {
		if check == nil || given.Pending(source["openstack_config"], source["client_config"]) {
			return nil
		}
	}
	if _, err := check(ctx, call); cloud.IsFatal(err) || cloud.IsUnreachable(err) {
		return err
	}
	return nil
}

// preflight logs in, and looks for what the node names and nothing before it can make.
func (r *resource) preflight(ctx context.Context, s *step) error {
	if err := s.Reach(ctx, r.kind); err != nil {
		if dependsOn(ctx, s, func(types []string) bool { return slices.Contains(types, "user") || slices.Contains(types, "project") }) {
			return nil // the credentials may be those of a user who is about to be made
		}
		return err
	}
	for kind, name := range r.prerequisites(s) {
		// A node that is not OpenStack's may create anything.
		mayMakeIt := func(types []string) bool { return len(types) == 0 || slices.Contains(types, squash(kind.Name)) }
		if name == "" || s.updating && s.FoundBefore(kind, name) != "" || dependsOn(ctx, s, mayMakeIt) {
			continue
		}
		if _, err := s.Describe(ctx, kind, name); err != nil {
			return fmt.Errorf("node %q: %w", s.Call.Self.Node, err)
		}
	}
	return nil
}

// prerequisites returns the names of the resources that must exist, where they are known.
func (r *resource) prerequisites(s *step) map[*cloud.Kind]string {
	known := func(field string, body cloud.Object) string {
		if given.Pending(body[field]) {
			return ""
		}
		return body.Text(field)
	}
	config, err := r.config(s)
	switch {
	case err != nil || given.Pending(s.properties["use_external_resource"], s.properties["create_if_missing"]):
	case s.properties.Flag("use_external_resource"):
		pending := given.Pending(s.inputs["resource_id"], s.properties["resource_id"], config["id"], config["name"], config["floating_ip_address"])
		if reference, _ := r.reference(s); !pending && !s.properties.Flag("create_if_missing") {
			return map[*cloud.Kind]string{r.kind: reference}
		}
	case r.kind == cloud.Server && config["block_device_mapping"] == nil && config["block_device_mapping_v2"] == nil:
		for field, property := range map[string]string{"imageRef": "image", "flavorRef": "flavor"} {
			if config[field] == nil {
				config[field] = s.properties[property]
			}
		}
		return map[*cloud.Kind]string{cloud.Image: known("imageRef", config), cloud.Flavor: known("flavorRef", config)}
	}
	return nil
}

// dependsOn tells whether the node depends, at any remove, on one whose typeNames match.
func dependsOn(ctx context.Context, s *step, matches func(types []string) bool) bool {
	return cloud.DependsOn(ctx, s.Call, func(target *plugins.Instance) bool { return matches(typeNames(target)) })
}

// typeNames returns the squashed last parts of an instance's OpenStack types.
func typeNames(instance *plugins.Instance) (names []string) {
	for _, full := range instance.Types {
		for _, family := range []string{"cloudify.openstack.nodes.", "cloudify.nodes.openstack."} {
			if _, name, ok := strings.Cut(full, family); ok {
				names = append(names, squash(name))
			}
		}
	}
	return names
}

// squash makes the kind "key pair" and the type KeyPair equal.
func squash(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "")) }
