package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
)

// serverTags is the first version of the API that has them.
var serverTags = atLeast("2.26")

func readServerTags(ctx context.Context, s subject) (any, error) {
	reply, err := s.doIn(ctx, serverTags, Server, s.ID, http.MethodGet, "tags", nil)
	return reply["tags"], err
}

func readServerDescription(ctx context.Context, s subject) (any, error) {
	reply, err := s.send(ctx, Server.versioned(Server.request("reading", http.MethodGet, s.ID), Object{"description": ""}))
	return Server.unwrap(reply)["description"], err
}

func readID(key string) func(context.Context, subject) (any, error) {
	return func(_ context.Context, s subject) (any, error) {
		// A server that boots from a volume has no image to compare.
		if s.resource.Object(key) == nil {
			return s.wanted[key+"Ref"], nil
		}
		return s.resource.Object(key).ID(), nil
	}
}

func actionKey(name, id string) string { return name + " " + id }

// act starts an action that runs in the background. The resource is idle and
// still differs, so one that has been started before has failed.
func (s subject) act(ctx context.Context, versions microversions, name string, arguments Object) error {
	key := actionKey(name, s.ID)
	if s.Call.Memo[key] != nil {
		delete(s.Call.Memo, key)
		return plugins.Fatalf("the cloud accepted the %s of %s, but did not carry it out", name, s.Kind.describe(s.resource))
	}
	if _, err := s.doIn(ctx, versions, s.Kind, s.ID, http.MethodPost, "action", Object{name: arguments}); err == nil {
		s.Call.Memo[key] = true
	} else if !isConflict(err) {
		return err
	}
	return plugins.Wait(buildLimit, "the %s of %s", name, s.Kind.describe(s.resource))
}

func resize(ctx context.Context, s subject, flavor, _ any) error {
	delete(s.Call.Memo, "confirmed") // that was an earlier update's resize
	return s.act(ctx, microversions{}, "resize", Object{"flavorRef": flavor})
}

// awaitServer also confirms a resize, after which Nova waits to be told.
func (u Updater) awaitServer(ctx context.Context, server Object) error {
	status := server.Text("status")
	if err := Server.failure(server); err != nil {
		return err
	}
	if status == "VERIFY_RESIZE" && taskOf(server) == "" && u.Call.Memo["confirmed"] == nil {
		_, err := u.Do(ctx, Server, server.ID(), http.MethodPost, "action", Object{"confirmResize": nil})
		if err == nil {
			u.Call.Memo["confirmed"] = true
		} else if !isConflict(err) && refusalOf(err).status != http.StatusBadRequest { // 400: it is confirmed already
			return err
		}
	} else if taskOf(server) == "" && (status == "ACTIVE" || Server.isHalted(server)) {
		return nil
	}
	return plugins.Wait(buildLimit, "%s to be idle (it is %s)", Server.describe(server), status)
}

// tidyNICs keeps what tells which port an interface is.
func tidyNICs(wanted any) any {
	nics := []any{}
	for _, nic := range (Object{"": wanted}).Objects("") {
		tidy := Object{}
		tidy.Set("port", nic.Text("port"))
		if len(tidy) == 0 {
			tidy.Set("uuid", nic.Text("uuid"))
			tidy.Set("fixed_ip", nic.Text("fixed_ip"))
		}
		nics = append(nics, map[string]any(tidy))
	}
	return nics
}

func readNICs(ctx context.Context, s subject) (any, error) {
	ports, err := s.Ports(ctx, s.ID)
	nics := []any{}
	for _, port := range ports {
		nic := map[string]any{"port": port.ID(), "uuid": port["network_id"]}
		for _, address := range Addresses(port) {
			asked := func(wanted Object) bool { return spelling(wanted["fixed_ip"]) == address }
			if nic["fixed_ip"] == nil || slices.ContainsFunc(s.wanted.Objects("networks"), asked) {
				nic["fixed_ip"] = address
			}
		}
		nics = append(nics, nic)
	}
	return nics, err
}

func writeNICs(ctx context.Context, s subject, wanted, actual any) error {
	missing, extra := pair(asList(wanted), asList(actual))
	for _, nic := range extra {
		if err := s.Links().Detach(ctx, Interface(AsObject(nic).Text("port"), s.ID)); err != nil {
			return err
		}
	}
	for _, nic := range (Object{"": missing}).Objects("") {
		attachment := Object{}
		attachment.Set("port_id", nic.Text("port"))
		attachment.Set("net_id", nic.Text("uuid"))
		if nic["fixed_ip"] != nil {
			attachment["fixed_ips"] = []Object{{"ip_address": nic["fixed_ip"]}}
		}
		if err := s.Servers().attach(ctx, s.ID, "os-interface", Object{"interfaceAttachment": attachment}); err != nil {
			return err
		}
	}
	// A new port has the default security group, so the fields are compared once more.
	return plugins.Wait(releaseLimit, "the interfaces of %s", Server.describe(s.resource))
}

