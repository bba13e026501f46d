package cfygo

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	nats "github.com/nats-io/nats-server/v2/server"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

// clusterServers are the processes of one script's cluster.
type clusterServers struct {
	t         *testing.T
	postgres  *storetest.Postgres
	processes map[string]*exec.Cmd
}

func serversOf(ts *testscript.TestScript) *clusterServers {
	return ts.Value("servers").(*clusterServers)
}

// start logs to NAME.log, which a failed script shows.
func (s *clusterServers) start(ts *testscript.TestScript, name string, args ...string) {
	log, err := os.OpenFile(ts.MkAbs(name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	ts.Check(err)
	defer log.Close()
	process := exec.Command("sh", append([]string{"-c", `exec "$@"`, "sh"}, args...)...)
	process.Dir = ts.MkAbs(".")
	process.Stderr = log
	process.Env = append(os.Environ(), "CFY_GO_BUS_PASSWORD=the-managers-password")
	for _, name := range strings.Fields("HOME CFY_GO_SETTLE_TIME OS_AUTH_URL OS_USERNAME OS_PASSWORD OS_PROJECT_NAME " +
		"OS_REGION_NAME OS_CLOUD") {
		process.Env = append(process.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(process.Start())
	s.processes[name] = process
	ts.Defer(func() {
		_, _ = process.Process.Kill(), process.Wait() // it may have ended already
		ts.Logf("%s.log:\n%s", name, ts.ReadFile(name+".log"))
	})
}

func (s *clusterServers) signal(ts *testscript.TestScript, verb, name string) {
	process := s.processes[name]
	ts.Check(process.Process.Signal(map[string]syscall.Signal{
		"kill": syscall.SIGKILL, "stop": syscall.SIGTERM, "freeze": syscall.SIGSTOP, "wake": syscall.SIGCONT,
	}[verb]))
	switch verb {
	case "kill":
		_ = process.Wait() // it tells of the signal
	case "stop":
		ts.Check(process.Wait())
	}
}

// postgres new | crash | start | query SQL, where new sets $STORE.
func postgresServer(ts *testscript.TestScript, _ bool, args []string) {
	switch s := serversOf(ts); args[0] {
	case "new":
		s.postgres = storetest.StartPostgres(s.t)
		ts.Setenv("STORE", s.postgres.NewStore(s.t))
	case "crash":
		s.postgres.Crash()
	case "start":
		s.postgres.Start()
	default:
		fmt.Fprintln(ts.Stdout(), storetest.Query(s.t, ts.Getenv("STORE"), args[1]))
	}
}

// manager start NAME [FLAG...] | use NAME | kill, stop, freeze or wake NAME.
// The first to start writes the token. Use sets $CFY_GO_URL, and both tokens.
func clusterManager(ts *testscript.TestScript, _ bool, args []string) {
	s, name := serversOf(ts), args[1]
	dir := datadir.Dir(ts.MkAbs(name))
	switch args[0] {
	case "start":
		s.start(ts, name,
			append([]string{
				"cfy-go", "serve", "--data-dir", string(dir), "--listen", "127.0.0.1:0", "--store", ts.Getenv("STORE"),
				"--key-file", "key",
			},
				append(strings.Fields(ts.Getenv("BUS_FLAGS")), args[2:]...)...)...)
		eventually(ts, name+" to serve", func() bool { _, running := dir.Daemon(); return running })
		if token, err := os.ReadFile(dir.Path(datadir.TokenFile)); err == nil {
			ts.Setenv("CFY_GO_TOKEN", strings.TrimSpace(string(token)))
			ts.Setenv("TOKEN", ts.Getenv("CFY_GO_TOKEN"))
		}
	case "use":
		url, _ := dir.Daemon()
		ts.Setenv("CFY_GO_URL", url)
	default:
		s.signal(ts, args[0], name)
	}
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for giveUp := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

func natsServer() {
	options, err := nats.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), os.Args[1:], nil, nil, nil)
	var broker *nats.Server
	if err == nil {
		broker, err = nats.NewServer(options)
	}
	if err != nil {
		nats.PrintAndDie(err.Error())
	}
	broker.ConfigureLogger()
	broker.Start()
	broker.WaitForShutdown()
}

// brokers new HOST FILE | kill NAME | start NAME. New starts a cluster of nats1 to
// nats3 with TLS, which includes FILE in its configuration, and sets $BUS_FLAGS.
func brokers(ts *testscript.TestScript, _ bool, args []string) {
	s := serversOf(ts)
	switch args[0] {
	case "start":
		s.start(ts, args[1], "nats-server", "-c", args[1]+".conf")
		return
	case "kill":
		s.signal(ts, "kill", args[1])
		return
	}
	certify(ts, args[1])
	var addresses, routes, urls []string
	for range 3 {
		addresses = append(addresses, net.JoinHostPort(args[1], strconv.Itoa(storetest.FreePort(s.t))))
		routes = append(routes, "nats://127.0.0.1:"+strconv.Itoa(storetest.FreePort(s.t)))
	}
	for i, address := range addresses {
		name := fmt.Sprint("nats", i+1)
		ts.Check(os.WriteFile(ts.MkAbs(name+".conf"), fmt.Appendf(nil,
			"listen: %q\ntls {cert_file: bus.pem, key_file: bus.pem, timeout: 20}\n"+
				"cluster {name: test, listen: %q, routes: [%s]}\ninclude %q\n",
			address, strings.TrimPrefix(routes[i], "nats://"), `"`+strings.Join(routes, `", "`)+`"`, args[2]), 0o600))
		s.start(ts, name, "nats-server", "-c", name+".conf")
		eventually(ts, name+" to listen", func() bool {
			return strings.Contains(ts.ReadFile(name+".log"), "Server is ready")
		})
		urls = append(urls, "tls://manager:the-managers-password@"+address)
	}
	ts.Setenv("BUS_FLAGS", "--bus-ca bus/ca.crt --bus "+strings.Join(urls, ","))
}

// certify writes bus.pem, signed by an authority that no manager has.
func certify(ts *testscript.TestScript, host string) {
	ctx, dir := context.Background(), datadir.Dir(ts.MkAbs("bus"))
	s, err := dir.OpenStore(ctx, "")
	ts.Check(err)
	certificate, _, err := dir.Certificate(ctx, s, host)
	ts.Check(errors.Join(err, s.Close()))
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	ts.Check(err)
	pair := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Leaf.Raw})
	ts.Check(os.WriteFile(ts.MkAbs("bus.pem"),
		append(pair, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
}
