package cfygo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/rogpeppe/go-internal/testscript"
)

// collection says which fields of a kind of resource tell what it is.
type collection struct {
	path, key string
	// owner is the field by which a nameless resource belongs to one listed before it.
	owner  string
	fields string
}

var collections = []collection{
	{"network/networks", "networks", "", "admin_state_up shared mtu port_security_enabled tags description"},
	{"network/subnetpools", "subnetpools", "", "prefixes default_prefixlen shared"},
	{
		"network/subnets", "subnets", "network_id",
		"network_id cidr gateway_ip enable_dhcp dns_nameservers allocation_pools host_routes subnetpool_id tags",
	},
	{
		"network/routers", "routers", "",
		"admin_state_up routes external_gateway_info.network_id external_gateway_info.enable_snat",
	},
	{"network/security-groups", "security_groups", "", "description"},
	{"network/security-group-rules", "security_group_rules", "security_group_id",
		"security_group_id direction ethertype protocol port_range_min port_range_max remote_ip_prefix remote_group_id"},
	{"compute/os-keypairs", "keypairs", "", "type"},
	{"compute/os-server-groups", "server_groups", "", "policies members"},
	{"compute/servers/detail", "servers", "", "status image.id flavor.original_name key_name metadata tags config_drive"},
	{"network/ports", "ports", "network_id",
		"network_id fixed_ips device_owner device_id security_groups port_security_enabled " +
			"allowed_address_pairs.ip_address admin_state_up tags"},
	{"network/floatingips", "floatingips", "port_id", "floating_network_id port_id fixed_ip_address"},
	{
		"volume/volumes/detail", "volumes", "",
		"size status bootable description metadata attachments.server_id attachments.device",
	},
	{"balancer/lbaas/loadbalancers", "loadbalancers", "", "vip_subnet_id vip_address provisioning_status"},
	{
		"balancer/lbaas/listeners", "listeners", "",
		"loadbalancers.id protocol protocol_port default_pool_id connection_limit",
	},
	{"balancer/lbaas/pools", "pools", "", "protocol lb_algorithm session_persistence.type"},
	{"balancer/lbaas/pools/*/members", "members", "parent", "parent address protocol_port weight subnet_id"},
	{
		"balancer/lbaas/healthmonitors", "healthmonitors", "pools.id",
		"pools.id type delay timeout max_retries url_path http_method expected_codes",
	},
	{"balancer/lbaas/l7policies", "l7policies", "", "listener_id action position"},
	{"balancer/lbaas/l7policies/*/rules", "rules", "parent", "parent type compare_type value invert"},
}

