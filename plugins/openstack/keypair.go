package openstack

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

// ownKey is the private property by which we know a key file of our own: its public key.
const ownKey = "openstack.public_key"

// Keys are made here and not by Nova, whose reply would be the only copy.
var keyPair = &resource{
	kind: cloud.KeyPair, label: keyPairLabel,
	names: map[string]string{"key_type": "type"},
	prepare: func(ctx context.Context, s *step, body cloud.Object) (err error) {
		switch {
		case body.Text("public_key") != "":
		case s.dialect == modern:
			body["public_key"], err = ensureKeyProperty(s)
		default:
			body["public_key"], err = ensureKeyFile(ctx, s)
		}
		return err
	},
	useExternal: func(_ context.Context, s *step, _ cloud.Object) error {
		if path := keyPath(s); path != "" && !s.Call.Confinement.Confined() {
			if _, err := os.Stat(path); err != nil {
				return plugins.Fatalf("an external key pair needs its private key at private_key_path: %w", err)
			}
		}
		return nil
	},
	adoptOwn: adoptKeyFile,
	finish: func(_ context.Context, s *step, found cloud.Object) error {
		if s.dialect == modern {
			s.runtime()["public_key"] = cloud.Unmarked(found.Text("public_key"))
		}
		return nil
	},
	release:   removeKeyFile,
	published: []string{"public_key", "private_key"},
}

// ensureKeyProperty keeps the key in a runtime property, which is committed with the intent to create.
func ensureKeyProperty(s *step) (string, error) {
	if public := cloud.PublicKeyOf(s.runtime().Text("private_key")); public != "" {
		return public, nil
	}
	private, err := cloud.GenerateKey()
	if err != nil {
		return "", err
	}
	s.Call.Engine.Conceal(private)
	s.runtime()["private_key"] = private
	return cloud.PublicKeyOf(private), nil
}

func keyPath(s *step) string { return given.Path(s.Properties.Text("private_key_path")) }

// draftPath is where the key is written before it is linked into place.
func draftPath(s *step) string { return keyPath(s) + "." + s.Instance.Mark }

// holdsOwnKey tells whether the key file is one that this instance wrote.
func holdsOwnKey(s *step) (bool, error) {
	private, err := os.ReadFile(keyPath(s))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && s.Instance.Private[ownKey] == cloud.PublicKeyOf(string(private)), plugins.Fatal(err)
}

func ensureKeyFile(ctx context.Context, s *step) (any, error) {
	path := keyPath(s)
	if path == "" {
		return nil, plugins.Fatalf("%s needs private_key_path, or a public_key", s.Call.Self.Node)
	}
	if err := s.Call.Confinement.Refuse("write a key to private_key_path, but may give a public_key"); err != nil {
		return nil, err
	}
	if ours, err := holdsOwnKey(s); ours || err != nil {
		return s.Instance.Private[ownKey], err
	}
	private, err := cloud.GenerateKey()
	if err != nil {
		return nil, err
	}
	s.Instance.Private[ownKey] = cloud.PublicKeyOf(private)
	if err := s.Call.Engine.Checkpoint(ctx); err != nil {
		return nil, err
	}
	err = writeNew(path, draftPath(s), private)
	if errors.Is(err, fs.ErrExist) {
		delete(s.Instance.Private, ownKey)
		return nil, plugins.Fatalf("private_key_path %s exists already, and a key file is never overwritten", path)
	}
	return s.Instance.Private[ownKey], plugins.Fatal(err)
}

// writeNew makes path appear whole or not at all, and fails if it exists.
func writeNew(path, draft, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := removeFile(draft); err != nil {
		return err
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Link(draft, path)
}

func removeKeyFile(_ context.Context, s *step) error {
	if s.Instance.Private[ownKey] == nil || s.Call.Confinement.Confined() || s.retained() && s.id() != "" {
		return nil
	}
	ours, err := holdsOwnKey(s)
	if ours {
		err = removeFile(keyPath(s))
	}
	if err = errors.Join(err, removeFile(draftPath(s))); err == nil {
		delete(s.Instance.Private, ownKey)
	}
	return err
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
