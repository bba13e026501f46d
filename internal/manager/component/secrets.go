package component

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// ownSecrets is the private list of the secrets that the instance made.
const ownSecrets = "component.secrets"

// childSecrets are those that a Component stores for its child.
type childSecrets struct{ *plugins.Call }

func (s *step) secrets() childSecrets { return childSecrets{s.Call} }

// wanted returns the texts that the node wants stored, by key.
func (s childSecrets) wanted() map[string]string {
	written, _ := setting(s.Call, "secrets").(map[string]any)
	texts := make(map[string]string, len(written))
	for key, v := range written {
		text, isText := v.(string)
		if !isText {
			text = value.SpacedJSON(v)
		}
		texts[key] = text
	}
	return texts
}

// deleteAllBut deletes those that the instance made, but for the kept ones.
func (s childSecrets) deleteAllBut(ctx context.Context, kept map[string]string) error {
	var left []string
	for _, key := range value.Strings(s.Self.Private[ownSecrets]) {
		if _, stays := kept[key]; stays {
			left = append(left, key)
		} else if err := s.Engine.Secrets().Delete(ctx, key); err != nil {
			return err
		}
	}
	s.Self.Private[ownSecrets] = anyList(left)
	if left == nil {
		delete(s.Self.Private, ownSecrets)
	}
	return nil
}

// write never overwrites a secret that the instance did not make.
func (s childSecrets) write(ctx context.Context) error {
	secrets := s.wanted()
	for _, key := range slices.Sorted(maps.Keys(secrets)) {
		if own, _ := s.Self.Private[ownSecrets].([]any); !slices.Contains(own, any(key)) {
			if _, err := s.Engine.Secrets().Get(ctx, key); err == nil {
				return plugins.Fatalf("secret %q exists already, and the Component would overwrite it", key)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			s.Self.Private[ownSecrets] = append(own, key)
			if err := s.Engine.Checkpoint(ctx); err != nil {
				return err
			}
		}
		if err := s.Engine.Secrets().Set(ctx, key, secrets[key]); err != nil {
			return err
		}
	}
	return nil
}
