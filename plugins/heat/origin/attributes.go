package origin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// reference returns what get_resource gives now, or nil if Heat does not tell.
func (r *resource) reference(ctx context.Context) (any, error) {
	switch r.kind {
	case "OS::Heat::RandomString":
		return r.ownAttribute(ctx, "value")
	case "OS::Heat::SwiftSignalHandle":
		return r.ownAttribute(ctx, "endpoint")
	case "AWS::AutoScaling::ScalingPolicy":
		return r.ownAttribute(ctx, "AlarmUrl")
	case "AWS::EC2::EIP":
		found, err := r.stack.heat.cloud.Get(ctx, cloud.FloatingIP, r.id)
		return found["floating_ip_address"], cloud.IgnoreGone(err)
	case "AWS::CloudFormation::WaitConditionHandle", "AWS::IAM::User", "AWS::AutoScaling::LaunchConfiguration",
		"AWS::EC2::EIPAssociation", "OS::Nova::FloatingIPAssociation":
		return r.storedReference(ctx)
	case loadBalancer:
		return r.name, nil
	}
	if r.nested == nil || r.is(groupKinds) {
		return cmp.Or(r.id, r.name), nil
	}
	const ownID = "OS::stack_id"
	if t := r.nested.template; r.kind != fetchedStack && t.child(t.word("outputs")).has(ownID) {
		outputs, err := r.nested.readOutputs(ctx)
		return outputs.get(ownID), err
	}
	return fmt.Sprintf("arn:openstack:heat::%s:stacks/%s/%s",
		r.stack.heat.project, url.QueryEscape(r.nested.name), r.nested.id), nil
}

// storedReference finds a reference, which never changes, in a property of another resource that is nothing else.
func (r *resource) storedReference(ctx context.Context) (any, error) {
	for _, name := range r.requiredBy {
		user := r.stack.resource(name)
		for key, given := range r.stack.template.propertiesOf(name).all() {
			if function, target := callOf(given); user == nil || !isReference(function) || target != r.name {
				continue
			}
			if stored, err := user.storedProperties(ctx); err != nil || stored.get(key) != nil {
				return stored.get(key), err
			}
		}
	}
	return nil, nil
}

// attribute returns what get_attr gives now for a name and a path below it.
func (r *resource) attribute(ctx context.Context, key string, path []any) (any, error) {
	switch {
	case r.nested != nil && strings.HasPrefix(key, "resource."):
		return r.innerAttribute(ctx, key, path)
	case r.nested != nil && r.is(groupKinds):
		return r.groupAttribute(ctx, key, path)
	case r.nested != nil && r.kind != loadBalancer:
		outputs, err := r.nested.readOutputs(ctx)
		if r.kind == fetchedStack {
			key = strings.TrimPrefix(key, "Outputs.")
		}
		return pick(outputs.get(key), path), err
	case r.is(deploymentKinds):
		return pick(r.deployment.child("output_values").get(key), path), nil
	case r.kind == remoteStack && key == "outputs":
		shown, err := r.ownAttribute(ctx, key)
		if listed, isList := shown.([]any); isList { // the stack's own field
			shown = outputsByName(listed)
		}
		return pick(shown, path), err
	case r.kind == "OS::Nova::Server" && key == "addresses":
		addresses, err := r.addresses(ctx)
		return pick(addresses, path), err
	}
	found, err := r.ownAttribute(ctx, key)
	if r.kind == "OS::Cinder::Volume" && key != "show" && key != "metadata_values" && key != "attachments_list" &&
		!strings.HasPrefix(key, "display_") {
		found = value.Text(plain(found)) // which Heat does only in a template
	}
	return pick(found, path), err
}

// ownAttribute asks Heat. Where the service has a field of that name, Heat shows the field.
func (r *resource) ownAttribute(ctx context.Context, key string) (any, error) {
	if found, known := r.attributes[key]; known {
		return found, nil
	}
	query := "?with_attr=" + url.QueryEscape(key)
	if key == "show" {
		query = ""
	}
	reply, err := r.get(ctx, query)
	if err != nil {
		return nil, err
	}
	shown := reply.child("resource").child("attributes")
	if r.attributes == nil {
		r.attributes = map[string]any{}
	}
	for name, found := range shown.all() {
		r.attributes[name] = found
	}
	if key == "show" {
		r.attributes[key] = shown
	}
	return r.attributes[key], nil
}

