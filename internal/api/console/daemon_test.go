//go:build browser

package console_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/cfy-go/cfy-go/client"
)

// password is that of each user whom a test adds.
const password = "a long enough phrase"

// daemon is the process that one test's tabs visit.
type daemon struct {
	dir, url, token string
	flags           []string
	process         *exec.Cmd
}

func (v *visitor) setUpDaemon() {
	v.startDaemon()
	v.Cleanup(func() {
		if v.Failed() { // or its agents would live on
			_ = exec.Command(program, "--data-dir", v.dir, "uninstall", "shop").Run()
		}
		v.must(v.process.Process.Signal(syscall.SIGTERM))
		v.must(v.process.Wait())
	})
}

func (v *visitor) killDaemon() {
	v.must(v.process.Process.Kill())
	_ = v.process.Wait() // it tells of the kill
}

// startDaemon takes the address of the one before, if there was one.
func (v *visitor) startDaemon() {
	_, address, _ := strings.Cut(v.url, "://")
	v.process = exec.Command(program,
		append([]string{"serve", "--data-dir", v.dir, "--listen", cmp.Or(address, "127.0.0.1:0")}, v.flags...)...)
	v.process.Stderr = v.Output()
	v.must(v.process.Start())
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(v.dir, name))
		return strings.TrimSpace(string(data))
	}
	answers := func() bool {
		reply, err := http.Get(v.url + client.BasePath + "/ok")
		return err == nil && reply.Body.Close() == nil
	}
	for deadline := time.Now().Add(patience); v.token == "" || !answers(); time.Sleep(20 * time.Millisecond) {
		v.url, v.token = cmp.Or(v.url, read("daemon.url")), read("admin.token")
		if time.Now().After(deadline) {
			v.Fatal("the daemon did not start")
		}
	}
}

// send is the administrator's request, past the browser. It returns the reply's body.
func (v *visitor) send(method, route, body string) string {
	v.Helper()
	request, err := http.NewRequest(method, v.url+client.BasePath+route, strings.NewReader(body))
	v.must(err)
	request.Header.Set("Authentication-Token", v.token)
	reply, err := http.DefaultClient.Do(request)
	v.must(err)
	defer reply.Body.Close()
	answer, err := io.ReadAll(reply.Body)
	v.must(err)
	if reply.StatusCode >= http.StatusBadRequest {
		v.Fatalf("%s %s: %s: %s", method, route, reply.Status, answer)
	}
	return string(answer)
}

// command is the administrator's command, past the browser. It returns what was printed.
func (v *visitor) command(arguments ...string) string {
	v.Helper()
	out, err := exec.Command(program, append([]string{"--data-dir", v.dir}, arguments...)...).CombinedOutput()
	if err != nil {
		v.Fatalf("cfy-go %q: %v: %s", arguments, err, out)
	}
	return string(out)
}

// addUser takes the user's role in each tenant.
func (v *visitor) addUser(name string, roles map[string]string) {
	v.Helper()
	v.send("PUT", "/users", fmt.Sprintf(`{"username": %q, "password": %q}`, name, password))
	for tenant, role := range roles {
		v.send("PUT", "/tenants/users", fmt.Sprintf(`{"username": %q, "tenant_name": %q, "role": %q}`, name, tenant, role))
	}
}
