package cloudify

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/store"
)

// mentionsParameter is a search of all that people know an item by. Cloudify's _search is of the id alone.
const mentionsParameter = "_mentions"

// mentionTest is for the listings that are read whole. The store answers for the others.
func mentionTest[T any](text string) func(*T) bool {
	fields, text := fieldsOf(reflect.TypeFor[T]()), store.Fold(text)
	names := []string{nameField[T](), "display_name", "deployment", "host_id", "ip", "package_name", "username"}
	return func(item *T) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return fields[name] != nil && strings.Contains(store.Fold(textOf(item, fields[name])), text)
		})
	}
}
