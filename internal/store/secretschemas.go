package store

import (
	"encoding/json"
	"fmt"

	"github.com/cfy-go/cfy-go/internal/jsonschema"
)

// Conform holds a secret whose value or schema has been set to that schema. A structured secret
// that has no schema gets that of its type, so that a later text is not taken for a value of it.
// An error never quotes the value.
func (s *Secret) Conform() error {
	var parsed any = s.Value
	if s.Structured && (json.Unmarshal([]byte(s.Value), &parsed) != nil || parsed == nil) {
		return fmt.Errorf("the value of secret %q is not JSON, is null, or has a number out of range", s.Key)
	}
	if text, isText := parsed.(string); isText {
		s.Value, s.Structured = text, false
	}
	if s.Schema == nil && s.Structured {
		s.Schema = impliedSchema(parsed)
	} else if s.Schema == nil {
		return nil
	}
	schema, err := jsonschema.Parse(s.Schema)
	if err != nil {
		return fmt.Errorf("the schema of secret %q: %w", s.Key, err)
	}
	if err := schema.Check(parsed); err != nil {
		return fmt.Errorf("secret %q does not fit its schema: %w", s.Key, err)
	}
	return nil
}

func impliedSchema(parsed any) json.RawMessage {
	kind := jsonschema.TypeOf(parsed)
	if kind == "integer" {
		kind = "number"
	}
	return json.RawMessage(`{"type":"` + kind + `"}`)
}
