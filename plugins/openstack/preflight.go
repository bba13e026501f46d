package openstack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

func credentialsPending(call *plugins.Call) bool {
	return slices.ContainsFunc([]value.Map{call.Self.Properties, call.Inputs}, func(source value.Map) bool {
		return given.Pending(source["openstack_config"], source["client_config"])
	})
}

// preflight logs in, and looks for what the node names and nothing before it can make.
func (r *resource) preflight(ctx context.Context, s *step) error {
	check := s.Reach
	if s.Properties["use_external_resource"] == false {
		check = s.CheckCreatable
	}
	if err := check(ctx, r.kind); err != nil {
		if dependsOn(ctx, s, func(types []string) bool {
			return slices.Contains(types, "user") || slices.Contains(types, "project")
		}) {
			return nil // the credentials may be those of a user who is about to be made
		}
		return err
	}
	return r.checkPrerequisites(ctx, s, func(*plugins.Instance) bool { return true })
}

// checkPrerequisites passes over what a busy instance that comes first may make.
func (r *resource) checkPrerequisites(ctx context.Context, s *step, busy func(*plugins.Instance) bool) error {
	mayBeMade := func(kind *cloud.Kind) bool {
		return cloud.DependsOn(ctx, s.Call, func(target *plugins.Instance) bool {
			// A node that is not OpenStack's may create anything.
			types := typeNames(target)
			return busy(target) && (len(types) == 0 || slices.Contains(types, squash(kind.Name)))
		})
	}
	found := map[*cloud.Kind]cloud.Object{}
	var problems []error
	for kind, name := range r.prerequisites(s) {
		if name != "" && (!s.Updating || s.FoundBefore(kind, name) == "") && !mayBeMade(kind) {
			described, err := s.Describe(ctx, kind, name)
			found[kind], problems = described, append(problems, err)
		}
	}
	if !s.Updating && s.Properties["use_external_resource"] == false {
		config, _ := r.config(s)
		// Cinder may be set to pass over a zone that it lacks, so only a volume that would be lost is checked.
		zoned := r.kind == cloud.Server && !mayBeMade(cloud.Aggregate) || r.kind == cloud.Volume && s.Owns(r.slot())
		if zone, known := config["availability_zone"].(string); known && zoned {
			problems = append(problems, s.CheckZone(ctx, r.kind, zone))
		}
		problems = append(problems, checkImageFits(found[cloud.Image], found[cloud.Flavor]))
	}
	if err := errors.Join(problems...); err != nil {
		return fmt.Errorf("node %q: %w", s.Call.Self.Node, err)
	}
	return nil
}

func checkImageFits(image, flavor cloud.Object) error {
	// A flavor with no disk takes its size from the image.
	if disk := flavor.Number("disk"); disk > 0 && disk < image.Number("min_disk") {
		return plugins.Fatalf("image %s needs a disk of %d GB, and flavor %s has %d",
			image.Text("name"), image.Number("min_disk"), flavor.Text("name"), disk)
	}
	if ram := flavor.Number("ram"); ram > 0 && ram < image.Number("min_ram") {
		return plugins.Fatalf("image %s needs %d MB of RAM, and flavor %s has %d",
			image.Text("name"), image.Number("min_ram"), flavor.Text("name"), ram)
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
	case err != nil || given.Pending(s.Properties["use_external_resource"], s.Properties["create_if_missing"]):
	case s.Properties.Flag("use_external_resource"):
		pending := given.Pending(s.inputs["resource_id"], s.Properties["resource_id"], config["id"], config["name"],
			config["floating_ip_address"])
		reference, _ := r.reference(s)
		if !pending && !s.Properties.Flag("create_if_missing") {
			return map[*cloud.Kind]string{r.kind: reference}
		}
	case r.kind == cloud.Server:
		for field, property := range map[string]string{"imageRef": "image", "flavorRef": "flavor"} {
			if !value.Truthy(config[field]) {
				config[field] = s.Properties[property]
			}
		}
		named := map[*cloud.Kind]string{cloud.Flavor: known("flavorRef", config)}
		if !mayBootFromVolume(config) {
			named[cloud.Image] = known("imageRef", config)
		}
		if !s.Updating {
			named[cloud.KeyPair] = known("key_name", config)
		}
		return named
	case r.kind == cloud.Volume && !s.Updating:
		return map[*cloud.Kind]string{
			cloud.Image: known("imageRef", config), cloud.VolumeType: known("volume_type", config),
		}
	}
	return nil
}

func mayBootFromVolume(config cloud.Object) bool {
	_, pending := config["block_device_mapping_v2"].(*value.Call)
	return config["block_device_mapping"] != nil || pending ||
		slices.ContainsFunc(config.Objects("block_device_mapping_v2"), func(disk cloud.Object) bool {
			return given.Pending(disk["boot_index"]) || isBootDisk(disk) && disk.Text("destination_type") != "local"
		})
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
