package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

const maxSecretSize = 1 << 20

func secretsCommand(a *app) *cobra.Command {
	list := listing[client.Secret]{
		noun: "secrets", sortBy: "key", fetch: (*client.Client).Secrets, columns: "key is_hidden_value created_at updated_at",
		row: func(s client.Secret) []string {
			return []string{s.Key, strconv.FormatBool(s.Hidden), s.CreatedAt.String(), s.UpdatedAt.String()}
		},
	}
	var replace bool
	create := setSecretCommand(a, "create KEY", "Store a secret",
		func(ctx context.Context, key string, v client.SecretValue) (*client.Secret, error) {
			v.UpdateIfExists = client.Flag(replace)
			return a.api.CreateSecret(ctx, key, v)
		})
	create.Flags().BoolVarP(&replace, "update-if-exists", "u", false, "replace a secret of that key")
	create.MarkFlagsOneRequired("secret-string", "secret-file")
	update := setSecretCommand(a, "update KEY", "Change a secret",
		func(ctx context.Context, key string, v client.SecretValue) (*client.Secret, error) {
			if v.Value != "" && !v.Structured && json.Valid([]byte(v.Value)) {
				present, err := a.api.Secret(ctx, key)
				v.Structured = err == nil && present.Structured
			}
			return a.api.UpdateSecret(ctx, key, v)
		})
	update.MarkFlagsOneRequired("secret-string", "secret-file", "hidden-value", "visibility", "schema")
	remove := deleter(a, "secret", "even if deployments need it",
		func(c *client.Client, ctx context.Context, key string, force bool) error {
			if force {
				return c.ForceDeleteSecret(ctx, key)
			}
			return c.DeleteSecret(ctx, key)
		})
	return group("secrets", "Keep secrets, encrypted",
		a.founding(create),
		update,
		list.command(a),
		getter(a, "secret", (*client.Client).Secret),
		remove,
		exportSecretsCommand(a),
		a.founding(importSecretsCommand(a)),
		setOwnerCommand(a, "secret", func(ctx context.Context, key, user string) (*client.Secret, error) {
			return a.api.UpdateSecret(ctx, key, client.SecretValue{Creator: user})
		}),
		setVisibilityCommand(a, "secret", func(ctx context.Context, key, visibility string) (any, error) {
			return a.api.UpdateSecret(ctx, key, client.SecretValue{Visibility: visibility})
		}))
}

func setSecretCommand(
	a *app, use, summary string, set func(context.Context, string, client.SecretValue) (*client.Secret, error),
) *cobra.Command {
	var v client.SecretValue
	var file string
	var hidden bool
	var shape shapeFlags
	var command *cobra.Command
	command = a.online(use, summary, oneArgument, func(ctx context.Context, args []string) (err error) {
		if command.Flags().Changed("hidden-value") {
			v.Hidden = new(client.Flag(hidden))
		}
		if file != "" {
			if v.Value, err = a.readSecret(file); err != nil {
				return err
			}
		}
		if err := shape.apply(&v); err != nil {
			return err
		}
		secret, err := set(ctx, args[0], v)
		if err != nil {
			return err
		}
		return conclude(a, secret, "Stored secret %s", secret.Key)
	})
	command.Flags().StringVarP(&v.Value, "secret-string", "s", "", "the secret's `value`")
	command.Flags().StringVarP(&file, "secret-file", "f", "", "a `file` that holds the value, or - for standard input")
	command.Flags().BoolVar(&hidden, "hidden-value", false, "show the value only to its creator and the tenant's managers")
	shape.register(command)
	registerVisibility(command, &v.Visibility)
	command.MarkFlagsMutuallyExclusive("secret-string", "secret-file")
	return command
}

// shapeFlags make a secret one that is no mere text.
type shapeFlags struct {
	dict, list bool
	schema     string
}

func (f *shapeFlags) register(command *cobra.Command) {
	command.Flags().BoolVar(&f.dict, "dict", false, "the value is a JSON object")
	command.Flags().BoolVar(&f.list, "list", false, "the value is a JSON array")
	command.Flags().StringVar(&f.schema, "schema", "", "the value is JSON, and must fit this JSON `schema`")
	command.MarkFlagsMutuallyExclusive("dict", "list", "schema")
}

func (f *shapeFlags) apply(v *client.SecretValue) error {
	switch {
	case f.dict:
		v.Schema = json.RawMessage(`{"type": "object"}`)
	case f.list:
		v.Schema = json.RawMessage(`{"type": "array"}`)
	case f.schema == "":
		return nil
	case !json.Valid([]byte(f.schema)):
		return usagef("the schema is not JSON")
	default:
		v.Schema = json.RawMessage(f.schema)
	}
	if v.Structured = v.Value != ""; v.Structured && !json.Valid([]byte(v.Value)) {
		return usagef("the value is not JSON")
	}
	return nil
}

// readSecret keeps every byte, as any of them may be part of the secret.
func (c *console) readSecret(name string) (string, error) {
	content := c.In
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		content = file
	}
	data, err := io.ReadAll(io.LimitReader(content, maxSecretSize+1))
	if len(data) > maxSecretSize || !utf8.Valid(data) {
		return "", fmt.Errorf("%s: a secret must be UTF-8 text of at most %d MiB", name, maxSecretSize>>20)
	}
	return string(data), err
}
