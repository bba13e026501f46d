package cfygo

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

var (
	ana = openstacktest.User{Name: "ana", Project: "shop", Roles: []string{"member"}}

	servingHeat = regexp.MustCompile(`serving Heat's API.* url="?(http://[^/]+)`)
)

// orchestrator is a daemon in Heat's place, on a fake cloud.
type orchestrator struct {
	t       *testing.T
	cloud   *openstacktest.Cloud
	dir     string
	process *exec.Cmd
	url     string
}

func startOrchestrator(t *testing.T, flags ...string) *orchestrator {
	t.Parallel()
	o := &orchestrator{t: t, cloud: openstacktest.Start(t), dir: t.TempDir()}
	o.start(flags...)
	t.Cleanup(o.kill)
	return o
}

func (o *orchestrator) start(flags ...string) {
	args := []string{"serve", "--data-dir", o.dir, "--listen", "127.0.0.1:0", "--heat-listen", "127.0.0.1:0"}
	o.process = exec.Command("cfy-go", append(args, flags...)...)
	o.process.Env = append(os.Environ(), o.cloud.Env()...)
	log, err := o.process.StderrPipe()
	o.check(err)
	o.check(o.process.Start())
	var said bytes.Buffer
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if match := servingHeat.FindStringSubmatch(lines.Text()); match != nil {
			o.url = match[1]
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	o.t.Fatalf("the daemon has ended: %s", &said)
}

func (o *orchestrator) kill() {
	o.check(o.process.Process.Kill())
	_ = o.process.Wait() // it tells of the signal
}

func (o *orchestrator) check(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

// as returns gophercloud's client, with a new token of a user's.
func (o *orchestrator) as(user openstacktest.User) *gophercloud.ServiceClient {
	provider := &gophercloud.ProviderClient{TokenID: o.cloud.IssueToken(user)}
	return &gophercloud.ServiceClient{ProviderClient: provider, Endpoint: o.url + "/v1/" + user.Project + "/"}
}

func templateOf(text string) *stacks.Template {
	return &stacks.Template{TE: stacks.TE{Bin: []byte(text)}}
}

func (o *orchestrator) create(api *gophercloud.ServiceClient, request stacks.CreateOpts) (id string) {
	o.t.Helper()
	created, err := stacks.Create(o.t.Context(), api, request).Extract()
	o.check(err)
	return created.ID
}

// settle waits until nothing is in progress, and then wants a status. A stack that is not found is "gone".
func (o *orchestrator) settle(api *gophercloud.ServiceClient, name, want string) *stacks.RetrievedStack {
	o.t.Helper()
	for ; ; time.Sleep(20 * time.Millisecond) {
		stack, err := stacks.Find(o.t.Context(), api, name).Extract()
		if gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
			stack, err = &stacks.RetrievedStack{Status: "gone"}, nil
		}
		o.check(err)
		if stack.Status == want || stack.Status == "DELETE_COMPLETE" && want == "gone" { // it went during the redirect
			return stack
		} else if !strings.HasSuffix(stack.Status, "IN_PROGRESS") {
			o.t.Fatalf("%s is %s, want %s: %s", name, stack.Status, want, stack.StatusReason)
		}
	}
}

// remove deletes a stack, and wants the cloud as it was. The trust is given back just after the stack has gone.
func (o *orchestrator) remove(api *gophercloud.ServiceClient, name, id string) {
	o.t.Helper()
	o.check(stacks.Delete(o.t.Context(), api, name, id).ExtractErr())
	o.settle(api, name, "gone")
	for deadline := time.Now().Add(time.Minute); len(o.cloud.Leaks()) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.t.Fatalf("the cloud still holds %q", o.cloud.Leaks())
		}
	}
}

// send returns the status and the body of the answer, after any redirect.
func (o *orchestrator) send(token, method, path, body string) (int, string) {
	o.t.Helper()
	request, err := http.NewRequestWithContext(o.t.Context(), method, o.url+path, strings.NewReader(body))
	o.check(err)
	request.Header.Set("X-Auth-Token", token)
	reply, err := http.DefaultClient.Do(request)
	o.check(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	o.check(err)
	return reply.StatusCode, string(text)
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
