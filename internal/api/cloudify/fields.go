package cloudify

import (
	"cmp"
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// field is the path to a struct's field, as reflect has it.
type field []int

var fieldsByType sync.Map

// fieldsOf finds a struct's fields by their names in JSON.
func fieldsOf(t reflect.Type) map[string]field {
	if t.Kind() != reflect.Struct {
		return nil
	}
	if known, ok := fieldsByType.Load(t); ok {
		return known.(map[string]field)
	}
	fields := map[string]field{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = f.Index
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

func lookUp[T any](name string) (field, error) {
	f := fieldsOf(reflect.TypeFor[T]())[name]
	if f == nil {
		return nil, fault.New(fault.Invalid, "there is no field %q", name)
	}
	return f, nil
}

func valueOf[T any](item *T, f field) any {
	return reflect.ValueOf(item).Elem().FieldByIndex(f).Interface()
}

// textOf is "" for a null.
func textOf[T any](item *T, f field) string {
	v := reflect.Indirect(reflect.ValueOf(item).Elem().FieldByIndex(f))
	if !v.IsValid() {
		return ""
	}
	return fmt.Sprint(v.Interface())
}

func equals[T any](item *T, f field, text string) bool {
	if v := reflect.ValueOf(item).Elem().FieldByIndex(f); v.Kind() == reflect.Bool {
		flag, err := strconv.ParseBool(text)
		return err == nil && flag == v.Bool()
	}
	return textOf(item, f) == text
}

func compare[T any](a, b *T, f field) int {
	first, second := reflect.ValueOf(a).Elem().FieldByIndex(f), reflect.ValueOf(b).Elem().FieldByIndex(f)
	if first.CanInt() {
		return cmp.Compare(first.Int(), second.Int())
	}
	if at, isTime := reflect.TypeAssert[client.Time](first); isTime {
		return at.Compare(second.Interface().(client.Time).Time)
	}
	return cmp.Compare(textOf(a, f), textOf(b, f))
}

func included(query url.Values) []string {
	return strings.FieldsFunc(strings.Join(query["_include"], ","), func(r rune) bool { return r == ',' })
}

// itemsOf returns the field that holds a listing's items, or nil.
func itemsOf(t reflect.Type) field { return fieldsOf(t)["items"] }

func checkInclude[Out any](query url.Values) error {
	t := reflect.TypeFor[Out]()
	if items := itemsOf(t); items != nil {
		t = t.FieldByIndex(items).Type.Elem()
	}
	for _, name := range included(query) {
		if fieldsOf(t)[name] == nil {
			return newFailure(client.NoSuchIncludeField, fmt.Sprintf("_include: there is no field %q", name))
		}
	}
	return nil
}

// project cuts a successful reply down to the fields that _include names.
func project(ctx huma.Context, status string, body any) (any, error) {
	names := included(callerOf(ctx.Context()).query)
	if len(names) == 0 || status[0] != '2' {
		return body, nil
	}
	v := reflect.ValueOf(body)
	if itemsOf(v.Type()) == nil {
		return pick(v, names), nil
	}
	items := v.FieldByName("Items")
	page := client.List[map[string]any]{Items: make([]map[string]any, items.Len())}
	if metadata := v.FieldByName("Metadata"); metadata.IsValid() {
		page.Metadata = metadata.Interface().(client.Metadata)
	}
	for i := range page.Items {
		page.Items[i] = pick(items.Index(i), names)
	}
	return page, nil
}

func pick(item reflect.Value, names []string) map[string]any {
	picked := make(map[string]any, len(names))
	for _, name := range names {
		picked[name] = item.FieldByIndex(fieldsOf(item.Type())[name]).Interface()
	}
	return picked
}
