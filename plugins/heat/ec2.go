package heat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// Tags that OpenStack has no place for are not sent, as in Heat.
func awsCloudTypes() map[string]*cloudType {
	return map[string]*cloudType{
		"AWS::EC2::Instance": instanceType(),
		"AWS::EC2::SecurityGroup": {
			kind: cloud.SecurityGroup, finish: setEC2Rules,
			names: names{"GroupDescription": "description", "VpcId": "", "SecurityGroupIngress": "", "SecurityGroupEgress": ""},
			refs: kinds{
				"SecurityGroupIngress.SourceSecurityGroupId":   cloud.SecurityGroup,
				"SecurityGroupIngress.SourceSecurityGroupName": cloud.SecurityGroup,
				"SecurityGroupEgress.SourceSecurityGroupId":    cloud.SecurityGroup,
				"SecurityGroupEgress.SourceSecurityGroupName":  cloud.SecurityGroup,
			},
		},
		"AWS::EC2::EIP": {
			kind:     cloud.FloatingIP,
			nameless: true,
			refs:     kinds{"InstanceId": cloud.Server},
			names:    names{"Domain": "", "InstanceId": ""},
			prepare:  defaultExternalNetwork,
			links: func(ctx context.Context, s *step, p, found cloud.Object) ([]cloud.Link, error) {
				if p["InstanceId"] == nil {
					return nil, nil
				}
				return onServer(ctx, s, found.ID(), p.Text("InstanceId"))
			},
			publish: func(_ context.Context, s *step, found cloud.Object) error {
				s.runtime[plan.ResourceID], s.runtime["AllocationId"] = found["floating_ip_address"], found.ID()
				return nil
			},
		},
		"AWS::EC2::EIPAssociation": {
			refs: kinds{
				"EIP":                cloud.FloatingIP,
				"AllocationId":       cloud.FloatingIP,
				"InstanceId":         cloud.Server,
				"NetworkInterfaceId": cloud.Port,
			},
			check: oneOf("EIP", "AllocationId"),
			links: func(ctx context.Context, s *step, p, _ cloud.Object) ([]cloud.Link, error) {
				address := cmp.Or(p.Text("AllocationId"), p.Text("EIP"))
				if p["NetworkInterfaceId"] != nil {
					return []cloud.Link{cloud.Association(address, p.Text("NetworkInterfaceId"), "", false)}, nil
				}
				return onServer(ctx, s, address, p.Text("InstanceId"))
			},
		},
		"AWS::EC2::Volume": {
			kind:    cloud.Volume,
			names:   names{"AvailabilityZone": "availability_zone", "Size": "size", "Tags": "metadata"},
			refused: []string{"SnapshotId"},
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				body["metadata"], body["description"] = tagsOf(body.Objects("metadata")), body["name"]
				return nil
			},
		},
		"AWS::EC2::VolumeAttachment": attachmentType("VolumeId", "InstanceId", "Device"),
		"AWS::EC2::NetworkInterface": {
			kind: cloud.Port, refs: kinds{"SubnetId": cloud.Subnet, "GroupSet": cloud.SecurityGroup},
			names: names{"Description": "description", "GroupSet": "security_groups", "Tags": ""},
			prepare: func(ctx context.Context, s *step, body cloud.Object) error {
				ip := cloud.Object{"subnet_id": body.Take("SubnetId")}
				ip.Set("ip_address", body.Take("PrivateIpAddress"))
				subnet, err := s.Get(ctx, cloud.Subnet, ip.Text("subnet_id"))
				body["network_id"], body["fixed_ips"] = subnet["network_id"], []cloud.Object{ip}
				return err
			},
			publish: func(_ context.Context, s *step, found cloud.Object) error {
				s.runtime["PrivateIpAddress"] = cmp.Or(cloud.Addresses(found)...)
				return nil
			},
		},
		// A VPC is a network and a router of the same name.
		"AWS::EC2::VPC": {
			kind: cloud.Network, names: names{"CidrBlock": "", "Tags": ""},
			finish: finishVPC,
		},
		"AWS::EC2::Subnet": {
			kind: cloud.Subnet, refs: kinds{"VpcId": cloud.Network},
			names: names{"CidrBlock": "cidr", "VpcId": "network_id", "AvailabilityZone": "", "Tags": ""},
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				body["ip_version"] = 4
				return nil
			},
			links: func(ctx context.Context, s *step, p, found cloud.Object) ([]cloud.Link, error) {
				s.runtime["AvailabilityZone"] = p["AvailabilityZone"]
				router, err := routerOfVPC(ctx, s, p.Text("VpcId"))
				return []cloud.Link{cloud.RouterInterface(router, cloud.Subnet, found.ID())}, err
			},
		},
		"AWS::EC2::InternetGateway": {},
		"AWS::EC2::VPCGatewayAttachment": {
			refs: kinds{"VpcId": cloud.Network},
			links: func(ctx context.Context, s *step, p, _ cloud.Object) ([]cloud.Link, error) {
				router, err := routerOfVPC(ctx, s, p.Text("VpcId"))
				if err != nil {
					return nil, err
				}
				external, err := externalNetwork(ctx, s)
				return []cloud.Link{cloud.Gateway(router, external)}, err
			},
		},
	}
}

func finishVPC(ctx context.Context, s *step, network cloud.Object) error {
	slot := cloud.Slot{Kind: cloud.Router}
	build := func() (cloud.Object, error) { return cloud.Object{"name": network["name"]}, nil }
	if !s.Adopting() {
		_, err := s.Ensure(ctx, slot, build)
		return err
	}
	router, err := routerOfVPC(ctx, s, network.ID())
	if err == nil {
		_, err = s.Adoption().Take(ctx, slot, router, build)
	}
	return err
}

