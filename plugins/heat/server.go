package heat

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// maxServerName leaves room for a domain in a host name.
const maxServerName = 53

func serverType() *cloudType {
	return &cloudType{
		kind: cloud.Server, nameless: true,
		refs: kinds{
			"image": cloud.Image, "flavor": cloud.Flavor, "key_name": cloud.KeyPair, "security_groups": cloud.SecurityGroup,
			"networks.network": cloud.Network, "networks.subnet": cloud.Subnet, "networks.port": cloud.Port,
			"networks.floating_ip": cloud.FloatingIP, "networks.port_extra_properties.qos_policy": cloud.QoSPolicy,
			"block_device_mapping.volume_id": cloud.Volume, "block_device_mapping_v2.volume_id": cloud.Volume,
			"block_device_mapping.snapshot_id": cloud.Snapshot, "block_device_mapping_v2.snapshot_id": cloud.Snapshot,
			"block_device_mapping_v2.image": cloud.Image, "block_device_mapping_v2.volume_type": cloud.VolumeType,
		},
		names: names{
			"image":                     "imageRef",
			"flavor":                    "flavorRef",
			"scheduler_hints":           "os:scheduler_hints",
			"diskConfig":                "OS-DCF:diskConfig",
			"admin_pass":                "adminPass",
			"flavor_update_policy":      "",
			"image_update_policy":       "",
			"user_data_update_policy":   "",
			"user_data_format":          "",
			"software_config_transport": "",
			"admin_user":                "",
		},
		refused: []string{"reservation_id", "deployment_swift_data"},
		check:   checkServer,
		prepare: func(ctx context.Context, s *step, body cloud.Object) error {
			return prepareServer(ctx, s, body, s.Properties.Text("user_data_format"))
		},
		finish: finishServer, links: floatingLinks, publish: publishServer,
	}
}

func finishServer(ctx context.Context, s *step, found cloud.Object) error {
	collector, err := collectorConfig(ctx, s.Call, s.Properties.Text("user_data_format"))
	if err != nil {
		return err
	}
	s.runtime["os_collect_config"] = collector
	return finishNICs(ctx, s, found)
}

func checkServer(p cloud.Object) error {
	if !value.Truthy(p["image"]) && !value.Truthy(p["block_device_mapping"]) &&
		!value.Truthy(p["block_device_mapping_v2"]) {
		return errors.New("a server needs an image, or a volume to boot from")
	}
	for _, nic := range p.Objects("networks") {
		if !slices.ContainsFunc([]string{"network", "subnet", "port", "allocate_network"}, func(key string) bool {
			return value.Truthy(nic[key])
		}) {
			return errors.New("each of networks needs a network, a subnet, a port or allocate_network")
		}
		if value.Truthy(nic["allocate_network"]) && len(p.List("networks")) > 1 {
			return errors.New("allocate_network cannot be given together with other networks")
		}
	}
	return nil
}

// prepareServer takes a body whose networks and block devices are as OS::Nova::Server has them.
func prepareServer(ctx context.Context, s *step, body cloud.Object, format string) error {
	body["name"] = cmp.Or(body.Text("name"), shorten(s.physicalName(), maxServerName))
	body["metadata"] = textValues(body.Object("metadata"))
	s.Call.Engine.Conceal(body.Text("adminPass"))
	files := body.Object("personality")
	delete(body, "personality")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		contents := base64.StdEncoding.EncodeToString([]byte(files.Text(name)))
		body["personality"] = append(body.List("personality"), cloud.Object{"path": name, "contents": contents})
	}
	prepareDisks(body)
	if err := prepareNICs(ctx, s, body); err != nil {
		return err
	}
	groups := body.List("security_groups")
	for i, id := range groups {
		groups[i] = map[string]any{"name": id}
	}
	text := body.Take("user_data")
	maps.DeleteFunc(body, func(_ string, item any) bool { return !value.Truthy(item) })
	if s.Updating {
		body["networks"] = listOf(body["networks"]) // those that were asked for go
		return prepareRebuild(ctx, s, body, format, text)
	}
	return setUserData(ctx, s, body, format, text)
}

