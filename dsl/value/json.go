package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
)

// Map is a mapping of values that survives JSON unchanged: 1 stays an int64,
// 1.0 a float64, and a call a call. Mappings nested in it are map[string]any.
type Map map[string]any

// Box is a single value that survives JSON as the values of a Map do.
type Box struct{ V any }

// Keys that begin with escape spell what JSON lacks. A user's key that begins
// so is written with it twice.
const (
	escape   = "\x00"
	callKey  = escape + "call"
	floatKey = escape + "float"
)

// MarshalJSON implements json.Marshaler.
func (m Map) MarshalJSON() ([]byte, error) { return json.Marshal(pack(map[string]any(m))) }

// UnmarshalJSON implements json.Unmarshaler.
func (m *Map) UnmarshalJSON(data []byte) error {
	var box Box
	if err := box.UnmarshalJSON(data); err != nil {
		return err
	}
	mapping, ok := box.V.(map[string]any)
	if !ok && box.V != nil {
		return errors.New("expected a JSON object")
	}
	*m = mapping
	return nil
}

// MarshalJSON implements json.Marshaler.
func (b Box) MarshalJSON() ([]byte, error) { return json.Marshal(pack(b.V)) }

// UnmarshalJSON implements json.Unmarshaler.
func (b *Box) UnmarshalJSON(data []byte) error {
	parsed, err := ParseJSON(data)
	b.V = unpack(parsed)
	return err
}

// ParseJSON reads one JSON text as a value. The result never holds a call.
func ParseJSON(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var raw any
	if err := decoder.Decode(&raw); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return Transform(raw, func(leaf any) any {
		number, ok := leaf.(json.Number)
		if !ok {
			return leaf
		}
		if whole, err := number.Int64(); err == nil {
			return whole
		}
		if !strings.ContainsAny(string(number), ".eE") {
			return BigInt(number)
		}
		fraction, _ := number.Float64() // out of range gives an infinity, as in Python
		return fraction
	}), nil
}

// From turns any Go value that encoding/json can write into a value.
func From(v any) (any, error) {
	data, err := json.Marshal(pack(v))
	if err != nil {
		return nil, err
	}
	var box Box
	err = box.UnmarshalJSON(data)
	return box.V, err
}

func pack(v any) any {
	switch v := v.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			if strings.HasPrefix(key, escape) {
				key = escape + key
			}
			out[key] = pack(item)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = pack(item)
		}
		return out
	case *Call:
		return map[string]any{callKey: []any{v.Name, pack(v.Args), v.Pos.File, v.Pos.Line, v.Pos.Column}}
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return map[string]any{floatKey: strconv.FormatFloat(v, 'g', -1, 64)}
		}
		return json.Number(FormatFloat(v))
	default:
		return v
	}
}

func unpack(v any) any {
	switch v := v.(type) {
	case map[string]any:
		if special, ok := unpackSpecial(v); ok {
			return special
		}
		out := make(map[string]any, len(v))
		for key, item := range v {
			out[strings.TrimPrefix(key, escape)] = unpack(item)
		}
		return out
	case []any:
		for i, item := range v {
			v[i] = unpack(item)
		}
	}
	return v
}

func unpackSpecial(m map[string]any) (any, bool) {
	if text, ok := m[floatKey].(string); ok {
		number, err := strconv.ParseFloat(text, 64)
		return number, err == nil
	}
	fields, ok := m[callKey].([]any)
	if !ok || len(fields) != 5 {
		return nil, false
	}
	name, _ := fields[0].(string)
	file, _ := fields[2].(string)
	line, _ := fields[3].(int64)
	column, _ := fields[4].(int64)
	return &Call{
		Name: name,
		Args: unpack(fields[1]),
		Pos:  diag.Pos{File: file, Line: int(line), Column: int(column)},
	}, true
}
