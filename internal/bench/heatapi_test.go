//go:build cloud

package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
)

const (
	burstStacks, burstResources = 200, 20
	listedStacks                = 1000
	// clients is how many send at once. With more, Heat's engine does not answer its API in time.
	clients = 20
)

// orchestration is one service of Heat's API, and the stacks that have been made there.
type orchestration struct {
	*gophercloud.ServiceClient
	b *testing.B
	// pids lists its processes, with commas.
	pids string
	// tag is on each of the stacks.
	tag string
}

// BenchmarkHeatAPI sends the same requests to the Heat of the cloud that OS_* names, and to a daemon.
// CFY_GO_BENCH_HEAT is a pattern for pgrep that finds Heat's engine and API.
func BenchmarkHeatAPI(b *testing.B) {
	processes, s := os.Getenv("CFY_GO_BENCH_HEAT"), samples{}
	if processes == "" {
		b.Skip("CFY_GO_BENCH_HEAT names no processes")
	}
	for b.Loop() {
		heat, ours := reachBoth(b, processes)
		compare := func(unit string, measure func(orchestration) float64) {
			own, peer := measure(ours), measure(heat)
			s.add(unit, own)
			s.add(unit+"-heat", peer)
			s.add(unit+"-ratio", peer/own)
			b.Logf("%s: %.1f, and Heat %.1f", unit, own, peer)
		}

		peaks := map[string]float64{}
		compare("burst-s", func(o orchestration) (seconds float64) {
			seconds, peaks[o.pids] = o.burst()
			return seconds
		})
		compare("burst-MiB", func(o orchestration) float64 { return peaks[o.pids] })
		compare("show-ms", func(o orchestration) float64 { return o.timeRead(o.pathOf("burst-0"), 50) })
		compare("nested-ms", orchestration.timeNested)
		compare("list-ms", orchestration.timeList)
		ours.deleteAll()
		heat.deleteAll()
	}
	s.report(b)
}

func reachBoth(b *testing.B, processes string) (heat, ours orchestration) {
	provider, err := openstack.AuthenticatedClient(b.Context(), gophercloud.AuthOptions{
		IdentityEndpoint: os.Getenv("OS_AUTH_URL"), DomainName: os.Getenv("OS_USER_DOMAIN_NAME"), AllowReauth: true,
		Username: os.Getenv("OS_USERNAME"), Password: os.Getenv("OS_PASSWORD"), TenantName: os.Getenv("OS_PROJECT_NAME"),
	})
	check(b, err)
	theirs, err := openstack.NewOrchestrationV1(provider, gophercloud.EndpointOpts{Region: os.Getenv("OS_REGION_NAME")})
	check(b, err)

	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(b, err)
	check(b, free.Close())
	d := serve(b, "cfy-go", b.TempDir(), "--heat-listen", free.Addr().String(), "--heat-max-stacks", "0")
	time.Sleep(time.Second) // this listener comes after the one that has answered
	_, project, _ := strings.Cut(theirs.Endpoint, "/v1/")
	endpoint := fmt.Sprint("http://", free.Addr(), "/v1/", project)
	own := &gophercloud.ServiceClient{ProviderClient: provider, Endpoint: endpoint}

	tag := "bench-" + rand.Text()[:6]
	pids := measure(b, "pgrep", "-d,", "-f", processes).output
	return orchestration{theirs, b, pids, tag}, orchestration{own, b, d.pid, tag}
}

func (o orchestration) create(name, resources string) error {
	request := map[string]any{
		"stack_name": o.tag + name, "tags": o.tag, "timeout_mins": 240,
		"template": "heat_template_version: 2018-08-31\n" + resources,
	}
	_, err := o.Post(o.b.Context(), o.ServiceURL("stacks"), request, new(any), nil) //nolint:bodyclose // it is read
	return err
}

type listedStack struct {
	ID   string
	Name string `json:"stack_name"`
}

func (o orchestration) list(query string) []listedStack {
	var reply struct{ Stacks []listedStack }
	url := o.ServiceURL("stacks?tags_any=" + o.tag + query)
	_, err := o.Get(o.b.Context(), url, &reply, nil) //nolint:bodyclose // it is read
	check(o.b, err)
	return reply.Stacks
}

func (o orchestration) pathOf(name string) string {
	return "stacks/" + o.tag + name + "/" + o.list("&name=" + o.tag + name)[0].ID
}

// settle asks seldom enough not to slow the service down, and often enough to be within a fiftieth.
func (o orchestration) settle(began time.Time) {
	for len(o.list("&status=IN_PROGRESS&limit=1")) > 0 {
		time.Sleep(max(time.Since(began)/50, 20*time.Millisecond))
	}
	if failed := len(o.list("&status=FAILED")); failed > 0 { // as Heat's do when it runs out of database connections
		o.b.Logf("%d stacks have failed at %s, which only shortens its times", failed, o.Endpoint)
	}
}

func (o orchestration) burst() (seconds, peakMiB float64) {
	resources := "outputs: {first: {value: {get_attr: [r0, value]}}}\nresources:\n"
	for i := range burstResources {
		resources += fmt.Sprintf("  r%d: {type: OS::Heat::RandomString}\n", i)
	}
	watching, stop := context.WithCancel(o.b.Context())
	peak := make(chan float64)
	go func() { peak <- o.watchMemory(watching) }()

	began := time.Now()
	inParallel(o.b, clients, burstStacks, func(id string) error { return o.create("burst-"+id, resources) })
	o.settle(began)
	seconds = time.Since(began).Seconds()
	stop()
	return seconds, <-peak
}

func (o orchestration) watchMemory(ctx context.Context) (peakMiB float64) {
	for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
		var sum float64
		for field := range strings.FieldsSeq(measure(o.b, "ps", "-o", "rss=", "-p", o.pids).output) {
			resident, _ := strconv.ParseFloat(field, 64)
			sum += resident / 1024
		}
		peakMiB = max(peakMiB, sum)
	}
	return peakMiB
}

// timeRead returns the median in milliseconds.
func (o orchestration) timeRead(path string, times int) float64 {
	var took []float64
	for range times {
		began := time.Now()
		_, err := o.Get(o.b.Context(), o.ServiceURL(path), &struct{}{}, nil) //nolint:bodyclose // it is read
		check(o.b, err)
		took = append(took, time.Since(began).Seconds()*1000)
	}
	return percentile(took, 50)
}

// timeNested lists 25 groups of 40, as Heat pauses for each member of a group.
func (o orchestration) timeNested() float64 {
	check(o.b, o.create("nested", `resources:
  outer:
    type: OS::Heat::ResourceGroup
    properties:
      count: 25
      resource_def:
        type: OS::Heat::ResourceGroup
        properties: {count: 40, resource_def: {type: OS::Heat::RandomString}}
`))
	o.settle(time.Now())
	return o.timeRead(o.pathOf("nested")+"/resources?nested_depth=2", 7)
}

// timeList first adds empty stacks to those that are there.
func (o orchestration) timeList() float64 {
	inParallel(o.b, clients, listedStacks-len(o.list("")), func(id string) error { return o.create("empty-"+id, "") })
	o.settle(time.Now())
	return o.timeRead("stacks", 7)
}

func (o orchestration) deleteAll() {
	stacks := o.list("")
	inParallel(o.b, clients, len(stacks), func(number string) error {
		i, _ := strconv.Atoi(number)
		url := o.ServiceURL("stacks", stacks[i].Name, stacks[i].ID)
		_, err := o.Delete(o.b.Context(), url, nil) //nolint:bodyclose // there is none
		return err
	})
	o.settle(time.Now())
}