func routerOfVPC(ctx context.Context, s *step, id string) (string, error) {
	network, err := s.Get(ctx, cloud.Network, id)
	if err != nil {
		return "", err
	}
	return s.Lookup(ctx, cloud.Router, network.Text("name"))
}

// tagsOf turns a list of Key and Value into a mapping.
func tagsOf(tags []cloud.Object) map[string]any {
	mapping := map[string]any{}
	for _, tag := range tags {
		mapping[tag.Text("Key")] = tag.Text("Value")
	}
	return mapping
}

func setEC2Rules(ctx context.Context, s *step, group cloud.Object) error {
	properties, err := s.resolved(ctx)
	if err != nil {
		return err
	}
	var rules []cloud.Object
	for _, side := range [][2]string{{"SecurityGroupIngress", "ingress"}, {"SecurityGroupEgress", "egress"}} {
		for _, given := range properties.Objects(side[0]) {
			rule := cloud.Object{"direction": side[1], "ethertype": "IPv4"}
			for property, field := range (names{
				"IpProtocol": "protocol", "FromPort": "port_range_min", "ToPort": "port_range_max", "CidrIp": "remote_ip_prefix",
			}) {
				if given[property] != "-1" { // which means any
					rule.Set(field, given.Text(property))
				}
			}
			rule.Set("remote_group_id", cmp.Or(given.Text("SourceSecurityGroupId"), given.Text("SourceSecurityGroupName")))
			rules = append(rules, rule)
		}
	}
	return applyRules(ctx, s, group, rules)
}

func instanceType() *cloudType {
	return &cloudType{
		kind: cloud.Server, nameless: true,
		refs: kinds{
			"ImageId": cloud.Image, "InstanceType": cloud.Flavor, "KeyName": cloud.KeyPair, "SubnetId": cloud.Subnet,
			"SecurityGroups": cloud.SecurityGroup, "SecurityGroupIds": cloud.SecurityGroup,
			"Volumes.VolumeId": cloud.Volume, "BlockDeviceMappings.Ebs.SnapshotId": cloud.Snapshot,
		},
		names: names{
			"ImageId": "imageRef", "InstanceType": "flavorRef", "KeyName": "key_name", "AvailabilityZone": "availability_zone",
			"UserData": "user_data", "Tags": "metadata", "NovaSchedulerHints": "os:scheduler_hints", "Volumes": "",
		},
		check: func(p cloud.Object) error {
			if value.Truthy(p["NetworkInterfaces"]) &&
				(value.Truthy(p["SecurityGroups"]) || value.Truthy(p["SecurityGroupIds"])) {
				return errors.New("security groups cannot be given together with NetworkInterfaces")
			}
			return nil
		},
		prepare: prepareInstance, finish: finishNICs,
		links: func(_ context.Context, _ *step, p, found cloud.Object) (links []cloud.Link, _ error) {
			for _, volume := range p.Objects("Volumes") {
				links = append(links, cloud.Attachment(volume.Text("VolumeId"), found.ID(), volume.Text("Device")))
			}
			return links, nil
		},
		publish: func(ctx context.Context, s *step, found cloud.Object) error {
			err := publishServer(ctx, s, found)
			for _, name := range []string{"PrivateIp", "PublicIp", "PrivateDnsName", "PublicDnsName"} {
				s.runtime[name] = cmp.Or(s.runtime.Text("first_address"), "0.0.0.0")
			}
			s.runtime["AvailabilityZone"] = found["OS-EXT-AZ:availability_zone"]
			return err
		},
	}
}

// prepareInstance says what an instance asks for in the words of OS::Nova::Server.
func prepareInstance(ctx context.Context, s *step, body cloud.Object) error {
	body["metadata"] = tagsOf(body.Objects("metadata"))
	body["os:scheduler_hints"] = tagsOf(body.Objects("os:scheduler_hints"))
	body["security_groups"] = slices.Concat(body.List("SecurityGroups"), body.List("SecurityGroupIds"))
	interfaces := body.List("NetworkInterfaces")
	position := func(item any) int {
		index, _ := strconv.Atoi(cloud.AsObject(item).Text("DeviceIndex"))
		return index
	}
	slices.SortStableFunc(interfaces, func(a, b any) int { return position(a) - position(b) })
	for _, item := range interfaces {
		port := cmp.Or(cloud.AsObject(item).Text("NetworkInterfaceId"), value.Text(item))
		body["networks"] = append(body.List("networks"), map[string]any{"port": port})
	}
	if len(interfaces) == 0 && body["SubnetId"] != nil {
		body["networks"] = []any{map[string]any{"subnet": body["SubnetId"]}}
	}
	for _, mapping := range body.Objects("BlockDeviceMappings") {
		disk := mapping.Child("Ebs")
		translate(disk, names{
			"SnapshotId": "snapshot_id", "VolumeSize": "volume_size", "DeleteOnTermination": "delete_on_termination",
		})
		disk["device_name"] = mapping["DeviceName"]
		if disk["snapshot_id"] == nil {
			return plugins.Fatalf("resource %q: each of BlockDeviceMappings needs the SnapshotId of its Ebs", s.Instance.Node)
		}
		body["block_device_mapping"] = append(body.List("block_device_mapping"), map[string]any(disk))
	}
	translate(body, names{
		"SecurityGroups": "", "SecurityGroupIds": "", "NetworkInterfaces": "", "SubnetId": "", "BlockDeviceMappings": "",
	})
	return prepareServer(ctx, s, body, "HEAT_CFNTOOLS")
}