func setUserData(ctx context.Context, s *step, body cloud.Object, format, text string) error {
	text, err := userData(ctx, s.Call, format, text)
	if err != nil {
		return err
	}
	return cloud.SetUserData(body, text)
}

// prepareRebuild adds to the body of an update what only a rebuild takes.
func prepareRebuild(ctx context.Context, s *step, body cloud.Object, format, text string) error {
	if s.Properties["image_update_policy"] == "REBUILD_PRESERVE_EPHEMERAL" {
		body["preserve_ephemeral"] = true
	}
	if s.Properties["user_data_update_policy"] != "REBUILD" {
		return nil
	}
	body["user_data"] = nil // which takes the old away
	return setUserData(ctx, s, body, format, text)
}

func prepareDisks(body cloud.Object) {
	var disks []any
	for _, old := range body.Objects("block_device_mapping") {
		old["boot_index"] = int64(-1)
		if strings.HasSuffix(old.Text("device_name"), "da") {
			old["boot_index"] = int64(0)
		}
		disks = append(disks, diskOf(old))
	}
	for _, given := range body.Objects("block_device_mapping_v2") {
		disks = append(disks, diskOf(given))
	}
	delete(body, "block_device_mapping")
	boots := slices.ContainsFunc(disks, func(disk any) bool { return cloud.AsObject(disk).Text("boot_index") == "0" })
	if len(disks) > 0 && !boots && body["imageRef"] != nil {
		disks = slices.Insert(disks, 0, any(map[string]any{
			"uuid":                  body["imageRef"],
			"source_type":           "image",
			"destination_type":      "local",
			"boot_index":            0,
			"delete_on_termination": true,
		}))
	}
	body["block_device_mapping_v2"] = disks
}

func diskOf(given cloud.Object) map[string]any {
	disk := map[string]any{
		"source_type": "blank", "destination_type": "local", "boot_index": -1, "delete_on_termination": true,
	}
	for property, source := range map[string]string{"volume_id": "volume", "snapshot_id": "snapshot", "image": "image"} {
		if id := given.Take(property); id != "" {
			disk = map[string]any{
				"uuid": id, "source_type": source, "destination_type": "volume", "boot_index": 0, "delete_on_termination": false,
			}
		}
	}
	if given["swap_size"] != nil {
		disk["guest_format"] = "swap"
	}
	translate(given, names{
		"swap_size": "volume_size", "ephemeral_size": "volume_size", "ephemeral_format": "guest_format",
	})
	maps.Copy(disk, given)
	return disk
}

// publishServer keys addresses and networks by both the name and the id of each network.
func publishServer(ctx context.Context, s *step, found cloud.Object) error {
	ports, err := s.Ports(ctx, found.ID())
	if err != nil {
		return err
	}
	s.Addressing().NoteAddresses(ports)
	if s.typeName == "OS::Nova::Server" {
		s.runtime.Child("os_collect_config") // an external server has none
	}
	addresses, networks := map[string]any{}, map[string]any{}
	s.runtime["first_address"] = ""
	for _, name := range slices.Sorted(maps.Keys(found.Object("addresses"))) {
		var entries, plain []any
		keys := []string{name}
		for _, entry := range found.Object("addresses").Objects(name) {
			for _, port := range ports {
				if port["mac_address"] != entry["OS-EXT-IPS-MAC:mac_addr"] || entry["OS-EXT-IPS:type"] == "floating" {
					continue
				}
				entry["port"], keys = port.ID(), append(keys, port.Text("network_id"))
				if err := describePlace(ctx, s, port, entry); err != nil {
					return err
				}
			}
			entries, plain = append(entries, map[string]any(entry)), append(plain, entry["addr"])
		}
		for _, key := range keys {
			addresses[key], networks[key] = entries, plain
		}
		if len(plain) > 0 {
			s.runtime["first_address"] = plain[0]
		}
	}
	s.runtime["addresses"], s.runtime["networks"] = addresses, networks
	s.runtime["instance_name"], s.runtime["tags"] = found["OS-EXT-SRV-ATTR:instance_name"], listOf(s.Properties["tags"])
	return nil
}
