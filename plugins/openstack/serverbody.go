package openstack

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/userdata"
)

const (
	fetchTimeout = time.Minute
	// networkOrder is the private property that lists a server's networks as its interfaces do.
	networkOrder      = "openstack.networks"
	managementNetwork = "openstack.management_network"
)

var serverNames = map[string]string{
	"image": "imageRef", "image_id": "imageRef", "image_name": "imageRef",
	"flavor": "flavorRef", "flavor_id": "flavorRef", "flavor_name": "flavorRef",
	"meta": "metadata", "userdata": "user_data", "nics": "networks",
	"scheduler_hints": "os:scheduler_hints", "disk_config": "OS-DCF:diskConfig", "has_config_drive": "config_drive",
	"admin_pass": "adminPass", "admin_password": "adminPass",
	"access_ip_v4": "accessIPv4", "access_ipv4": "accessIPv4", "access_ip_v6": "accessIPv6", "access_ipv6": "accessIPv6",
}

// serverFields are those that Nova takes, besides the ones in serverNames. It
// refuses any other, whereas upstream's clients drop them, and blueprints rely on that.
var serverFields = []string{
	"name", "description", "key_name", "security_groups", "availability_zone", "block_device_mapping",
	"block_device_mapping_v2", "personality", "files", "tags", "min_count", "max_count", "host", "hostname",
	"hypervisor_hostname", "trusted_image_certificates",
}

func prepareServer(ctx context.Context, s *step, body cloud.Object) error {
	for _, prepare := range []hook{
		prepareFields, prepareKey, prepareNetworks, prepareGroups, prepareDisks, prepareImage, prepareUserData,
	} {
		if err := prepare(ctx, s, body); err != nil {
			return err
		}
	}
	if s.dialect == legacy {
		request, err := value.From(body)
		delete(cloud.AsObject(request), "user_data")
		delete(cloud.AsObject(request), "personality")
		s.runtime()[serverLabel] = request
		return err
	}
	return nil
}

func prepareFields(ctx context.Context, s *step, body cloud.Object) error {
	known := slices.AppendSeq(slices.Clone(serverFields), maps.Values(serverNames))
	for _, field := range slices.Sorted(maps.Keys(body)) {
		if !slices.Contains(known, field) {
			if !s.Updating {
				s.warn("%s is not a field of a server, and is left out", field)
			}
			delete(body, field)
		} else if !value.Truthy(body[field]) {
			delete(body, field)
		}
	}
	for _, field := range []string{"min_count", "max_count"} {
		if count := body.Take(field); count != "" && count != "1" {
			return plugins.Fatalf("%s must be 1, as an instance is one server: scale the node instead", field)
		}
	}
	if password := body.Text("adminPass"); password != "" {
		s.Call.Engine.Conceal(password)
	}
	files := body.Object("files")
	delete(body, "files")
	for _, path := range slices.Sorted(maps.Keys(files)) {
		contents := base64.StdEncoding.EncodeToString([]byte(files.Text(path)))
		body["personality"] = append(body.List("personality"), cloud.Object{"path": path, "contents": contents})
	}
	group, err := s.only(ctx, serverGroupLabel)
	if group.id != "" {
		body.Child("os:scheduler_hints")["group"] = group.id
	}
	if err != nil {
		return err
	}
	return textValues(body, "metadata")
}

func prepareKey(ctx context.Context, s *step, body cloud.Object) error {
	related, err := s.only(ctx, keyPairLabel)
	named := body.Take("key_name")
	if named != "" && related.id != "" && named != related.id {
		return plugins.Fatalf("server %s has one key pair by key_name and another by a relationship", s.Call.Self.Node)
	}
	body.Set("key_name", cmp.Or(named, related.id))
	return err
}

// prepareNetworks lists the interfaces: the body's, then related networks, then
// related ports. The management network goes in front unless one of them is on it.
func prepareNetworks(ctx context.Context, s *step, body cloud.Object) error {
	if _, automatic := body["networks"].(string); automatic {
		return nil
	}
	nics, err := requestedNICs(ctx, s, body)
	if err != nil {
		return err
	}
	if name := s.Properties.Text("management_network_name"); name != "" {
		id, err := findManagementNetwork(ctx, s, name, nics)
		if err != nil {
			return err
		}
		s.Instance.Private[managementNetwork] = id
		if !slices.ContainsFunc(nics, func(nic cloud.Object) bool { return nic.Text("uuid") == id }) {
			nics = slices.Insert(nics, 0, cloud.Object{"uuid": id})
		}
	}
	var order []string
	for _, nic := range nics {
		order = append(order, nic.Text("uuid"))
		if nic.Text("port") != "" {
			delete(nic, "uuid")
		}
	}
	s.Instance.Private[networkOrder] = listOf(order)
	if len(nics) > 0 {
		body["networks"] = listOf(nics)
	}
	if s.Updating {
		return nil
	}
	return s.Addressing().KeepAddresses(ctx, nics)
}

