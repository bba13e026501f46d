package cfygo

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/plugins/fabric/sshtest"
	"github.com/cfy-go/cfy-go/plugins/heat/origin/origintest"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

// fakes holds the servers of one script, which starts those that it needs.
type fakes struct {
	t     *testing.T
	cloud *openstacktest.Cloud
	heat  *origintest.Heat
	fault *openstacktest.Injection
	files *httptest.Server
	// listed counts the requests that "cloud requests" has printed.
	listed int
	// awsRequests tells whoever is waiting of a request to moto.
	awsRequests chan struct{}
	// awsBaseline is what moto has at its start.
	awsBaseline map[string]string
}

func startFakes(t *testing.T, env *testscript.Env) { env.Values["fakes"] = &fakes{t: t} }

var effects = map[string]openstacktest.Effect{"hold": openstacktest.HoldReply, "delay": openstacktest.LandLate}

// fakeCloud is the command
//
//	cloud start | hold REQUEST | delay REQUEST | hit | release | fail-servers FAULT
//	cloud count COLLECTION N | user-data | clean
//	cloud requests | refuse REQUEST STATUS TIMES | set COLLECTION FIELD TEXT | reclaim
func fakeCloud(ts *testscript.TestScript, _ bool, args []string) {
	f := ts.Value("fakes").(*fakes)
	switch args[0] {
	case "start":
		f.cloud = openstacktest.Start(f.t)
		for _, variable := range f.cloud.Env() {
			name, text, _ := strings.Cut(variable, "=")
			ts.Setenv(name, text)
		}
	case "hold", "delay":
		f.fault = f.cloud.Inject(openstacktest.Fault{Match: args[1], Effect: effects[args[0]]})
	case "refuse":
		status, badStatus := strconv.Atoi(args[2])
		times, badTimes := strconv.Atoi(args[3])
		ts.Check(errors.Join(badStatus, badTimes))
		f.fault = f.cloud.Inject(openstacktest.Fault{Match: args[1], Status: status, Times: times})
	case "requests":
		requests := f.cloud.Requests()
		fmt.Fprint(ts.Stdout(), strings.Join(append(requests[f.listed:], ""), "\n"))
		f.listed = len(requests)
	case "hit":
		<-f.fault.Hit()
	case "release":
		f.fault.Release()
	case "fail-servers":
		f.cloud.FailServers(args[1])
	case "set":
		f.cloud.Set(args[1], args[2], args[3])
	case "reclaim":
		f.cloud.ReclaimServers()
	case "count":
		if found := len(f.cloud.List(args[1])); strconv.Itoa(found) != args[2] {
			ts.Fatalf("the cloud has %d %s", found, args[1])
		}
	case "user-data":
		for _, server := range f.cloud.List("servers") {
			text, err := base64.StdEncoding.DecodeString(fmt.Sprint(server["user_data"]))
			ts.Check(err)
			fmt.Fprintf(ts.Stdout(), "%s\n", text)
		}
	case "clean":
		if leaks := f.cloud.Leaks(); len(leaks) > 0 {
			ts.Fatalf("the cloud still holds %q", leaks)
		}
	default:
		ts.Fatalf("unknown: cloud %s", args[0])
	}
}

// sshd starts a server, and sets $SSH_HOST, $SSH_USER and $SSH_KEY.
func sshd(ts *testscript.TestScript, _ bool, _ []string) {
	server := sshtest.Start(ts.Value("fakes").(*fakes).t)
	ts.Setenv("SSH_HOST", server.Address())
	ts.Setenv("SSH_USER", server.User)
	ts.Setenv("SSH_KEY", server.KeyFile)
}

// serve-files DIR [USER:PASSWORD] serves a folder at $FILES, and serve-files stop ends that.
func serveFiles(ts *testscript.TestScript, _ bool, args []string) {
	f := ts.Value("fakes").(*fakes)
	if args[0] == "stop" {
		f.files.Close()
		return
	}
	files := http.FileServer(http.Dir(ts.MkAbs(args[0])))
	f.files = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); len(args) > 1 && user+":"+password != args[1] {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	}))
	ts.Defer(f.files.Close)
	ts.Setenv("FILES", f.files.URL)
}
