package cloudify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// bodyDecoder reads the JSON of requests. It drops no field that asks for something, and its
// refusals name the field and never quote its value, which may be a secret.
type bodyDecoder struct {
	idle map[reflect.Type]idle
}

// span is a part of a body. Unlike a json.RawMessage it is no copy, as a body may hold an archive.
type span []byte

func (s *span) UnmarshalJSON(data []byte) error {
	*s = data
	return nil
}

func (s span) isEmpty() bool {
	inner := bytes.TrimSpace(s[min(1, len(s)):max(len(s)-1, 1)])
	return string(s) == "null" || string(s) == `""` || (s[0] == '[' || s[0] == '{') && len(inner) == 0
}

func (d bodyDecoder) decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if syntax, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return fault.New(fault.Invalid, "this is not JSON: it goes wrong at byte %d", syntax.Offset)
	}
	walk := bodyWalk{d, err != nil}
	if refusal := walk.check(data, reflect.TypeOf(into), ""); refusal != nil {
		return refusal
	} else if err != nil {
		return fault.New(fault.Invalid, "a field is given twice, once with a value of the wrong type")
	}
	return nil
}

// read is decode for a part of a form.
func (d bodyDecoder) read(from io.Reader, limit int64, into any) error {
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	if err != nil {
		return err
	} else if int64(len(data)) > limit {
		return fault.New(fault.Invalid, "the JSON is larger than %d KiB", limit>>10)
	}
	return d.decode(data, into)
}

// bodyWalk holds a body against its type.
type bodyWalk struct {
	bodyDecoder
	// mistyped tells that some value has failed to decode, so that each is worth a try.
	mistyped bool
}

func (w bodyWalk) check(data span, t reflect.Type, path string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var fields map[string]span
	var items []span
	switch opaque := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) || t == rawBody; {
	case !opaque && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) && json.Unmarshal(data, &fields) == nil:
		return w.checkFields(fields, t, path)
	case !opaque && t.Kind() == reflect.Slice && json.Unmarshal(data, &items) == nil:
		for i, item := range items {
			if err := w.check(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
	case w.mistyped && json.Unmarshal(data, reflect.New(t).Interface()) != nil:
		if path == "" {
			return fault.New(fault.Invalid, "the JSON must be %s", kindInWords(t))
		}
		return fault.New(fault.Invalid, "the field %.100q must be %s", path, kindInWords(t))
	}
	return nil
}

func (w bodyWalk) checkFields(given map[string]span, t reflect.Type, path string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		data, inner := given[name], strings.TrimPrefix(path+"."+name, ".")
		if t.Kind() == reflect.Map {
			err = w.check(data, t.Elem(), inner)
		} else if f := fieldsOf(t)[strings.ToLower(name)]; f != nil {
			err = w.check(data, t.FieldByIndex(f).Type, inner)
		} else if !data.isEmpty() && !w.idle[t].allows(name, string(bytes.Trim(data, `"`))) {
			err = w.idle[t].refusal("field", inner, name, slices.Sorted(maps.Keys(fieldsOf(t))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func kindInWords(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == rawBody:
		return "a text in base64"
	case t == reflect.TypeFor[client.Time]():
		return "a time, such as 2030-01-31T12:00:00Z"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.String:
		return "a text"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Map || kind == reflect.Struct:
		return "an object"
	case kind == reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