// findManagementNetwork prefers a network that the server is on, so that a
// blueprint which fixes the name can be installed twice.
func findManagementNetwork(ctx context.Context, s *step, name string, nics []cloud.Object) (string, error) {
	for _, nic := range nics {
		found, err := s.Get(ctx, cloud.Network, nic.Text("uuid"))
		if err != nil || found.Text("name") == name {
			return found.ID(), err
		}
	}
	found, err := s.Find(ctx, cloud.Network, name)
	return found.ID(), err
}

// requestedNICs gives each interface the uuid of its network, also those on ports.
func requestedNICs(ctx context.Context, s *step, body cloud.Object) ([]cloud.Object, error) {
	nics, err := mappings(body, "networks")
	if err != nil {
		return nil, err
	}
	for _, nic := range nics {
		rename(nic, map[string]string{
			"net-id": "uuid", "port-id": "port", "v4-fixed-ip": "fixed_ip", "v6-fixed-ip": "fixed_ip",
		})
		if nic["uuid"] == nil && nic["port"] == nil {
			return nil, plugins.Fatalf("each interface of server %s needs the id of a network or of a port", s.Call.Self.Node)
		}
	}
	relationships, err := s.Call.Engine.Relationships(ctx, s.Call.Self.ID)
	if err != nil {
		return nil, err
	}
	related := relatedNICs(relationships, nics)
	if s.dialect == legacy { // 3.x keeps the order of the relationships
		slices.SortStableFunc(related, func(a, b cloud.Object) int {
			return cmp.Compare(len(b.Text("uuid")), len(a.Text("uuid")))
		})
	}
	served := map[string]bool{}
	for _, nic := range slices.Concat(nics, related) {
		if id := nic.Text("port"); id != "" {
			found, err := s.Servers().FreePort(ctx, id, s.id())
			if err != nil {
				return nil, err
			}
			nic["uuid"] = found["network_id"]
			served[nic.Text("uuid")] = true
		}
	}
	// A network on which the server has a port needs no second interface.
	related = slices.DeleteFunc(related, func(nic cloud.Object) bool {
		return nic["port"] == nil && served[nic.Text("uuid")]
	})
	return append(nics, related...), nil
}

// relatedNICs returns an interface for each related network and port that listed lacks.
func relatedNICs(relationships []plugins.Relationship, listed []cloud.Object) []cloud.Object {
	var related []cloud.Object
	for _, relationship := range relationships {
		for label, field := range map[string]string{networkLabel: "uuid", portLabel: "port"} {
			n, ok := as(relationship.Target, label)
			if ok && !slices.ContainsFunc(slices.Concat(listed, related), func(nic cloud.Object) bool {
				return nic.Text(field) == n.id
			}) {
				related = append(related, cloud.Object{field: n.id})
			}
		}
	}
	return related
}

func prepareGroups(ctx context.Context, s *step, body cloud.Object) error {
	var ids []string
	for _, given := range body.List("security_groups") {
		name := value.Text(given)
		if entry := cloud.AsObject(given); entry != nil {
			name = cmp.Or(entry.ID(), entry.Text("name"))
		}
		found, err := s.Find(ctx, cloud.SecurityGroup, name)
		if err != nil {
			return err
		}
		ids = append(ids, found.ID())
	}
	if s.dialect == modern || len(ids) == 0 && !s.before(2, 2) {
		related, err := s.neighbours(ctx, groupLabel)
		if err != nil {
			return err
		}
		ids = append(ids, idsOf(related)...)
	}
	delete(body, "security_groups")
	published := cloud.Object{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		body["security_groups"] = append(body.List("security_groups"), cloud.Object{"name": id})
		published["security_groups"] = append(published.List("security_groups"), map[string]any{"id": id})
	}
	if s.dialect == modern {
		delete(s.runtime(), "security_groups")
		maps.Copy(s.runtime(), published)
	}
	return nil
}

