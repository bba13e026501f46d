//go:build cloud

package cfygo

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/cfy-go/cfy-go/plugins/heat"
)

var rewriteSurvival = flag.Bool("rewrite-survival", false, "record what TestCloudSurvival sees in "+survivalFile)

// typesAtOnce is how many types are tried side by side.
const typesAtOnce = 4

// TestCloudSurvival changes each property of each type under Heat and under cfy-go, and compares what
// survives. Its subtests are TYPE/schema, TYPE/heat and TYPE/cfy-go. Alone, the last is held to the recorded table.
func TestCloudSurvival(t *testing.T) {
	book, declared := readSamples(t), declaredTypes(t, heat.New())
	var recording sync.Mutex
	record := func(typeName string, rows []survivalRow) {
		recording.Lock()
		defer recording.Unlock()
		others := slices.DeleteFunc(readSurvival(t), func(r survivalRow) bool { return r.typeName == typeName })
		all := slices.Concat(others, rows)
		slices.SortStableFunc(all, func(a, b survivalRow) int { return cmp.Compare(a.typeName, b.typeName) })
		text := "# Written by TestCloudSurvival with -rewrite-survival: type, property, Heat's schema, Heat, cfy-go.\n"
		for _, r := range all {
			text += fmt.Sprintf("%s\t%s\t%s\t%s\t%s\n", r.typeName, r.property, r.schema, r.heat, r.ours)
		}
		if err := os.WriteFile(survivalFile, []byte(text), 0o600); err != nil {
			t.Error(err)
		}
	}
	for _, last := range []bool{false, true} {
		var running sync.WaitGroup
		slots := make(chan struct{}, typesAtOnce)
		if last {
			slots = make(chan struct{}, 1)
		}
		for _, typeName := range slices.Sorted(maps.Keys(book.Types)) {
			if of := book.Types[typeName]; of.Last != last || of.Unavailable != "" {
				continue
			}
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				t.Run(typeName, func(t *testing.T) {
					(&stackTest{T: t}).skipWithout(book.Types[typeName].Needs)
					recording.Lock()
					rows := readSurvival(t)
					recording.Unlock()
					rows = slices.DeleteFunc(rows, func(r survivalRow) bool { return r.typeName != typeName })
					trial := &trial{book: book, typeName: typeName, declared: declared[typeName], rows: rows}
					for i, side := range []func(*testing.T){trial.readSchema, trial.underHeat, trial.underOurs} {
						if t.Run([]string{"schema", "heat", "cfy-go"}[i], side) && *rewriteSurvival {
							record(typeName, trial.rows)
						}
					}
				})
			})
		}
		running.Wait()
	}
}

// trial is the test of one type.
type trial struct {
	book     sampleBook
	typeName string
	declared declaredType
	rows     []survivalRow
}

// stackTest is one stack of a trial, and a tester.
type stackTest struct {
	*testing.T
	variables map[string]string
	// colliding counts the samples whose successors cannot be made.
	colliding int
	templates [2]string
}

func (s *stackTest) Getenv(name string) string { return cmp.Or(s.variables[name], os.Getenv(name)) }

func (s *stackTest) Check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (tr *trial) login(t *testing.T) *stackTest {
	s := &stackTest{T: t, variables: cloudSettings()}
	project, err := connect(s).provider.GetAuthResult().(tokens.CreateResult).ExtractProject()
	s.Check(err)
	s.variables["PROJECT"] = project.ID
	if tr.book.Types[tr.typeName].Admin {
		v := s.variables
		v["OS_USERNAME"], v["OS_PASSWORD"] = v["ADMIN_USER"], v["ADMIN_PASSWORD"]
		v["OS_PROJECT_NAME"] = v["ADMIN_PROJECT"]
	}
	return s
}

// stackUpdate returns how a stack's update ended, and the resources that it replaced or set out to.
type stackUpdate func(*stackTest) (ended outcome, lost []string)

// eachStack returns the outcome of each property that has a sample.
func (tr *trial) eachStack(t *testing.T, collideTogether bool, update stackUpdate) map[string]outcome {
	samples, stacks := tr.book.Types[tr.typeName].Samples, [][]int{nil, nil}
	for i, s := range samples {
		switch {
		case s.Collides && collideTogether:
			stacks[1] = append(stacks[1], i)
		case s.Collides || s.Alone:
			stacks = append(stacks, []int{i})
		default:
			stacks[0] = append(stacks[0], i)
		}
	}
	outcomes := map[string]outcome{}
	for n, chosen := range slices.DeleteFunc(stacks, func(chosen []int) bool { return chosen == nil }) {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			s := tr.login(t)
			s.variables["STACK"] = fmt.Sprintf("sv-%s-%d", strings.ToLower(strings.ReplaceAll(tr.typeName, "::", "")), n)
			s.templates = tr.book.templates(tr.typeName, chosen, s.Getenv)
			first := samples[chosen[0]]
			if first.Collides {
				s.colliding = len(chosen)
			}
			ended, lost := update(s)
			if ended != kept && !first.Alone && !first.Collides {
				t.Fatalf("the update is %s", ended)
			}
			if fixtures := slices.DeleteFunc(slices.Clone(lost), sampleResource.MatchString); len(fixtures) > 0 {
				t.Errorf("%v did not change, but did not survive", fixtures)
			}
			for _, i := range chosen {
				result := ended
				if slices.Contains(lost, sampleName(i)) {
					result = map[outcome]outcome{kept: replaced, failed: stuck}[ended]
				}
				if !heatKeeps(result) && len(samples[i].To) > 1 {
					t.Errorf("%s is %s, and so cannot speak for several properties", sampleName(i), result)
				}
				for property := range samples[i].To {
					outcomes[property] = result
				}
			}
		})
	}
	return outcomes
}

