package tosca

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"path"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// preflight finds what would keep a node from being installed and needs no host to see.
func preflight(ctx context.Context, call *plugins.Call) error {
	var problems []error
	for _, need := range value.Strings(call.Self.Properties[needsProperty]) {
		problems = append(problems, call.Confinement.Refuse(runHere))
		if _, err := exec.LookPath("ansible-playbook"); need == "ansible" && err != nil {
			problems = append(problems, plugins.Fatalf("playbooks need ansible-playbook, which is not on the manager's PATH"))
		}
	}
	for _, given := range cloud.Object(call.Inputs).Objects(artifactsInput) {
		a := readArtifact(given)
		// The files of an update that is only previewed may not all be at hand.
		if _, err := fs.Stat(call.Engine.Files(), path.Clean(a.file)); err == nil && a.checksum != "" {
			problems = append(problems, a.copyTo(ctx, call, func(content io.Reader) error {
				_, err := io.Copy(io.Discard, content)
				return err
			}))
		}
	}
	return errors.Join(problems...)
}
