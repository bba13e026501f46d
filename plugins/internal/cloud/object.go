// Package cloud is the one OpenStack resource layer, onto which each family of
// node types is mapped.
//
// A Client reads and writes any Kind of resource. An Owner does so for one
// instance, and guarantees that it leaves no duplicate and no orphan wherever it is
// cut off, and that it undoes only what it did itself. Errors are ready to be
// returned from an operation: fatal, retryable, or a wait.
//
// An operation begins with NewStep. The step's Owner creates resources, and has a
// part for each other job: Updates, Links, Addressing, Checks, Removal and Adoption.
package cloud

import (
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Object is a resource, or the body of a request, with the API's field names.
// Its accessors give the zero value for what is absent.
type Object map[string]any

// AsObject returns v if it is a mapping, else nil.
func AsObject(v any) Object {
	switch v := v.(type) {
	case map[string]any:
		return v
	case value.Map:
		return Object(v)
	case Object:
		return v
	}
	return nil
}

// ID returns the resource's id. A key pair's is its name.
func (o Object) ID() string { return o.Text("id") }

// Text returns a field as text, since YAML reads a name such as 2024 as a number.
func (o Object) Text(key string) string {
	if o[key] == nil {
		return ""
	}
	return value.Text(o[key])
}

// Number returns a field that is a whole number, also if that is written as text.
func (o Object) Number(key string) int64 {
	number, _ := strconv.ParseInt(o.Text(key), 10, 64)
	return number
}

// Flag tells whether a field is true. Cinder, and users, also write that as text.
func (o Object) Flag(key string) bool { return strings.EqualFold(o.Text(key), "true") }

// Object returns a field that is a mapping.
func (o Object) Object(key string) Object { return AsObject(o[key]) }

// Objects returns the mappings in a field that is a list.
func (o Object) Objects(key string) []Object {
	var objects []Object
	for _, item := range o.List(key) {
		if object := AsObject(item); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// List returns a field that is a list.
func (o Object) List(key string) []any {
	list, _ := o[key].([]any)
	return list
}

// Take removes a field and returns it as text.
func (o Object) Take(key string) string {
	text := o.Text(key)
	delete(o, key)
	return text
}

// Set puts text in a field, unless it is empty.
func (o Object) Set(key, text string) {
	if text != "" {
		o[key] = text
	}
}

// Child returns the mapping in a field, which it makes if there is none.
func (o Object) Child(key string) Object {
	if o.Object(key) == nil {
		o[key] = map[string]any{}
	}
	return o.Object(key)
}
