package cfygo

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/internal/datadir"
)

// owned begin, while no daemon runs, learns the mark of the store in $DATA.
// After that, owned prints what carries that mark in the cloud that OS_* names,
// as one "COLLECTION ID" a line. It shares no code with the plugin.
func owned(ts *testscript.TestScript, _ bool, args []string) {
	ctx := context.Background()
	if len(args) > 0 {
		s, err := datadir.Dir(ts.Getenv("DATA")).OpenStore(ctx, "")
		ts.Check(err)
		ts.Setenv("MARK", "cfy-"+s.ID())
		ts.Check(s.Close())
		return
	}
	fmt.Fprint(ts.Stdout(), strings.Join(listOwned(ts), ""))
}

func listOwned(ts *testscript.TestScript) (lines []string) {
	ctx := context.Background()
	compute, network := logIn(ts)
	list := func(service *gophercloud.ServiceClient, collection, path string) {
		var reply map[string][]map[string]json.RawMessage
		_, err := service.Get(ctx, service.ServiceURL(path), &reply, nil) //nolint:bodyclose // Get reads and closes it
		ts.Check(err)
		for _, item := range reply[collection] {
			if strings.Contains(string(item["description"])+string(item["metadata"]), ts.Getenv("MARK")) {
				lines = append(lines, fmt.Sprintf("%s %s\n", collection, item["id"]))
			}
		}
	}
	list(compute, "servers", "servers/detail")
	for _, collection := range []string{"networks", "subnets", "routers", "ports", "floatingips", "security_groups"} {
		list(network, collection, strings.ReplaceAll(collection, "_", "-"))
	}
	return lines
}

func logIn(ts *testscript.TestScript) (compute, network *gophercloud.ServiceClient) {
	provider := connect(ts).provider
	where := gophercloud.EndpointOpts{Region: ts.Getenv("OS_REGION_NAME")}
	compute, err := openstack.NewComputeV2(provider, where)
	ts.Check(err)
	network, err = openstack.NewNetworkV2(provider, where)
	ts.Check(err)
	return compute, network
}

// server stop|start ID powers a server off or on, behind the manager's back.
func server(ts *testscript.TestScript, _ bool, args []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	compute, _ := logIn(ts)
	if args[0] == "stop" {
		ts.Check(servers.Stop(ctx, compute, args[1]).ExtractErr())
		ts.Check(servers.WaitForStatus(ctx, compute, args[1], "SHUTOFF"))
	} else {
		ts.Check(servers.Start(ctx, compute, args[1]).ExtractErr())
	}
}
