package jsonschema_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/internal/jsonschema"
)

func TestAValueIsHeldToItsSchema(t *testing.T) {
	const login = `{"type": "object", "required": ["user"], "additionalProperties": false, "title": "Login",
		"properties": {"user": {"pattern": "^a", "maxLength": 3}, "port": {"type": "integer", "minimum": 1}}}`
	for _, c := range [][3]string{
		{login, `{"user": "ann", "port": 22}`, "<nil>"},
		{login, `{"port": 22}`, `the value lacks "user"`},
		{login, `{"user": "bob"}`, `"user" of the value does not match the pattern`},
		{login, `{"user": "anna"}`, "maxLength"},
		{login, `{"user": "ann", "port": 0}`, "minimum"},
		{login, `{"user": "ann", "port": 1.5}`, "must be of type integer"},
		{login, `{"user": "ann", "marker": 1}`, "a further property of the value is not allowed"},
		{`{"type": ["number", "null"]}`, `1`, "<nil>"},
		{`{"items": {"enum": [1, "a"]}}`, `["a", 1, "marker"]`, "item 2 of the value is none of those in enum"},
		{`{"minItems": 1}`, `[]`, "minItems"},
		{`{"items": {"oneOf": []}}`, `[]`, "items: oneOf: this keyword is not supported"},
		{`{"type": "dict"}`, `{}`, "type: use null"},
		{`{"minimum": "one"}`, `1`, "minimum: its value is of the wrong type"},
		{`null`, `1`, "must be a JSON object"},
	} {
		var v any
		if err := json.Unmarshal([]byte(c[1]), &v); err != nil {
			t.Fatal(err)
		}
		schema, err := jsonschema.Parse([]byte(c[0]))
		if err == nil {
			err = schema.Check(v)
		}
		if got := fmt.Sprint(err); !strings.Contains(got, c[2]) || strings.Contains(got, "marker") {
			t.Errorf("%s under %s gave %s", c[1], c[0], got)
		}
	}
}
