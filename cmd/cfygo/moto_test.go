package cfygo

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

// moto start runs that imitation of AWS, and sets $AWS_ENDPOINT_URL, which botocore prefers to AWS's own names.
// moto holdings prints the kind of each thing that has been made since, and a bucket's name.
func moto(ts *testscript.TestScript, _ bool, args []string) {
	f := ts.Value("fakes").(*fakes)
	if args[0] == "start" {
		startMoto(ts, f)
		f.awsBaseline = awsHoldings(ts)
		return
	}
	var lines []string
	for id, kind := range awsHoldings(ts) {
		if f.awsBaseline[id] == "" {
			lines = append(lines, kind+"\n")
		}
	}
	slices.Sort(lines)
	fmt.Fprint(ts.Stdout(), strings.Join(lines, ""))
}

func startMoto(ts *testscript.TestScript, f *fakes) {
	port := strconv.Itoa(storetest.FreePort(f.t))
	address := net.JoinHostPort("127.0.0.1", port)
	serversOf(ts).start(ts, "moto", "sh", "-c", "exec moto_server -H 127.0.0.1 -p "+port+" 2>&1")
	eventually(ts, "moto to listen", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	f.awsRequests = make(chan struct{})
	behind := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case f.awsRequests <- struct{}{}:
		default:
		}
		behind.ServeHTTP(w, r)
	}))
	ts.Defer(front.Close)
	ts.Setenv("AWS_ENDPOINT_URL", front.URL)
}

// awsHoldings returns each thing's kind by its id.
func awsHoldings(ts *testscript.TestScript) map[string]string {
	const living = "&Filter.1.Name=instance-state-name" +
		"&Filter.1.Value.1=pending&Filter.1.Value.2=running&Filter.1.Value.3=stopped"
	kinds := map[string]string{}
	for _, list := range []struct{ kind, action, prefix string }{
		{"vpc", "Vpcs", "vpc"},
		{"subnet", "Subnets", "subnet"},
		{"gateway", "InternetGateways", "igw"},
		{"routes", "RouteTables", "rtb"},
		{"group", "SecurityGroups", "sg"},
		{"address", "Addresses", "eipalloc"},
		{"volume", "Volumes", "vol"},
		{"instance", "Instances" + living, "i"},
	} {
		reply := askAWS(ts, "ec2", "?Version=2016-11-15&Action=Describe"+list.action)
		for _, id := range regexp.MustCompile(`>`+list.prefix+`-\w+<`).FindAllString(reply, -1) {
			kinds[id] = list.kind
		}
	}
	for _, match := range regexp.MustCompile(`<Name>(.*?)<`).FindAllStringSubmatch(askAWS(ts, "s3", ""), -1) {
		kinds[match[1]] = "bucket " + match[1]
	}
	return kinds
}

func askAWS(ts *testscript.TestScript, service, query string) string {
	r, err := http.NewRequest(http.MethodGet, ts.Getenv("AWS_ENDPOINT_URL")+"/"+query, nil)
	ts.Check(err)
	// moto reads the region and the service here, and checks no signature.
	r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=someone/20300101/eu-west-1/"+service+"/aws4_request")
	reply, err := http.DefaultClient.Do(r)
	ts.Check(err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	ts.Check(err)
	if reply.StatusCode != http.StatusOK {
		ts.Fatalf("moto answers %s: %s", reply.Status, body)
	}
	return string(body)
}