// addresses builds a server's attribute of that name from its ports, as Heat does.
func (r *resource) addresses(ctx context.Context) (*mapping, error) {
	client := r.stack.heat.cloud
	ports, err := client.Ports(ctx, r.id)
	if err != nil {
		return nil, err
	}
	shown, err := r.ownAttribute(ctx, "addresses")
	if err != nil {
		return nil, err
	}
	addresses := &mapping{}
	for _, port := range ports {
		network, err := client.Get(ctx, cloud.Network, port.Text("network_id"))
		if err != nil {
			return nil, err
		}
		var subnets []any
		for _, ip := range port.Objects("fixed_ips") {
			subnet, err := client.Get(ctx, cloud.Subnet, ip.Text("subnet_id"))
			if err != nil {
				return nil, err
			}
			subnets = append(subnets, ordered(map[string]any(subnet)))
		}
		var floating, fixed []any
		for _, address := range asMapping(shown).children(network.Text("name")) {
			switch {
			case address.text("OS-EXT-IPS-MAC:mac_addr") != port.Text("mac_address"):
			case address.text("OS-EXT-IPS:type") == "floating":
				floating = append(floating, address.clone().set("port", nil))
			default:
				fixed = append(fixed, address.clone().set("port", port.ID()).set("subnets", subnets).
					set("network", ordered(map[string]any(network))))
			}
		}
		for _, key := range []string{network.Text("name"), network.ID()} {
			addresses.set(key, slices.Concat(addresses.list(key), floating, fixed))
		}
	}
	return addresses, nil
}

// innerAttribute resolves "resource.NAME" and "resource.NAME.ATTRIBUTE".
func (r *resource) innerAttribute(ctx context.Context, key string, path []any) (any, error) {
	parts := strings.SplitN(key, ".", 3)
	inner := r.nested.resource(parts[1])
	if i, err := strconv.Atoi(parts[1]); r.kind == scalingGroup && err == nil && i >= 0 && i < len(r.members()) {
		inner = r.members()[i]
	}
	if len(parts) == 3 {
		path = append([]any{parts[2]}, path...)
	}
	if inner == nil {
		return nil, nil
	}
	return inner.lookUp(ctx, path)
}

// lookUp returns the attribute that a path begins with, or with no path the reference.
func (r *resource) lookUp(ctx context.Context, path []any) (any, error) {
	if len(path) == 0 {
		return r.reference(ctx)
	}
	return r.attribute(ctx, textOf(path[0]), path[1:])
}

func (r *resource) members() []*resource {
	if !r.is(resourceGroup + " " + resourceChain) {
		return r.nested.resources
	}
	return slices.SortedFunc(slices.Values(r.nested.resources), func(a, b *resource) int {
		return cmp.Or(cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
}

func (r *resource) groupAttribute(ctx context.Context, key string, path []any) (any, error) {
	switch {
	case r.is(deploymentGroupKinds):
		if strings.HasPrefix(key, "deploy_st") {
			key = strings.TrimSuffix(key, "s")
		}
		byName, _, err := r.gather(ctx, []any{key})
		return pick(byName, path), err
	case key == "current_size" && r.kind == scalingGroup:
		return json.Number(strconv.Itoa(len(r.members()))), nil
	case key == "removed_rsrc_list":
		reply, err := r.get(ctx, "/metadata")
		return append([]any{}, reply.child("metadata").list("name_blacklist")...), err
	case key == "InstanceList":
		_, addresses, err := r.gather(ctx, []any{"PublicIp"})
		return strings.Join(value.Strings(addresses), ","), err
	case key == "refs":
		_, inOrder, err := r.gather(ctx, nil)
		return pick(inOrder, path), err
	case key == "refs_map":
		byName, _, err := r.gather(ctx, nil)
		return byName, err
	case key == "attributes" || key == "outputs" && r.kind == scalingGroup:
		byName, _, err := r.gather(ctx, path)
		return byName, err
	case r.kind != scalingGroup:
		path = append([]any{key}, path...)
	}
	_, inOrder, err := r.gather(ctx, path)
	return inOrder, err
}

func (r *resource) gather(ctx context.Context, path []any) (byName *mapping, inOrder []any, err error) {
	byName, inOrder = &mapping{}, []any{}
	for _, member := range r.members() {
		found, err := member.lookUp(ctx, path)
		if err != nil {
			return nil, nil, err
		}
		byName.set(member.name, found)
		inOrder = append(inOrder, found)
	}
	return byName, inOrder, nil
}

// pick follows a path of keys and indexes, and returns nil where that leads nowhere.
func pick(from any, path []any) any {
	for _, step := range path {
		items, isList := from.([]any)
		if !isList {
			from = asMapping(from).get(textOf(step))
			continue
		}
		i, err := strconv.Atoi(textOf(step))
		if i < 0 {
			i += len(items)
		}
		if err != nil || i < 0 || i >= len(items) {
			return nil
		}
		from = items[i]
	}
	return from
}
