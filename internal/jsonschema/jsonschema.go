// Package jsonschema holds a value to the common part of JSON Schema. A schema that uses any other
// part is refused. No error quotes the value, which may be a secret.
package jsonschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxSize bounds a schema's JSON, and with that the work of reading it.
const MaxSize = 64 << 10

// Schema is a parsed one.
type Schema struct {
	// never is the schema "false".
	never                      bool
	types, required            []string
	properties                 map[string]*Schema
	others, items              *Schema
	choices                    []any
	pattern                    *regexp.Regexp
	number, length, itemsCount bounds
}

type bounds struct{ least, most *float64 }

func (b bounds) hold(n float64) bool {
	return (b.least == nil || n >= *b.least) && (b.most == nil || n <= *b.most)
}

var (
	typeNames   = []string{"null", "boolean", "string", "integer", "number", "array", "object"}
	annotations = []string{"$schema", "$id", "$comment", "title", "description", "default", "examples"}
)

// Parse reads a schema.
func Parse(data []byte) (*Schema, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than %d KiB", MaxSize>>10)
	}
	var admits bool
	if json.Unmarshal(data, &admits) == nil && !bytes.Contains(data, []byte("null")) {
		return &Schema{never: !admits}, nil
	}
	var keywords map[string]json.RawMessage
	if json.Unmarshal(data, &keywords) != nil || keywords == nil {
		return nil, errors.New("a schema must be a JSON object")
	}
	s := &Schema{}
	for _, keyword := range slices.Sorted(maps.Keys(keywords)) {
		err := s.read(keyword, keywords[keyword])
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
			err = errors.New("its value is of the wrong type")
		}
		if err != nil {
			return nil, fmt.Errorf("%.60s: %w", keyword, err)
		}
	}
	return s, nil
}

func (s *Schema) read(keyword string, data []byte) (err error) {
	plain := map[string]any{
		"required": &s.required, "enum": &s.choices, "minimum": &s.number.least, "maximum": &s.number.most,
		"minLength": &s.length.least, "maxLength": &s.length.most,
		"minItems": &s.itemsCount.least, "maxItems": &s.itemsCount.most,
	}
	switch {
	case plain[keyword] != nil:
		err = json.Unmarshal(data, plain[keyword])
	case keyword == "type":
		err = s.readTypes(data)
	case keyword == "properties":
		err = s.readProperties(data)
	case keyword == "additionalProperties":
		s.others, err = Parse(data)
	case keyword == "items":
		s.items, err = Parse(data)
	case keyword == "pattern":
		var text string
		if err = json.Unmarshal(data, &text); err == nil {
			s.pattern, err = regexp.Compile(text)
		}
	case !slices.Contains(annotations, keyword):
		err = errors.New("this keyword is not supported")
	}
	return err
}

func (s *Schema) readTypes(data []byte) error {
	if json.Unmarshal(data, &s.types) != nil {
		s.types = make([]string, 1)
		if err := json.Unmarshal(data, &s.types[0]); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(s.types, func(name string) bool { return !slices.Contains(typeNames, name) }) {
		return errors.New("use " + strings.Join(typeNames, ", "))
	}
	return nil
}

func (s *Schema) readProperties(data []byte) (err error) {
	var written map[string]json.RawMessage
	if err := json.Unmarshal(data, &written); err != nil {
		return err
	}
	s.properties = map[string]*Schema{}
	for name, schema := range written {
		if s.properties[name], err = Parse(schema); err != nil {
			return fmt.Errorf("%.60s: %w", name, err)
		}
	}
	return nil
}

// TypeOf names the type of what encoding/json has decoded.
func TypeOf(v any) string {
	switch v := v.(type) {
	case bool:
		return "boolean"
	case string:
		return "string"
	case float64:
		if v == math.Trunc(v) {
			return "integer"
		}
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

// Check tells how what encoding/json has decoded breaks the schema.
func (s *Schema) Check(v any) error { return s.check(v, "the value") }

func (s *Schema) check(v any, where string) error {
	if s == nil {
		return nil
	}
	if broken := s.broken(v); broken != "" {
		return fmt.Errorf("%s %s", where, broken)
	}
	items, _ := v.([]any)
	for i, item := range items {
		if err := s.items.check(item, fmt.Sprintf("item %d of %s", i, where)); err != nil {
			return err
		}
	}
	fields, _ := v.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		schema, inner := s.others, "a further property of "+where
		if s.properties[name] != nil {
			schema, inner = s.properties[name], fmt.Sprintf("%q of %s", name, where)
		}
		if err := schema.check(fields[name], inner); err != nil {
			return err
		}
	}
	return nil
}

// broken looks at v, and not into its parts.
func (s *Schema) broken(v any) string {
	isValue := func(choice any) bool { return reflect.DeepEqual(choice, v) }
	switch kind := TypeOf(v); {
	case s.never:
		return "is not allowed"
	case s.types != nil && !slices.Contains(s.types, kind) && (kind != "integer" || !slices.Contains(s.types, "number")):
		return "must be of type " + strings.Join(s.types, " or ")
	case s.choices != nil && !slices.ContainsFunc(s.choices, isValue):
		return "is none of those in enum"
	}
	switch v := v.(type) {
	case float64:
		if !s.number.hold(v) {
			return "is outside minimum or maximum"
		}
	case string:
		if !s.length.hold(float64(utf8.RuneCountInString(v))) {
			return "is outside minLength or maxLength"
		} else if s.pattern != nil && !s.pattern.MatchString(v) {
			return "does not match the pattern"
		}
	case []any:
		if !s.itemsCount.hold(float64(len(v))) {
			return "is outside minItems or maxItems"
		}
	case map[string]any:
		for _, name := range s.required {
			if _, has := v[name]; !has {
				return fmt.Sprintf("lacks %q", name)
			}
		}
	}
	return ""
}
