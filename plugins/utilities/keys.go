package utilities

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// defaultPublicPath is the type's default, and often the operator's own key.
const defaultPublicPath = "~/.ssh/id_rsa.pub"

type keyPair struct{ private, public string }

func keyConfig(call *plugins.Call) map[string]any {
	self := call.Self
	return merged(self.Properties, self.Properties["resource_config"], self.Runtime["resource_config"],
		call.Inputs["resource_config"])
}

func keyFlag(call *plugins.Call, name string) bool {
	return runner.Flag(keyConfig(call)[name], false) || runner.Flag(call.Self.Properties[name], false)
}

func createKey(ctx context.Context, call *plugins.Call) (any, error) {
	self := call.Self
	if _, done := self.Runtime["secrets_key_owner"]; done {
		return nil, nil
	}
	config := keyConfig(call)
	name := cmp.Or(runner.Text(config["key_name"]), call.Deployment+"-"+string(self.ID))
	inStore, reuse := keyFlag(call, "use_secret_store"), keyFlag(call, "use_secrets_if_exist")
	exportPrivate := runner.Flag(call.Inputs["store_private_key_material"], false)
	switch {
	case reuse && !inStore:
		return nil, plugins.Fatalf("use_secrets_if_exist needs use_secret_store")
	case !inStore && !exportPrivate && !value.Truthy(config["private_key_path"]):
		return nil, plugins.Fatalf("the private key would be lost: set use_secret_store or private_key_path")
	}
	// What an interrupted attempt left may be half of a pair.
	if err := errors.Join(removeOwnFiles(call), deleteOwnSecrets(ctx, call)); err != nil {
		return nil, err
	}
	var pair *keyPair
	var err error
	if reuse {
		if pair, err = storedPair(ctx, call.Engine.Secrets(), name); err != nil {
			return nil, err
		}
	}
	owner := pair == nil && inStore
	if pair == nil {
		if pair, err = generate(config, call.Engine); err != nil {
			return nil, plugins.Fatal(err)
		}
	}
	if err := pair.writeFiles(ctx, call, config); err != nil {
		return nil, err
	}
	if owner {
		err := writeSecrets(ctx, call, map[string]string{
			name + "_private": pair.private, name + "_public": pair.public,
		}, false)
		if err != nil {
			return nil, err
		}
	}
	self.Runtime["secrets_key_owner"] = owner
	if inStore {
		self.Runtime["secret_key_name"] = name
	}
	if runner.Flag(call.Inputs["store_public_key_material"], true) {
		self.Runtime["public_key_export"] = pair.public
	}
	if exportPrivate {
		self.Runtime["private_key_export"] = pair.private
	}
	return nil, nil
}

// storedPair returns nil if neither half is there.
func storedPair(ctx context.Context, secrets plugins.Secrets, name string) (*keyPair, error) {
	private, privateErr := secrets.Get(ctx, name+"_private")
	public, publicErr := secrets.Get(ctx, name+"_public")
	switch noPrivate, noPublic := errors.Is(privateErr, fs.ErrNotExist), errors.Is(publicErr, fs.ErrNotExist); {
	case noPrivate && noPublic:
		return nil, nil
	case noPrivate || noPublic:
		return nil, plugins.Fatalf("only one of the secrets %s_private and %[1]s_public exists", name)
	}
	return &keyPair{private, public}, errors.Join(privateErr, publicErr)
}

func generate(config map[string]any, engine plugins.Engine) (*keyPair, error) {
	bits, err := strconv.Atoi(cmp.Or(runner.Text(config["bits"]), "2048"))
	switch {
	case err != nil || bits < 1024 || bits > 8192:
		return nil, fmt.Errorf("bits must be from 1024 to 8192, not %v", config["bits"])
	case !strings.EqualFold(cmp.Or(runner.Text(config["algorithm"]), "RSA"), "RSA"):
		return nil, fmt.Errorf("the algorithm %v is not supported, only RSA", config["algorithm"])
	case !runner.Flag(config["openssh_format"], true):
		return nil, errors.New("openssh_format: false is not supported")
	}
	for _, unused := range []string{"passphrase", "comment", "unvalidated"} {
		if value.Truthy(config[unused]) {
			engine.Log(slog.LevelWarn, "resource_config."+unused+" is not supported and has no effect")
		}
	}
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return nil, err
	}
	public, err := ssh.NewPublicKey(&key.PublicKey)
	if err != nil {
		return nil, err
	}
	private := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	engine.Conceal(private)
	return &keyPair{private, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))}, nil
}

func (p *keyPair) writeFiles(ctx context.Context, call *plugins.Call, config map[string]any) error {
	for _, half := range [][2]string{{"private_key_path", p.private}, {"public_key_path", p.public}} {
		property, path := half[0], runner.Text(config[half[0]])
		if path == "" || path == defaultPublicPath && call.Confinement.Confined() {
			continue
		}
		switch err := writeOwnFile(ctx, call, path, half[1]); {
		case err == nil:
			call.Self.Runtime[property] = path
		case !errors.Is(err, fs.ErrExist):
			return err
		case path == defaultPublicPath:
			call.Engine.Log(slog.LevelWarn,
				path+" exists and is left alone: set public_key_path to get the public key as a file")
		default:
			return plugins.Fatalf("%s: %s exists, and a key file is never overwritten", property, path)
		}
	}
	return nil
}

func deleteKey(ctx context.Context, call *plugins.Call) (any, error) {
	if err := errors.Join(removeOwnFiles(call), deleteOwnSecrets(ctx, call)); err != nil {
		return nil, err
	}
	for _, name := range []string{
		"secret_key_name", "secrets_key_owner", "private_key_path", "public_key_path", "private_key_export",
		"public_key_export",
	} {
		delete(call.Self.Runtime, name)
	}
	return nil, nil
}
