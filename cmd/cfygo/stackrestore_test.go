package cfygo

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

// command runs one that must succeed, and returns all that it has printed.
func (o *orchestrator) command(args ...string) string {
	o.t.Helper()
	printed, err := o.attempt(args...)
	if err != nil {
		o.t.Fatalf("%q: %v: %s", args, err, printed)
	}
	return printed
}

func (o *orchestrator) attempt(args ...string) (string, error) {
	command := exec.Command("cfy-go", append(args, "--data-dir", o.dir)...)
	command.Env = append(os.Environ(), o.cloud.Env()...)
	printed, err := command.CombinedOutput()
	return string(printed), err
}

func (o *orchestrator) backUp() (file string) {
	file = filepath.Join(o.t.TempDir(), "backup")
	o.command("snapshots", "create", file)
	return file
}

// restoreStore ends the clients that there are, as the daemon comes back at another address.
func (o *orchestrator) restoreStore(file string) (printed string) {
	o.kill()
	defer o.start()
	return o.command("snapshots", "restore", "--force", file)
}

// createNetwork makes a stack with a network of its own name, and returns its path.
func (o *orchestrator) createNetwork(api *gophercloud.ServiceClient, name string) string {
	o.t.Helper()
	o.want(http.StatusCreated, api, http.MethodPost, "", fields{
		"stack_name": name, "template": networkTemplate, "parameters": fields{"name": name},
	})
	return "/" + name + "/" + o.settle(api, name, "CREATE_COMPLETE").ID
}

func wantPrinted(t *testing.T, printed string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(printed, part) {
			t.Errorf("%q is not in:\n%s", part, printed)
		}
	}
}

func TestARestoreDoesNotBringAnAbandonedStackBack(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	given, halfGiven, kept := o.createNetwork(api, "given"), o.createNetwork(api, "half"), o.createNetwork(api, "kept")
	backup := o.backUp()
	o.want(http.StatusOK, api, http.MethodDelete, given+"/abandon", nil)
	o.settle(api, "given", "gone")
	o.cloud.Inject(openstacktest.Fault{Match: "PUT .*/subnets/", Status: http.StatusServiceUnavailable, Times: -1})
	o.want(http.StatusOK, api, http.MethodDelete, halfGiven+"/abandon", nil)

	for range 2 { // the second replaces a store that has only heard of them
		wantPrinted(t, o.restoreStore(backup), "What it had abandoned stays so (deployments: 2)")
		api = o.as(ana)
		o.settle(api, "given", "gone")
		o.settle(api, "half", "gone")
	}
	o.want(http.StatusNoContent, api, http.MethodDelete, kept, nil)
	o.settle(api, "kept", "gone")
	left := o.networkNamed("given")
	wantEqual(t, "what is left", []bool{left != "", o.networkNamed("half") != "", o.networkNamed("kept") != ""},
		[]bool{true, true, false})

	// The name is free, and a namesake is not taken for it.
	o.createNetwork(api, "given")
	o.restoreStore(o.backUp())
	o.settle(o.as(ana), "given", "CREATE_COMPLETE")
}

func TestNoSnapshotIsWrittenThatWouldNotRestore(t *testing.T) {
	o, file := startOrchestrator(t), filepath.Join(t.TempDir(), "backup")
	o.kill()
	backend, err := bolt.Open(filepath.Join(o.dir, datadir.StoreFile))
	o.check(err)
	o.check(errors.Join(backend.Update(t.Context(), func(w store.Writer) error {
		w.Put("events", "spoilt", make([]byte, 99))
		return nil
	}), backend.Close()))
	refused := func() {
		printed, failure := exec.Command("cfy-go", "snapshots", "create", file, "--data-dir", o.dir).CombinedOutput()
		wantPrinted(t, string(printed), `the store is damaged: the record "spoilt" of events`)
		if _, err := os.Stat(file); failure == nil || err == nil {
			t.Errorf("the command ended with %v, and looking for the file with %v", failure, err)
		}
	}
	refused()
	o.start()
	refused()
}
