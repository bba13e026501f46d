package utilities

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// ownSecrets lists the secrets that an instance made, and so may delete.
const ownSecrets = "utilities.secrets"

// writeSecrets claims the keys that are free before it writes any, so that a
// repeat knows its own from those of others.
func writeSecrets(ctx context.Context, call *plugins.Call, secrets map[string]string, replace bool) error {
	store, own := call.Engine.Secrets(), value.Strings(call.Self.Private[ownSecrets])
	claimed, _ := call.Self.Private[ownSecrets].([]any)
	keys := slices.Sorted(maps.Keys(secrets))
	for _, key := range keys {
		switch _, err := store.Get(ctx, key); {
		case slices.Contains(own, key):
		case errors.Is(err, fs.ErrNotExist):
			claimed = append(claimed, key)
		case err != nil:
			return err
		case !replace:
			return plugins.Fatalf("the secret %s exists already, and this instance did not make it", key)
		}
	}
	call.Self.Private[ownSecrets] = claimed
	if err := call.Engine.Checkpoint(ctx); err != nil {
		return err
	}
	for _, key := range keys {
		if err := store.Set(ctx, key, secrets[key]); err != nil {
			return err
		}
	}
	return nil
}

func deleteOwnSecrets(ctx context.Context, call *plugins.Call) error {
	for _, key := range value.Strings(call.Self.Private[ownSecrets]) {
		if err := call.Engine.Secrets().Delete(ctx, key); err != nil {
			return err
		}
	}
	delete(call.Self.Private, ownSecrets)
	return nil
}

func secretName(settings map[string]any, key string) string {
	if variant := runner.Text(settings["variant"]); variant != "" {
		return key + cmp.Or(runner.Text(settings["separator"]), "__") + variant
	}
	return key
}

func createSecrets(ctx context.Context, call *plugins.Call) (any, error) {
	settings := merged(call.Self.Properties, call.Inputs)
	return nil, writeEntries(ctx, call, settings, runner.Flag(settings["update_if_exists"], false))
}

func updateSecrets(ctx context.Context, call *plugins.Call) (any, error) {
	return nil, writeEntries(ctx, call, merged(call.Self.Properties, call.Inputs), true)
}

func writeEntries(ctx context.Context, call *plugins.Call, settings map[string]any, replace bool) error {
	entries, err := runner.Mapping(settings, "entries")
	if err != nil {
		return err
	}
	secrets, data := map[string]string{}, merged(call.Self.Runtime["data"])
	for key, entry := range entries {
		name, text := secretName(settings, key), value.Text(entry)
		switch entry.(type) {
		case []any, map[string]any:
			text = value.SpacedJSON(entry)
		}
		secrets[name], data[key] = text, map[string]any{"key": name, "value": text}
	}
	call.Self.Runtime["do_not_delete"] = runner.Flag(settings["do_not_delete"], false)
	if err := writeSecrets(ctx, call, secrets, replace); err != nil {
		return err
	}
	call.Self.Runtime["data"] = data
	return nil
}

func deleteSecrets(ctx context.Context, call *plugins.Call) (any, error) {
	if call.Self.Runtime["do_not_delete"] != true {
		if err := deleteOwnSecrets(ctx, call); err != nil {
			return nil, err
		}
	}
	delete(call.Self.Runtime, "data")
	delete(call.Self.Runtime, "do_not_delete")
	return nil, nil
}

func readSecrets(ctx context.Context, call *plugins.Call) (any, error) {
	settings, data := merged(call.Self.Properties, call.Inputs), map[string]any{}
	keys, isList := settings["keys"].([]any)
	if !isList {
		return nil, plugins.Fatalf("keys must be a list")
	}
	for _, key := range keys {
		name := secretName(settings, value.Text(key))
		text, err := call.Engine.Secrets().Get(ctx, name)
		if err != nil {
			return nil, err
		}
		parsed, err := value.ParseJSON([]byte(text))
		if err != nil {
			parsed = text
		}
		for _, part := range value.Strings(parsed) {
			call.Engine.Conceal(part)
		}
		data[value.Text(key)] = map[string]any{"key": name, "value": parsed}
	}
	call.Self.Runtime["data"] = data
	return nil, nil
}