func prepareDisks(ctx context.Context, s *step, body cloud.Object) error {
	disks, err := mappings(body, "block_device_mapping_v2")
	if err != nil {
		return err
	}
	if old := body.Object("block_device_mapping"); old != nil {
		delete(body, "block_device_mapping")
		for _, device := range slices.Sorted(maps.Keys(old)) {
			disks = append(disks, parseDisk(device, old.Text(device)))
		}
	} else if s.dialect == modern && body["block_device_mapping"] != nil { // the SDK's name for v2
		more, err := mappings(body, "block_device_mapping")
		if err != nil {
			return err
		}
		delete(body, "block_device_mapping")
		disks = append(disks, more...)
	}
	volumes, err := s.neighbours(ctx, volumeLabel)
	for _, n := range volumes {
		boots := cloud.Object(n.Properties).Flag("boot") || cloud.Object(n.Runtime).Flag("bootable")
		if !boots || slices.ContainsFunc(disks, func(disk cloud.Object) bool { return disk.Text("uuid") == n.id }) {
			continue
		}
		disk := cloud.Object{"uuid": n.id, "source_type": "volume", "destination_type": "volume", "boot_index": -1}
		if !slices.ContainsFunc(disks, isBootDisk) {
			disk["boot_index"] = 0
		}
		disks = append(disks, disk)
	}
	if len(disks) > 0 {
		body["block_device_mapping_v2"] = listOf(disks)
	}
	return err
}

// parseDisk reads the Nova client's "id:type:size:delete on termination".
func parseDisk(device, mapping string) cloud.Object {
	parts := append(strings.Split(mapping, ":"), "", "", "")
	disk := cloud.Object{
		"device_name": device, "uuid": parts[0], "source_type": "volume", "destination_type": "volume", "boot_index": -1,
		"delete_on_termination": parts[3] == "1" || strings.EqualFold(parts[3], "true"),
	}
	if strings.HasPrefix(parts[1], "snap") {
		disk["source_type"] = "snapshot"
	}
	if strings.HasSuffix(device, "da") {
		disk["boot_index"] = 0
	}
	disk.Set("volume_size", parts[2])
	return disk
}

func isBootDisk(disk cloud.Object) bool { return disk.Text("boot_index") == "0" }

func prepareImage(ctx context.Context, s *step, body cloud.Object) error {
	flavorName := cmp.Or(body.Take("flavorRef"), s.Properties.Text("flavor"))
	if flavorName == "" {
		return plugins.Fatalf("server %s needs a flavor", s.Call.Self.Node)
	}
	if err := s.lookUp(ctx, body, "flavorRef", cloud.Flavor, flavorName); err != nil {
		return err
	}
	imageName := cmp.Or(body.Take("imageRef"), s.Properties.Text("image"))
	disks := body.Objects("block_device_mapping_v2")
	if i := slices.IndexFunc(disks, isBootDisk); i >= 0 && disks[i].Text("destination_type") != "local" {
		return nil
	}
	if err := s.lookUp(ctx, body, "imageRef", cloud.Image, imageName); err != nil {
		return err
	}
	if err := s.fill(ctx, body, "imageRef", imageLabel); err != nil {
		return err
	}
	if body["imageRef"] == nil && body["block_device_mapping"] == nil {
		return plugins.Fatalf("server %s needs an image, or a volume to boot from", s.Call.Self.Node)
	}
	if len(disks) > 0 && !slices.ContainsFunc(disks, isBootDisk) {
		body["block_device_mapping_v2"] = listOf(slices.Insert(disks, 0, cloud.Object{
			"uuid": body["imageRef"], "source_type": "image", "destination_type": "local",
			"boot_index": 0, "delete_on_termination": true,
		}))
	}
	return nil
}

func prepareUserData(ctx context.Context, s *step, body cloud.Object) error {
	if s.Updating {
		return nil
	}
	source := body.Object("user_data")
	text := body.Take("user_data")
	var err error
	if source != nil {
		text, err = fetchUserData(ctx, s.Call.Confinement, source)
	} else if s.Properties["encode_user_data"] == false {
		var decoded []byte
		if decoded, err = base64.StdEncoding.DecodeString(strings.TrimSpace(text)); err != nil {
			return plugins.Fatalf("with encode_user_data false, user_data must be base64: %w", err)
		}
		text = string(decoded)
	}
	if err != nil {
		return err
	}
	script, err := s.Call.Engine.InitScript(ctx, s.Call.Self.ID)
	if err != nil {
		return err
	}
	return cloud.SetUserData(body, userdata.Join(text, script))
}

func fetchUserData(ctx context.Context, confinement plugins.Confinement, source cloud.Object) (string, error) {
	if source.Text("type") != "http" {
		return "", plugins.Fatalf("user data must be text or {type: http, url: ...}, not of type %q", source.Text("type"))
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.Text("url"), nil)
	if err != nil {
		return "", plugins.Fatalf("the URL of the user data: %w", err)
	}
	request.Close = true
	reply, err := (&http.Client{Transport: confinement.Transport()}).Do(request)
	if err != nil {
		return "", fmt.Errorf("fetching the user data: %w", err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		err := fmt.Errorf("fetching the user data from %s: %s", request.URL.Redacted(), reply.Status)
		if reply.StatusCode < http.StatusInternalServerError {
			err = plugins.Fatal(err)
		}
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(reply.Body, cloud.MaxUserData)) // what is cut is too long in base64
	return string(text), err
}
