package cfygo

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/rogpeppe/go-internal/testscript"
)

// stack-facts STACK [ENDPOINT] prints a stack's id, its outputs, and each resource at any depth with its stack and
// its id. It asks the catalog's Heat, or what listens at ENDPOINT.
func stackFacts(ts *testscript.TestScript, _ bool, args []string) {
	api, err := openstack.NewOrchestrationV1(connect(ts).provider,
		gophercloud.EndpointOpts{Region: ts.Getenv("OS_REGION_NAME")})
	ts.Check(err)
	if _, project, _ := strings.Cut(api.Endpoint, "/v1/"); len(args) > 1 {
		api.Endpoint = args[1] + "/v1/" + project
	}
	get := func(path string, into any) {
		_, err := api.Get(context.Background(), api.Endpoint+path, into, nil) //nolint:bodyclose // Get closes it
		ts.Check(err)
	}
	var shown struct {
		Stack struct {
			ID      string
			Outputs []struct {
				Key   string `json:"output_key"`
				Value any    `json:"output_value"`
			}
		}
	}
	var listed struct {
		Resources []struct {
			Name  string `json:"resource_name"`
			ID    string `json:"physical_resource_id"`
			Links []struct{ Rel, Href string }
		}
	}
	get("stacks/"+args[0], &shown)
	get("stacks/"+args[0]+"/"+shown.Stack.ID+"/resources?nested_depth=5", &listed)
	lines := []string{"stack " + shown.Stack.ID}
	for _, output := range shown.Stack.Outputs {
		text, err := json.Marshal(output.Value)
		ts.Check(err)
		lines = append(lines, fmt.Sprintf("output %s %s", output.Key, text))
	}
	for _, resource := range listed.Resources {
		for _, link := range resource.Links {
			if _, stack, _ := strings.Cut(link.Href, "/stacks/"); link.Rel == "stack" {
				lines = append(lines, fmt.Sprintf("resource %s %s %s", stack, resource.Name, resource.ID))
			}
		}
	}
	slices.Sort(lines)
	fmt.Fprintln(ts.Stdout(), strings.Join(lines, "\n"))
}

// while-visiting URL COMMAND... runs a script's command while a loop fetches a page, and fails if a request does.
func whileVisiting(ts *testscript.TestScript, _ bool, args []string) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	outcomes := make(chan map[string]int, 1)
	go func() {
		visitor := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
		seen := map[string]int{}
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			reply, err := visitor.Get(args[0])
			if err != nil {
				seen[err.Error()]++
				continue
			}
			_, err = io.Copy(io.Discard, reply.Body)
			seen[fmt.Sprint(reply.StatusCode, " ", errors.Join(err, reply.Body.Close()))]++
		}
		outcomes <- seen
	}()
	if args[1] == "with-kills" {
		withKills(ts, false, args[2:])
	} else {
		ts.Check(ts.Exec(args[1], args[2:]...))
	}
	stop()
	seen := <-outcomes
	if ts.Logf("requests: %v", seen); !slices.Equal(slices.Collect(maps.Keys(seen)), []string{"200 <nil>"}) {
		ts.Fatalf("not every request was answered: %v", seen)
	}
}

// with-kills COUNT LONGEST REGEXP ... -- ARGUMENTS... repeats cfy-go until it succeeds. For each triple it is first
// killed COUNT times, within LONGEST of printing a line that matches.
func withKills(ts *testscript.TestScript, _ bool, args []string) {
	end := slices.Index(args, "--")
	for phase := range slices.Chunk(args[:end], 3) {
		count, badCount := strconv.Atoi(phase[0])
		longest, badDuration := time.ParseDuration(phase[1])
		ts.Check(errors.Join(badCount, badDuration))
		for range count {
			killAfter(ts, regexp.MustCompile(phase[2]), rand.N(longest), args[end+1:])
		}
	}
	ts.Check(ts.Exec("cfy-go", args[end+1:]...))
}

func killAfter(ts *testscript.TestScript, cue *regexp.Regexp, delay time.Duration, args []string) {
	victim := exec.Command("cfy-go", args...)
	victim.Env = append(os.Environ(), "HOME="+ts.Getenv("HOME"))
	out, err := victim.StdoutPipe()
	victim.Stderr = victim.Stdout
	ts.Check(errors.Join(err, victim.Start()))
	var said []string
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if said = append(said, lines.Text()); cue.Match(lines.Bytes()) {
			time.AfterFunc(delay, func() { _ = victim.Process.Kill() }) // it may have ended
		}
	}
	if _ = victim.Wait(); victim.ProcessState.Exited() {
		ts.Fatalf("it has ended before it could be killed:\n%s", strings.Join(said, "\n"))
	}
	ts.Logf("killed after: %s", said[len(said)-1])
}
