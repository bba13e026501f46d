package cfygo

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"os"

	"github.com/rogpeppe/go-internal/testscript"
	"gopkg.in/yaml.v3"

	"github.com/cfy-go/cfy-go/internal/estate/estatetest"
)

// cloudify snapshot RECORDS ZIP writes the snapshot of a manager that holds what a YAML file lists.
// cloudify serve RECORDS serves that at $CLOUDIFY, and writes its authority to cloudify.pem.
func cloudify(ts *testscript.TestScript, _ bool, args []string) {
	var written map[string]any
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(args[1])), &written))
	text, err := json.Marshal(written)
	ts.Check(err)
	manager := &estatetest.Manager{Dir: ts.MkAbs(".")}
	ts.Check(json.Unmarshal(text, manager))
	if args[0] == "snapshot" {
		var zipped bytes.Buffer
		ts.Check(manager.WriteSnapshot(&zipped))
		ts.Check(os.WriteFile(ts.MkAbs(args[2]), zipped.Bytes(), 0o600))
		return
	}
	server := httptest.NewUnstartedServer(manager)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	ts.Defer(server.Close)
	ts.Setenv("CLOUDIFY", server.URL)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	ts.Check(os.WriteFile(ts.MkAbs("cloudify.pem"), authority, 0o600))
}
