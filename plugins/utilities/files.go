package utilities

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

// ownFiles maps the files that an instance wrote to digests of their content.
const ownFiles = "utilities.files"

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// writeOwnFile gives fs.ErrExist for a file with other content, and leaves one
// with the same content to whoever wrote it.
func writeOwnFile(ctx context.Context, call *plugins.Call, path, content string) error {
	if err := call.Confinement.Refuse("write key files, but may set use_secret_store"); err != nil {
		return err
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		path = filepath.Join(home, rest)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	_ = os.Remove(draftOf(call.Self, path)) // there is one only after a crash
	if present, err := os.ReadFile(path); err == nil && string(present) == content {
		return nil
	}
	call.Self.Private[ownFiles] = merged(call.Self.Private[ownFiles], map[string]any{path: digest([]byte(content))})
	if err := errors.Join(call.Engine.Checkpoint(ctx), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	draft, err := os.OpenFile(draftOf(call.Self, path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path) // whole or not at all, and never over another file
}

// draftOf is the same name at each attempt, so that a key which a crash has left there is found.
func draftOf(self *plugins.Instance, path string) string {
	return filepath.Join(filepath.Dir(path), ".key-"+self.Mark)
}

// removeOwnFiles does not believe a confined tenant's record, which its agents can write.
func removeOwnFiles(call *plugins.Call) error {
	self := call.Self
	for path, written := range merged(self.Private[ownFiles]) {
		if call.Confinement.Confined() {
			call.Engine.Log(slog.LevelWarn, path+" is left alone, as the tenant is not trusted with the manager's files")
			continue
		}
		_ = os.Remove(draftOf(self, path))
		content, err := os.ReadFile(path)
		if err == nil && digest(content) == written {
			err = os.Remove(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	delete(self.Private, ownFiles)
	return nil
}