var sampleResource = regexp.MustCompile(`sample\d+`)

// readSchema makes a row for each property.
func (tr *trial) readSchema(t *testing.T) {
	schemas, of := tr.schemas(tr.login(t)), tr.book.Types[tr.typeName]
	var rows []survivalRow
	for _, property := range slices.Sorted(maps.Keys(schemas)) {
		row := survivalRow{tr.typeName, property, schemas[property], untried, untried}
		earlier := slices.IndexFunc(tr.rows, func(r survivalRow) bool { return r.property == property })
		switch {
		case of.Skipped[property] != "":
			row.heat, row.ours = skipped, skipped
		case !slices.ContainsFunc(of.Samples, func(s sample) bool { return s.To[property] != nil }):
			t.Errorf("%s has neither a sample nor a reason to be skipped", property)
		case earlier >= 0 && tr.rows[earlier].heat != skipped:
			row.heat, row.ours = tr.rows[earlier].heat, tr.rows[earlier].ours
		}
		rows = append(rows, row)
	}
	if !*rewriteSurvival && !slices.Equal(rows, tr.rows) {
		t.Errorf("Heat's schema now gives\n%v\nand the table has\n%v", rows, tr.rows)
	}
	tr.rows = rows
}

func (tr *trial) underHeat(t *testing.T) {
	outcomes := tr.eachStack(t, true, updateUnderHeat)
	for i := range tr.rows {
		tr.rows[i].heat.become(t, tr.rows[i].property, outcomes)
	}
}

// become takes the outcome of a property, if it has one, in place of the recorded one.
func (o *outcome) become(t *testing.T, property string, outcomes map[string]outcome) {
	seen := cmp.Or(outcomes[property], *o)
	if !*rewriteSurvival && seen != *o && *o != untried {
		t.Errorf("for a new %s the resource is %s, and the table has %s", property, seen, *o)
	}
	*o = seen
}

// schemas gives Heat's word for each property. It shows no retired type or property.
func (tr *trial) schemas(s *stackTest) map[string]string {
	words, cloud := map[string]string{}, connect(s)
	for property := range tr.declared.Properties {
		words[property] = "hidden"
	}
	var shown struct {
		Properties map[string]struct {
			UpdateAllowed bool `json:"update_allowed"`
			Immutable     bool
		}
	}
	_, reply := cloud.call(http.MethodGet, "heat/resource_types/"+tr.typeName, nil, http.StatusBadRequest)
	s.Check(json.Unmarshal(reply, &shown))
	for property, schema := range shown.Properties {
		words[property] = "replace"
		if schema.Immutable {
			words[property] = "immutable"
		} else if schema.UpdateAllowed {
			words[property] = "update_allowed"
		}
	}
	return words
}

func updateUnderHeat(s *stackTest) (ended outcome, lost []string) {
	cloud, path := connect(s), "heat/stacks/"+s.Getenv("STACK")
	var shown struct {
		Stack struct {
			ID     string
			Status string `json:"stack_status"`
			Reason string `json:"stack_status_reason"`
		}
		Events []struct {
			Resource string `json:"resource_name"`
			Status   string `json:"resource_status"`
			Reason   string `json:"resource_status_reason"`
			Links    []struct{ Href, Rel string }
		}
	}
	read := func(below string) {
		_, reply := cloud.call(http.MethodGet, path+below, nil)
		s.Check(json.Unmarshal(reply, &shown))
	}
	goesOn := func(action string) bool {
		time.Sleep(2 * time.Second)
		read("")
		return shown.Stack.Status != action+"_COMPLETE" && shown.Stack.Status != action+"_FAILED"
	}
	noteLost := func() {
		read("/events?nested_depth=1&limit=1000")
		for _, event := range shown.Events {
			// The stack inside a group is named after the group.
			name := cmp.Or(sampleResource.FindString(fmt.Sprint(event.Resource, event.Links)), event.Resource)
			goes := event.Status == "DELETE_IN_PROGRESS" || strings.Contains(event.Reason, "requires replacement")
			if goes && !slices.Contains(lost, name) {
				lost = append(lost, name)
			}
		}
	}
	deleteStack(cloud, path) // a run that was killed leaves its own
	defer deleteStack(cloud, path)
	cloud.call(http.MethodPost, "heat/stacks", map[string]any{
		"stack_name": s.Getenv("STACK"), "template": s.templates[0], "timeout_mins": 10,
	})
	for goesOn("CREATE") {
	}
	if shown.Stack.Status != "CREATE_COMPLETE" {
		s.Fatal(shown.Stack.Reason)
	}
	path += "/" + shown.Stack.ID
	cloud.call(http.MethodPut, path, map[string]any{"template": s.templates[1], "timeout_mins": 10})
	for goesOn("UPDATE") {
		if s.colliding > 0 {
			noteLost()
			if len(lost) >= s.colliding {
				break
			}
		}
	}
	noteLost()
	if s.colliding > 0 {
		return failed, lost
	}
	if shown.Stack.Status == "UPDATE_COMPLETE" {
		return kept, lost
	}
	s.Log(shown.Stack.Reason)
	if strings.Contains(shown.Stack.Reason, "Update to properties") {
		return refused, lost
	}
	return failed, lost
}

