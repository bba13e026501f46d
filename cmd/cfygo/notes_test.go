package cfygo

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/plugins"
)

// notePlugin's operation notes in the file "notes" that it began, waits for the
// file that its input "until" names, and notes that it ended. Its receipt is
// stored with its result, so one that finds its own has finished before.
// With the input "fickle" it also waits while the file "stuck" names its deployment, and fails if "broken" does.
func notePlugin() plugins.Plugin {
	return plugins.Plugin{
		Name: "note",
		Operations: map[string]plugins.Operation{"note.step": func(ctx context.Context, call *plugins.Call) (any, error) {
			note := func(event string) error {
				file, err := os.OpenFile("notes", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
				if err == nil {
					_, err = fmt.Fprintln(file, event, call.Operation[strings.LastIndex(call.Operation, ".")+1:],
						call.Deployment, os.Getpid())
				}
				return errors.Join(err, file.Close())
			}
			if call.Self.Runtime[call.Operation] == call.Execution {
				return nil, plugins.Fatal(errors.Join(errors.New("it had finished"), note("rerun")))
			}
			if err := note("began"); err != nil {
				return nil, err
			}
			for gate, _ := call.Inputs["until"].(string); gate != ""; time.Sleep(100 * time.Millisecond) {
				if _, err := os.Stat(gate); ctx.Err() != nil {
					return nil, ctx.Err()
				} else if err == nil {
					break
				}
			}
			if fickle, _ := call.Inputs["fickle"].(bool); fickle {
				if err := misbehave(ctx, call.Deployment); err != nil {
					return nil, err
				}
			}
			call.Self.Runtime[call.Operation] = call.Execution
			return nil, note("ended")
		}},
	}
}

func misbehave(ctx context.Context, deployment string) error {
	names := func(file string) bool {
		text, _ := os.ReadFile(file) // there may be none
		return slices.Contains(strings.Fields(string(text)), deployment)
	}
	for names("stuck") && ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
	if names("broken") {
		return plugins.Fatal(errors.New("it is broken"))
	}
	return ctx.Err()
}

func apiOf(ts *testscript.TestScript) *client.Client {
	return &client.Client{URL: ts.Getenv("CFY_GO_URL"), Token: ts.Getenv("CFY_GO_TOKEN")}
}

// installs begin COUNT BLUEPRINT starts so many, and installs end waits until
// all executions have succeeded.
func installs(ts *testscript.TestScript, _ bool, args []string) {
	ctx, api := context.Background(), apiOf(ts)
	if args[0] == "end" {
		eventually(ts, "the executions to end", func() bool {
			executions, err := api.Executions(ctx, url.Values{"_size": {"1000"}})
			for i := 0; err == nil && i < len(executions.Items); i++ {
				if e := executions.Items[i]; !e.Status.Final() {
					return false
				} else if e.Status != client.Terminated {
					ts.Fatalf("%s of %s is %s: %s", e.Workflow, e.Deployment, e.Status, e.Error)
				}
			}
			return err == nil
		})
		return
	}
	count, err := strconv.Atoi(args[1])
	for i := 0; i < count && err == nil; i++ {
		id := args[2] + strconv.Itoa(i)
		if _, err = api.CreateDeployment(ctx, id, client.NewDeployment{Blueprint: args[2]}); err == nil {
			_, err = api.StartExecution(ctx, client.NewExecution{Deployment: id, Workflow: "install"})
		}
	}
	ts.Check(err)
}

// tally 'EVENT OPERATION' COUNT MANAGER... waits until those managers have noted
// that for so many deployments. It prints each one's share, and how long it took.
func tally(ts *testscript.TestScript, _ bool, args []string) {
	began, shares := time.Now(), map[string]int{}
	eventually(ts, strings.Join(args, " "), func() bool {
		notes, _ := os.ReadFile(ts.MkAbs("notes")) // there may be none yet
		deployments := map[string]bool{}
		clear(shares)
		for _, name := range args[2:] {
			for line := range strings.Lines(string(notes)) {
				if strings.HasPrefix(line, args[0]) &&
					strings.HasSuffix(line, fmt.Sprintf(" %d\n", serversOf(ts).processes[name].Process.Pid)) {
					deployments[strings.Fields(line)[2]] = true
					shares[name]++
				}
			}
		}
		return strconv.Itoa(len(deployments)) == args[1]
	})
	fmt.Fprintln(ts.Stdout(), shares, "after", time.Since(began).Round(100*time.Millisecond))
}