var (
	// ours is what only cfy-go adds to a resource.
	ours = regexp.MustCompile(` ?\[cfy-go:[^\]]*\]|"cfy-go-mark":"[^"]*",?`)
	// random is the end of a physical name, and anyID an id of something outside the stack.
	random = regexp.MustCompile(`-[a-z2-7]{12}\b`)
	anyID  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// plain must come after ids are dealt with, as one in thirty ends like a physical name.
func plain(text string) string { return random.ReplaceAllString(ours.ReplaceAllString(text, ""), "") }

// inventory STACK prints, one a line, the resources that are named after a stack
// and those that belong to them. Names stand for ids, so equivalent stacks give equal text.
func inventory(ts *testscript.TestScript, _ bool, args []string) {
	s, names := connect(ts), map[string]string{}
	var lines, parents []string
	for _, c := range collections {
		items := s.items(c, parents)
		parents = nil
		for _, item := range items {
			name, _ := item["name"].(string)
			id, _ := item["id"].(string)
			if !strings.HasPrefix(name, args[0]+"-") && names[anyID.FindString(fmt.Sprint(pick(item, c.owner)))] == "" {
				continue
			}
			if item["device_owner"] == "network:dhcp" { // it comes in the background
				continue
			}
			label := c.key + ":" + plain(anyID.ReplaceAllString(name, ""))
			names[cmp.Or(id, name)], parents = label, append(parents, id)
			for field := range strings.FieldsSeq(c.fields) {
				text, err := json.Marshal(pick(item, field))
				ts.Check(err)
				label += " " + field + "=" + string(text)
			}
			lines = append(lines, label)
		}
	}
	for i, line := range lines {
		lines[i] = plain(anyID.ReplaceAllStringFunc(line, func(id string) string { return cmp.Or(names[id], id) }))
	}
	slices.Sort(lines)
	fmt.Fprint(ts.Stdout(), strings.Join(append(lines, ""), "\n"))
}

// holdings prints all that the project has, and every flavor, as one "COLLECTION ID NAME" a line.
func holdings(ts *testscript.TestScript, _ bool, _ []string) {
	s := connect(ts)
	project, err := s.provider.GetAuthResult().(tokens.CreateResult).ExtractProject()
	ts.Check(err)
	var lines []string
	for _, c := range append(slices.Clone(collections),
		collection{path: "compute/flavors?is_public=None", key: "flavors"}) {
		for _, item := range s.items(c, nil) {
			if owner, told := item["project_id"]; !told || owner == project.ID {
				lines = append(lines, fmt.Sprintln(c.key, item["id"], item["name"]))
			}
		}
	}
	slices.Sort(lines)
	fmt.Fprint(ts.Stdout(), strings.Join(lines, ""))
}

// items lists a collection, or where its path has a star, that of each parent.
func (s services) items(c collection, parents []string) (all []map[string]any) {
	if !strings.Contains(c.path, "*") {
		parents = []string{""}
	}
	for _, parent := range parents {
		var page map[string]json.RawMessage
		var items []map[string]any
		_, reply := s.call(http.MethodGet, strings.Replace(c.path, "*", parent, 1), nil)
		s.ts.Check(json.Unmarshal(reply, &page))
		s.ts.Check(json.Unmarshal(page[c.key], &items))
		for _, item := range items {
			wrapped, _ := item["keypair"].(map[string]any)
			maps.Copy(item, wrapped)
			item["parent"] = parent
		}
		all = append(all, items...)
	}
	return all
}

// pick follows a dotted path through mappings, and through each item of a list.
func pick(v any, path string) any {
	if items, isList := v.([]any); isList {
		picked := make([]any, len(items))
		for i, item := range items {
			picked[i] = pick(item, path)
		}
		return picked
	}
	key, rest, deeper := strings.Cut(path, ".")
	mapping, _ := v.(map[string]any)
	if deeper {
		return pick(mapping[key], rest)
	}
	return mapping[key]
}

// heat create STACK FILE has the cloud's Heat create a stack, and prints its
// outputs. So does heat update. heat delete STACK returns once it is gone.
func heatStack(ts *testscript.TestScript, _ bool, args []string) {
	s, path := connect(ts), "heat/stacks/"+args[1]
	if args[0] == "delete" {
		deleteStack(s, path)
		return
	}
	if args[0] == "update" {
		_, found := s.call(http.MethodGet, path, nil)
		id := regexp.MustCompile(regexp.QuoteMeta(args[1]) + "(/" + anyID.String() + ")").FindSubmatch(found)[1]
		s.call(http.MethodPut, path+string(id), map[string]any{"template": ts.ReadFile(args[2])})
	} else {
		s.call(http.MethodPost, "heat/stacks", map[string]any{"stack_name": args[1], "template": ts.ReadFile(args[2])})
		ts.Defer(func() { deleteStack(s, path) })
	}
	action := strings.ToUpper(args[0])
	reply := s.await(path, action+`_(COMPLETE|FAILED)`)
	var shown struct {
		Stack struct {
			Status  string `json:"stack_status"`
			Outputs []struct {
				Key   string `json:"output_key"`
				Value any    `json:"output_value"`
			}
		}
	}
	ts.Check(json.Unmarshal([]byte(reply[len("200"):]), &shown))
	if shown.Stack.Status != action+"_COMPLETE" {
		ts.Fatalf("Heat failed: %s", reply)
	}
	outputs := map[string]any{}
	for _, output := range shown.Stack.Outputs {
		outputs[output.Key] = output.Value
	}
	ts.Check(json.NewEncoder(ts.Stdout()).Encode(map[string]any{"deployment_id": args[1], "outputs": outputs}))
}

// deleteStack goes by the stack's id, as the redirect from its name would turn the DELETE into a GET.
func deleteStack(s services, path string) {
	var shown struct{ Stack struct{ ID string } }
	if status, reply := s.call(http.MethodGet, path, nil); status == http.StatusOK {
		s.ts.Check(json.Unmarshal(reply, &shown))
		s.call(http.MethodDelete, path+"/"+shown.Stack.ID, nil)
		s.await(path, `^404`)
	}
}