func (tr *trial) underOurs(t *testing.T) {
	outcomes := tr.eachStack(t, false, updateUnderOurs)
	for i := range tr.rows {
		row := &tr.rows[i]
		ours, tried := outcomes[row.property]
		if !tried {
			continue
		}
		// Where Heat's update goes through, so must ours, and it may keep more.
		allowed := map[outcome][]outcome{
			kept: {kept}, replaced: {kept, replaced}, refused: {refused},
			failed: {kept, refused, failed}, stuck: {kept, replaced, refused, failed, stuck},
		}
		if tr.book.Types[tr.typeName].Differs[row.property] != "" {
			allowed[replaced] = []outcome{refused}
		}
		if row.heat != untried && !slices.Contains(allowed[row.heat], ours) {
			t.Errorf("for a new %s the resource is %s, and under Heat %s", row.property, ours, row.heat)
		}
		row.ours.become(t, row.property, outcomes)
	}
}

// updateUnderOurs also checks that the update leaves no drift, and can be rolled back.
func updateUnderOurs(s *stackTest) (ended outcome, lost []string) {
	dir, stack := s.TempDir(), s.Getenv("STACK")
	run := func(args ...string) (string, error) {
		cmd := exec.Command("cfy-go", append([]string{"--data-dir", filepath.Join(dir, "data")}, args...)...)
		cmd.Env = os.Environ()
		for name, setting := range s.variables {
			cmd.Env = append(cmd.Env, name+"="+setting)
		}
		out, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", args, err, out)
		}
		return string(out), err
	}
	must := func(args ...string) string {
		out, err := run(args...)
		s.Check(err)
		return out
	}
	var files [2]string
	for side, text := range s.templates {
		files[side] = filepath.Join(s.TempDir(), "main.yaml")
		s.Check(os.WriteFile(files[side], []byte(text), 0o600))
	}
	defer must("uninstall", stack)
	// Software deployments need an address, though nothing has to answer them. Each stack listens on a port of its own.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Check(err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s.Check(listener.Close())
	const advertise = "--advertise=127.0.0.1"
	must("install", files[0], "-d", stack, advertise, "--signal-port", port)
	before := must("node-instances", "list", "-d", stack, "--json")
	events, err := run("apply", files[1], "-d", stack, advertise, "--deadline", "10m")
	lost = lostInstances(s, before, must("node-instances", "list", "-d", stack, "--json"), events)
	if err == nil {
		ended = kept
		must("executions", "start", "check_drift", "-d", stack)
	} else {
		s.Log(err)
		if !strings.Contains(events, "Task started") {
			return refused, lost
		}
		ended = failed
	}
	events = must("deployments", "rollback", stack, advertise)
	for _, name := range lostInstances(s, before, must("node-instances", "list", "-d", stack, "--json"), events) {
		if !slices.Contains(lost, name) {
			s.Errorf("%s survived the update, but not its rollback:\n%s", name, events)
		}
	}
	must("executions", "start", "check_drift", "-d", stack)
	return ended, lost
}

// lostInstances names the resources of which an instance is gone, is created again or has another id in the cloud.
func lostInstances(s *stackTest, before, after, events string) (lost []string) {
	type instance struct {
		ID      string
		Node    string                          `json:"node_id"`
		Runtime struct{ Show struct{ ID any } } `json:"runtime_properties"`
	}
	var had, has []instance
	s.Check(json.Unmarshal([]byte(before), &had))
	s.Check(json.Unmarshal([]byte(after), &has))
	for _, was := range had {
		top, _, _ := strings.Cut(was.Node, "/")
		if top != "" && (!slices.Contains(has, was) || strings.Contains(events, "["+was.ID+".create] Task started")) {
			lost = append(lost, top)
		}
	}
	return lost
}
