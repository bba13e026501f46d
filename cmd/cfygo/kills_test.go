package cfygo

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/datadir"
)

// victim is a daemon that is started again whenever it has been killed.
type victim struct {
	ts      *testscript.TestScript
	process *exec.Cmd
	api     *client.Client
	// variables are added to the test's own.
	variables []string
}

func (v *victim) start() {
	dir := datadir.Dir(v.ts.Getenv("DATA"))
	v.process = exec.Command("cfy-go", "serve", "--data-dir", string(dir), "--listen", "127.0.0.1:0")
	v.process.Env = append(os.Environ(), v.variables...)
	v.ts.Check(v.process.Start())
	for running := false; !running; time.Sleep(10 * time.Millisecond) {
		v.api.URL, running = dir.Daemon()
	}
	token, err := os.ReadFile(dir.Path(datadir.TokenFile))
	v.ts.Check(err)
	v.api.Token = strings.TrimSpace(string(token))
}

func (v *victim) kill() {
	v.ts.Check(v.process.Process.Kill())
	_ = v.process.Wait() // it tells of the signal
}

// kill-at-random COUNT LONGEST takes the blueprint in app through whole lives
// until the daemon has been killed COUNT times, each within LONGEST of its start.
// A workflow is spared after a few, so that the kills spread over many.
func killAtRandom(ts *testscript.TestScript, _ bool, args []string) {
	const killsPerWorkflow = 7
	wanted, badCount := strconv.Atoi(args[0])
	longest, badDuration := time.ParseDuration(args[1])
	ts.Check(errors.Join(badCount, badDuration))
	ctx, v := context.Background(), &victim{ts: ts, api: &client.Client{}}
	v.start()
	defer func() { v.kill() }()
	ts.Check(ts.Exec("cfy-go", "blueprints", "upload", "app", "-b", "app"))
	_, err := v.api.CreateDeployment(ctx, "app", client.NewDeployment{Blueprint: "app", Inputs: value.Map{
		"image": ts.Getenv("IMAGE"), "flavor": ts.Getenv("FLAVOR"), "external": ts.Getenv("EXTERNAL_NETWORK"),
	}})
	ts.Check(err)
	for kills := 0; kills < wanted; {
		for _, step := range []struct {
			workflow       string
			delta, servers int
		}{{"install", 0, 1}, {"scale", 1, 2}, {"scale", -1, 1}, {"uninstall", 0, 0}} {
			request := client.NewExecution{Deployment: "app", Workflow: step.workflow}
			if step.delta != 0 {
				request.Parameters = value.Map{"scalable_entity_name": "web", "delta": int64(step.delta)}
			}
			execution, err := v.api.StartExecution(ctx, request)
			for spare := min(kills+killsPerWorkflow, wanted); err == nil && !execution.Status.Final(); {
				time.Sleep(rand.N(longest))
				if execution, err = v.api.Execution(ctx, execution.ID); err == nil && !execution.Status.Final() && kills < spare {
					v.kill()
					v.start()
					kills++
				}
			}
			ts.Check(err)
			if execution.Status != client.Terminated {
				ts.Fatalf("%s is %s: %s", step.workflow, execution.Status, execution.Error)
			}
			ts.Logf("%s ended after %d kills in all", step.workflow, kills)
			expectOwned(ts, step.servers)
		}
	}
}

// install-with-kills DEPLOYMENT COUNT kills the daemon COUNT times during one install, each time soon after
// a request has reached moto.
func installWithKills(ts *testscript.TestScript, _ bool, args []string) {
	wanted, err := strconv.Atoi(args[1])
	ts.Check(err)
	ctx, v := context.Background(), &victim{ts: ts, api: &client.Client{}}
	for _, name := range []string{"HOME", "TMPDIR", "AWS_ENDPOINT_URL"} {
		v.variables = append(v.variables, name+"="+ts.Getenv(name))
	}
	v.start()
	defer func() { v.kill() }()
	execution, err := v.api.StartExecution(ctx, client.NewExecution{Deployment: args[0], Workflow: "install"})
	kills := 0
	for ; err == nil && !execution.Status.Final(); execution, err = v.api.Execution(ctx, execution.ID) {
		select {
		case <-ts.Value("fakes").(*fakes).awsRequests:
			if kills < wanted {
				time.Sleep(rand.N(100 * time.Millisecond))
				v.kill()
				v.start()
				kills++
			}
		case <-time.After(time.Second):
		}
	}
	ts.Check(err)
	if execution.Status != client.Terminated || kills < wanted {
		ts.Fatalf("the install is %s after %d kills: %s", execution.Status, kills, execution.Error)
	}
}

func expectOwned(ts *testscript.TestScript, servers int) {
	want, have := map[string]int{}, map[string]int{}
	if servers > 0 {
		want = map[string]int{
			"servers":         servers,
			"ports":           servers,
			"floatingips":     servers,
			"networks":        1,
			"subnets":         1,
			"routers":         1,
			"security_groups": 1,
		}
	}
	for _, resource := range listOwned(ts) {
		have[strings.Fields(resource)[0]]++
	}
	if !maps.Equal(have, want) {
		ts.Fatalf("the cloud holds %v, not %v", have, want)
	}
}
