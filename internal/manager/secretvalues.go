package manager

import (
	"encoding/json"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/jsonschema"
	"github.com/cfy-go/cfy-go/internal/store"
)

// fill gives a secret the value and the schema that v has, and holds the one to the other. A structured
// secret that comes with no schema keeps its type, so that a later text is not taken for a value of it.
func (v SecretValue) fill(secret *store.Secret) error {
	if v.Value == "" && v.Schema == nil {
		return nil
	}
	if v.Value != "" {
		secret.Value, secret.Structured = v.Value, v.Structured
	}
	var parsed any = secret.Value
	if secret.Structured && json.Unmarshal([]byte(secret.Value), &parsed) != nil {
		return fault.New(fault.Invalid, "the value of secret %q is not JSON, or has a number out of range", secret.Key)
	}
	if text, isText := parsed.(string); isText {
		secret.Value, secret.Structured = text, false
	}
	if parsed == nil || secret.Value == "" {
		return fault.New(fault.Invalid, "the value of secret %q is empty", secret.Key)
	}
	if v.Schema != nil {
		secret.Schema = v.Schema
	} else if secret.Schema == nil && secret.Structured {
		secret.Schema = impliedSchema(parsed)
	}
	return checkSchema(secret, parsed)
}

func impliedSchema(parsed any) json.RawMessage {
	kind := jsonschema.TypeOf(parsed)
	if kind == "integer" {
		kind = "number"
	}
	return json.RawMessage(`{"type":"` + kind + `"}`)
}

func checkSchema(secret *store.Secret, parsed any) error {
	if secret.Schema == nil {
		return nil
	}
	schema, err := jsonschema.Parse(secret.Schema)
	if err != nil {
		return fault.New(fault.Invalid, "the schema of secret %q: %v", secret.Key, err)
	}
	if err := schema.Check(parsed); err != nil {
		return fault.New(fault.Invalid, "secret %q does not fit its schema: %v", secret.Key, err)
	}
	return nil
}
