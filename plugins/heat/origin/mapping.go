package origin

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// mapping is a JSON object that keeps the order of its keys and the spelling of its numbers, because what Heat makes
// of a template depends on both. Its values are *mapping, []any, json.Number, string, bool or nil. Nil is empty.
type mapping struct {
	keys   []string
	values map[string]any
}

func parseMapping(data []byte) (*mapping, error) {
	if !json.Valid(data) { // which also limits the depth
		return nil, errors.New("the reply is not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	parsed, isMapping := parseValid(decoder).(*mapping)
	if !isMapping {
		return nil, errors.New("the reply is not a JSON object")
	}
	return parsed, nil
}

func parseValid(decoder *json.Decoder) any {
	token, _ := decoder.Token()
	switch token {
	case json.Delim('{'):
		m := &mapping{}
		for decoder.More() {
			key, _ := parseValid(decoder).(string)
			m.set(key, parseValid(decoder))
		}
		_, _ = decoder.Token()
		return m
	case json.Delim('['):
		items := []any{}
		for decoder.More() {
			items = append(items, parseValid(decoder))
		}
		_, _ = decoder.Token()
		return items
	}
	return token
}

func (m *mapping) MarshalJSON() ([]byte, error) {
	data := []byte{'{'}
	for key, item := range m.all() {
		name, _ := json.Marshal(key)
		encoded, err := json.Marshal(item)
		if err != nil {
			return nil, err
		}
		if len(data) > 1 {
			data = append(data, ',')
		}
		data = append(append(append(data, name...), ':'), encoded...)
	}
	return append(data, '}'), nil
}

func (m *mapping) String() string {
	data, _ := m.MarshalJSON()
	return string(data)
}

func (m *mapping) all() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, key := range m.names() {
			if !yield(key, m.values[key]) {
				return
			}
		}
	}
}

func (m *mapping) names() []string {
	if m == nil {
		return nil
	}
	return slices.Clone(m.keys)
}

func (m *mapping) get(key string) any {
	if m == nil {
		return nil
	}
	return m.values[key]
}

func (m *mapping) has(key string) bool {
	if m == nil {
		return false
	}
	_, found := m.values[key]
	return found
}

func (m *mapping) set(key string, item any) *mapping {
	if m.values == nil {
		m.values = map[string]any{}
	}
	if !m.has(key) {
		m.keys = append(m.keys, key)
	}
	m.values[key] = item
	return m
}

func (m *mapping) remove(key string) {
	if m.has(key) {
		delete(m.values, key)
		m.keys = slices.DeleteFunc(m.keys, func(other string) bool { return other == key })
	}
}

func (m *mapping) text(key string) string { return textOf(m.get(key)) }

func (m *mapping) child(key string) *mapping { return asMapping(m.get(key)) }

// ensure returns a child, which it adds if need be.
func (m *mapping) ensure(key string) *mapping {
	if m.child(key) == nil {
		m.set(key, &mapping{})
	}
	return m.child(key)
}

func (m *mapping) list(key string) []any {
	items, _ := m.get(key).([]any)
	return items
}

func (m *mapping) children(key string) (children []*mapping) {
	for _, item := range m.list(key) {
		children = append(children, asMapping(item))
	}
	return children
}

func (m *mapping) clone() *mapping {
	return asMapping(rewrite(m, func(leaf any) any { return leaf }))
}

func asMapping(v any) *mapping {
	m, _ := v.(*mapping)
	return m
}

// textOf spells a scalar as Python does, and is "" for anything else.
func textOf(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	case bool:
		if v {
			return "True"
		}
		return "False"
	}
	return ""
}

// rewrite returns a copy in which each scalar is replaced.
func rewrite(v any, replace func(leaf any) any) any {
	switch v := v.(type) {
	case *mapping:
		copied := &mapping{}
		for key, item := range v.all() {
			copied.set(key, rewrite(item, replace))
		}
		return copied
	case []any:
		copied := make([]any, len(v))
		for i, item := range v {
			copied[i] = rewrite(item, replace)
		}
		return copied
	}
	return replace(v)
}

// plain returns v as the rest of the program holds users' data.
func plain(v any) any {
	data, _ := json.Marshal(v)
	parsed, _ := value.ParseJSON(data)
	return parsed
}

// ordered is the reverse of plain.
func ordered(v any) any {
	wrapped, _ := parseMapping([]byte(value.SpacedJSON(map[string]any{"v": v})))
	return wrapped.get("v")
}
