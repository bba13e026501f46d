package cfygo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

// TestOpenStack runs on the fake the scripts that TestCloudOpenStack runs on a real cloud.
func TestOpenStack(t *testing.T) { runScripts(t, "testdata/openstack", useFakeCloud) }

func TestTemplates(t *testing.T) { withEachTemplate(t, "lifecycle.txtar", useFakeCloud) }

func useFakeCloud(t *testing.T, env *testscript.Env) {
	fake := openstacktest.Start(t)
	env.Values["fakes"] = &fakes{t: t, cloud: fake}
	env.Vars = append(env.Vars, fake.Env()...)
	env.Vars = append(env.Vars, "IMAGE=cirros", "OTHER_IMAGE=debian", "EXTERNAL_NETWORK=external")
}

// withEachTemplate runs a script once for each of testdata/templates, as $TEMPLATE.
func withEachTemplate(t *testing.T, script string, setup func(*testing.T, *testscript.Env)) {
	dir, err := filepath.Abs("testdata/templates")
	templates, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil || len(templates) == 0 {
		t.Fatal("no templates: ", err)
	}
	for _, template := range templates {
		name := strings.TrimSuffix(filepath.Base(template), ".yaml")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runScripts(t, filepath.Join(dir, script), func(t *testing.T, env *testscript.Env) {
				setup(t, env)
				env.Vars = append(env.Vars, "TEMPLATE="+template, "STACK=hc-"+name)
			})
		})
	}
}

// services calls the cloud that OS_* names, and shares no code with the plugins.
type services struct {
	ts       tester
	provider *gophercloud.ProviderClient
}

// tester is the part of a script that services need.
type tester interface {
	Getenv(name string) string
	Check(err error)
	Fatalf(format string, args ...any)
}

func connect(ts tester) services {
	provider, err := openstack.AuthenticatedClient(context.Background(), gophercloud.AuthOptions{
		IdentityEndpoint: ts.Getenv("OS_AUTH_URL"), Username: ts.Getenv("OS_USERNAME"), Password: ts.Getenv("OS_PASSWORD"),
		DomainName: cmp.Or(ts.Getenv("OS_USER_DOMAIN_NAME"), "Default"), TenantName: ts.Getenv("OS_PROJECT_NAME"),
	})
	ts.Check(err)
	return services{ts, provider}
}

// call takes a path that begins with the type of its service, as in compute/servers.
func (s services) call(method, path string, body any, tolerated ...int) (status int, reply []byte) {
	service, path, _ := strings.Cut(path, "/")
	open := map[string]func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error){
		"compute": openstack.NewComputeV2, "network": openstack.NewNetworkV2, "volume": openstack.NewBlockStorageV3,
		"balancer": openstack.NewLoadBalancerV2, "heat": openstack.NewOrchestrationV1, "image": openstack.NewImageV2,
		"identity": openstack.NewIdentityV3, "dns": openstack.NewDNSV2, "objects": openstack.NewObjectStorageV1,
		"alarming": inCatalog("alarming", "v2/"), "metric": inCatalog("metric", "v1/"),
	}[service]
	client, err := open(s.provider, gophercloud.EndpointOpts{Region: s.ts.Getenv("OS_REGION_NAME")})
	s.ts.Check(err)
	answer, err := s.provider.Request(context.Background(), method, client.ServiceURL(path), &gophercloud.RequestOpts{
		JSONBody: body, KeepResponseBody: true, OkCodes: append([]int{200, 201, 202, 204, 404}, tolerated...),
		MoreHeaders: map[string]string{"X-OpenStack-Nova-API-Version": "2.60", "Accept": "application/json, */*;q=0.1"},
	})
	s.ts.Check(err)
	defer answer.Body.Close()
	reply, err = io.ReadAll(answer.Body)
	s.ts.Check(err)
	return answer.StatusCode, reply
}

// inCatalog opens a service without asking for its versions.
func inCatalog(
	serviceType, version string,
) func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error) {
	return func(provider *gophercloud.ProviderClient, at gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error) {
		at.ApplyDefaults(serviceType)
		root, err := provider.EndpointLocator(at)
		return &gophercloud.ServiceClient{ProviderClient: provider, Endpoint: root + version}, err
	}
}

// await reads a path until its status and body, as in `200 {"server": …`, match.
func (s services) await(path, pattern string) string {
	text := ""
	for start := time.Now(); time.Since(start) < 30*time.Minute; time.Sleep(min(200*time.Millisecond+time.Since(start)/5,
		3*time.Second)) {
		status, reply := s.call(http.MethodGet, path, nil)
		if text = fmt.Sprintf("%d %s", status, reply); regexp.MustCompile(pattern).MatchString(text) {
			return text
		}
	}
	s.ts.Fatalf("%s never matched %q: %s", path, pattern, text)
	return ""
}

// api METHOD PATH [BODY] calls the cloud behind the manager's back, and prints the reply.
// api await PATH REGEXP reads until the reply matches.
func api(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "await" {
		fmt.Fprintln(ts.Stdout(), connect(ts).await(args[1], args[2]))
		return
	}
	var body any
	if len(args) > 2 {
		body = json.RawMessage(args[2])
	}
	status, reply := connect(ts).call(args[0], args[1], body)
	fmt.Fprintf(ts.Stdout(), "%d %s\n", status, reply)
}

// uninstall-at-end ID keeps a script that fails from leaving a deployment in the cloud.
func uninstallAtEnd(ts *testscript.TestScript, _ bool, args []string) {
	ts.Defer(func() {
		if err := ts.Exec("cfy-go", "uninstall", args[0]); err != nil {
			ts.Logf("uninstalling %s: %v", args[0], err)
		}
	})
}

// delete-orphans-by-id deletes those too that "orphans delete --all" leaves.
func deleteOrphansByID(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("cfy-go", "orphans", "--json"))
	var orphans []struct{ ID string }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &orphans))
	args := []string{"orphans", "delete"}
	for _, orphan := range orphans {
		args = append(args, orphan.ID)
	}
	if len(orphans) > 0 {
		ts.Check(ts.Exec("cfy-go", args...))
	}
}