// PlugAny gives a server that has no interface one on the network that Nova picks.
func (s Servers) PlugAny(ctx context.Context, server string) error {
	if ports, err := s.Ports(ctx, server); err != nil || len(ports) > 0 {
		return err
	}
	return s.attach(ctx, server, "os-interface", Object{"interfaceAttachment": Object{}})
}

func tidyGroups(wanted any) any {
	ids := []any{}
	for _, group := range (Object{"": wanted}).Objects("") {
		ids = append(ids, group["name"])
	}
	return ids
}

// guardedPorts lists the ports that Nova has made, as only those get a server's groups.
func (s subject) guardedPorts(ctx context.Context) ([]Object, error) {
	ports, err := s.Ports(ctx, s.ID)
	return slices.DeleteFunc(ports, func(port Object) bool {
		given := slices.ContainsFunc(s.wanted.Objects("networks"), func(nic Object) bool { return nic["port"] == port.ID() })
		return given || port.Text("name") != "" || port["port_security_enabled"] == false
	}), err
}

// readGroups gives the groups of a port that has others than are wanted, if there is one.
func readGroups(ctx context.Context, s subject) (any, error) {
	ports, err := s.guardedPorts(ctx)
	wanted := s.wanted.List("security_groups")
	for _, port := range ports {
		if groups := port.List("security_groups"); !matches(s.groupsFor(port), groups) {
			return groups, err
		}
	}
	return wanted, err
}

func (s subject) groupsFor(port Object) any {
	if s.Shares {
		before, _ := s.askedBefore("security_groups")
		return merge(s.wanted["security_groups"], before, port["security_groups"])
	}
	return append([]any{}, s.wanted.List("security_groups")...)
}

func writeGroups(ctx context.Context, s subject, _, _ any) error {
	ports, err := s.guardedPorts(ctx)
	for _, port := range ports {
		if err == nil {
			_, err = s.modify(ctx, Port, port.ID(), func(current Object) (Object, error) {
				return Object{"security_groups": s.groupsFor(current)}, nil
			})
		}
	}
	return err
}

// Addresses lists the fixed addresses of a port.
func Addresses(port Object) []string {
	var addresses []string
	for _, ip := range port.Objects("fixed_ips") {
		addresses = append(addresses, ip.Text("ip_address"))
	}
	return addresses
}

// readSize passes over a volume that someone has extended, as nothing can undo that.
func readSize(_ context.Context, s subject) (any, error) {
	if matches(s.wanted["size"], s.applied()["size"]) && gigabytes(s.resource) > gigabytes(s.wanted) {
		return s.wanted["size"], nil
	}
	return s.resource["size"], nil
}

func gigabytes(volume Object) int64 { return volume.Number("size") }

func extend(ctx context.Context, s subject, _, _ any) error {
	if gigabytes(s.wanted) < gigabytes(s.resource) {
		// A rollback must not fail for what cannot be taken back.
		if matches(s.wanted["size"], s.former["size"]) {
			s.Call.Engine.Log(slog.LevelWarn, fmt.Sprintf("%s keeps the %d GB to which it has grown",
				Volume.describe(s.resource), gigabytes(s.resource)))
			return nil
		}
		return plugins.Fatalf("%s has %d GB, and cannot shrink to %d",
			Volume.describe(s.resource), gigabytes(s.resource), gigabytes(s.wanted))
	}
	s.former["size"] = s.resource["size"]
	s.storeHistory()
	if err := s.Call.Engine.Checkpoint(ctx); err != nil {
		return err
	}
	// From this version on, a volume can grow while it is attached.
	return s.act(ctx, upTo("3.42"), "os-extend", Object{"new_size": gigabytes(s.wanted)})
}

// readVolumeType answers with an id if one is wanted, as a volume shows only the name.
func readVolumeType(ctx context.Context, s subject) (any, error) {
	if !uuid().MatchString(s.wanted.Text("volume_type")) {
		return s.resource["volume_type"], nil
	}
	found, err := s.Find(ctx, VolumeType, s.resource.Text("volume_type"))
	return found.ID(), err
}

func retype(ctx context.Context, s subject, wanted, _ any) error {
	return s.act(ctx, microversions{}, "os-retype", Object{"new_type": wanted, "migration_policy": "on-demand"})
}
