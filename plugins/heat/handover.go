package heat

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// physicalName differs between generations and between the instances of a node, as two resources may not share one.
func (s *step) physicalName() string {
	const shortID = 12
	name := cloud.Object(s.Call.Inputs).Text("name")
	if s.Instance.Generation == 0 && s.Instance.Index <= 1 || len(name) < shortID {
		return name
	}
	sum := sha256.Sum256([]byte(s.Instance.Mark))
	return name[:len(name)-shortID] + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:shortID])
}

const releaseFunction = "cloud.release"

// ReleaseFunction implements plugins.Handover.
func (reviser) ReleaseFunction() string { return releaseFunction }

// addHandover lets resources give way to others, and has their updates make that good.
func addHandover(operations map[string]plugins.Operation, start starter) {
	operations[releaseFunction] = start.Operation(release)
	for _, update := range []string{
		"OS::Nova::Server.update",
		"AWS::EC2::Instance.update",
		"OS::Neutron::Port.update",
		"AWS::EC2::NetworkInterface.update",
	} {
		operations[update] = inTurn(start.Operation(depart), operations[update], start.Operation(takeBack))
	}
	const portUpdate = "OS::Neutron::Port.update"
	operations[portUpdate] = inTurn(start.Operation(uncover), operations[portUpdate])
}

func takeBack(ctx context.Context, s *step) error { return s.Links().TakeBack(ctx) }

func inTurn(operations ...plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (result any, err error) {
		for i := 0; i < len(operations) && err == nil; i++ {
			result, err = operations[i](ctx, call)
		}
		return result, err
	}
}

// release implements plugins.Release. An update makes the instance's links again.
func release(ctx context.Context, s *step) error {
	s.cloudType = cloudTypes()[s.Instance.Types[0]]
	if err := s.Links().UnlinkAll(ctx); err != nil || s.kind == nil {
		return err
	}
	resource, err := s.Resource(ctx, cloud.Slot{Kind: s.kind})
	for _, key := range value.Strings(s.Call.Inputs["keys"]) {
		if resource != nil && err == nil {
			err = s.giveUp(ctx, resource, key)
		}
	}
	return err
}

func (s *step) giveUp(ctx context.Context, resource cloud.Object, key string) error {
	address, isAddress := strings.CutPrefix(key, heldAddress)
	port, isPort := strings.CutPrefix(key, heldPort)
	volume, isVolume := strings.CutPrefix(key, heldVolume)
	switch {
	case s.kind == cloud.FloatingIP && resource["port_id"] != nil:
		return s.Links().Detach(ctx, cloud.Association(resource.ID(), resource.Text("port_id"), "", false))
	case s.kind == cloud.Port && isAddress:
		current, err := s.Get(ctx, cloud.Port, resource.ID())
		if err != nil {
			return err
		}
		return s.Addressing().Readdress(ctx, current, func(ip cloud.Object) cloud.Object {
			if cloud.SameAddress(ip.Text("ip_address"), address) {
				return nil
			}
			return ip
		})
	case s.kind != cloud.Server:
	case isAddress:
		return s.Addressing().DropInterface(ctx, resource.ID(), address)
	case isPort:
		id, err := s.Lookup(ctx, cloud.Port, port)
		if err != nil {
			return cloud.IgnoreGone(err)
		}
		return s.Links().Detach(ctx, cloud.Interface(id, resource.ID()))
	case isVolume:
		found, err := s.Find(ctx, cloud.Volume, volume)
		link := cloud.Attachment(found.ID(), resource.ID(), cloud.AttachmentOf(found, resource.ID()).Text("device"))
		if err != nil || s.Instance.Types[0] != "OS::Nova::Server" { // an instance's volumes are its links
			return cloud.IgnoreGone(err)
		}
		return s.Links().Lend(ctx, link)
	}
	return nil
}

// depart moves the addresses that Neutron has picked from subnets that go to their successors.
func depart(ctx context.Context, s *step) error {
	successors := cloud.Object(s.Call.Inputs).Object(plugins.Departing)
	if len(successors) == 0 || s.external() != "" {
		return nil
	}
	resource, err := s.Resource(ctx, cloud.Slot{Kind: s.kind})
	ports := []cloud.Object{resource}
	if s.kind == cloud.Server && resource != nil {
		ports, err = s.Ports(ctx, resource.ID())
	}
	for _, port := range ports {
		if err != nil {
			break
		}
		var successor cloud.Object
		for _, ip := range port.Objects("fixed_ips") {
			if id := successors.Text(ip.Text("subnet_id")); id != "" {
				successor, err = s.Describe(ctx, cloud.Subnet, id)
			}
		}
		// A port on a network that is replaced too has a successor of its own.
		if err == nil && successor != nil && successor["network_id"] == port["network_id"] {
			err = s.Addressing().Readdress(ctx, port, func(ip cloud.Object) cloud.Object {
				if id := successors.Text(ip.Text("subnet_id")); id != "" {
					return cloud.Object{"subnet_id": id}
				}
				return ip
			})
		}
	}
	return err
}

// uncover frees the addresses that a port's update is about to take from it.
func uncover(ctx context.Context, s *step) error {
	if s.external() != "" || !value.Truthy(s.Properties["fixed_ips"]) {
		return nil
	}
	port, err := s.Resource(ctx, cloud.Slot{Kind: cloud.Port})
	if port == nil {
		return err
	}
	body, err := s.body(ctx)
	if err != nil || body["fixed_ips"] == nil {
		return err
	}
	return s.Addressing().Uncover(ctx, port, body.List("fixed_ips"))
}
