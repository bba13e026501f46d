package utilities

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// adopter implements plugins.Adopter. It claims secrets, and writes nothing but the instance's records.
type adopter struct{}

var adoptions = map[string]func(context.Context, *plugins.Call) error{
	"cloudify_ssh_key.operations.create": adoptKey,
	"cloudify_secrets.tasks.create":      adoptSecrets,
}

func (adopter) Adopts(function string) bool { return adoptions[function] != nil }

func (adopter) Adopt(ctx context.Context, call *plugins.Call, _ bool) error {
	return adoptions[call.Function](ctx, call)
}

// Drift names a private key that has stayed on the other manager's disk.
func (adopter) Drift(_ context.Context, call *plugins.Call) ([]plugins.Drift, error) {
	path := runner.Text(call.Self.Runtime["private_key_path"])
	if path == "" || call.Confinement.Confined() {
		return nil, nil
	}
	if _, err := os.Stat(given.Path(path)); !errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return []plugins.Drift{
		{Field: "private_key_path", Wanted: path, Actual: "not on this machine: copy it from the manager"},
	}, nil
}

// adoptKey takes the two secrets that upstream would delete. Its early releases note no owner.
func adoptKey(ctx context.Context, call *plugins.Call) error {
	self := call.Self
	if private := runner.Text(self.Runtime["private_key_export"]); private != "" {
		call.Engine.Conceal(private)
	}
	config := keyConfig(call)
	owns := keyFlag(call, "use_secret_store") &&
		(!keyFlag(call, "use_secrets_if_exist") || runner.Flag(self.Runtime["secrets_key_owner"], false))
	if self.Runtime["secrets_key_owner"] == nil {
		self.Runtime["secrets_key_owner"] = owns
	}
	if !owns {
		return nil
	}
	name := cmp.Or(runner.Text(self.Runtime["secret_key_name"]), runner.Text(config["key_name"]),
		call.Deployment+"-"+string(self.ID))
	public, err := call.Engine.Secrets().Get(ctx, name+"_public")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// A secret of that name may have been here before, and hold another key.
	if strings.Contains(public, strings.TrimSpace(runner.Text(self.Runtime["public_key_export"]))) {
		self.Private[ownSecrets] = []any{name + "_private", name + "_public"}
	}
	return nil
}

// adoptSecrets takes those that still hold what the instance has written.
func adoptSecrets(ctx context.Context, call *plugins.Call) error {
	settings, own := merged(call.Self.Properties, call.Inputs), []string{}
	for key, entry := range merged(call.Self.Runtime["data"]) {
		name := secretName(settings, key)
		text, err := call.Engine.Secrets().Get(ctx, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if written, shown := merged(entry)["value"].(string); err == nil && (!shown || written == "" || written == text) {
			own = append(own, name)
		}
	}
	if call.Self.Private[ownSecrets] == nil {
		slices.Sort(own)
		call.Self.Private[ownSecrets] = value.List(own)
	}
	return nil
}
