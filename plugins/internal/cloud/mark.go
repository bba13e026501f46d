package cloud

import (
	"cmp"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

const (
	markKey = "cfy-go-mark"
	// maxText is the length, in characters, of OpenStack's names and descriptions.
	maxText = 255
	noLimit = math.MaxInt
)

var markInText = regexp.MustCompile(` ?\[cfy-go:([^\]]+)\]$`)

// marker knows where a kind of resource carries its ownership mark.
type marker interface {
	// stamp adds mark to a request and keeps what the user wrote.
	stamp(body Object, mark string)
	// restamp keeps an update from wiping the mark out.
	restamp(changes Object, mark string)
	read(resource Object) string
	// query narrows a listing down to what a stamped body creates.
	query(kind *Kind, body Object) url.Values
}

// inText appends the mark to a text field.
type inText struct {
	field string
	// filtered says that listings can be filtered by the field.
	filtered bool
	// limit is the field's length, if not maxText.
	limit int
}

func (m inText) stamp(body Object, mark string) {
	tag := " [cfy-go:" + mark + "]"
	text := []rune(strings.TrimSpace(Unmarked(body.Text(m.field))))
	if room := cmp.Or(m.limit, maxText) - len(tag); len(text) > room {
		text = text[:room]
	}
	body[m.field] = strings.TrimSpace(string(text) + tag)
}

func (m inText) restamp(changes Object, mark string) {
	if _, changed := changes[m.field]; changed {
		m.stamp(changes, mark)
	}
}

func (m inText) read(resource Object) string {
	if match := markInText.FindStringSubmatch(resource.Text(m.field)); match != nil {
		return match[1]
	}
	return ""
}

func (m inText) query(kind *Kind, body Object) url.Values {
	if !m.filtered {
		return kind.nameQuery(body.Text("name"))
	}
	return url.Values{m.field: {body.Text(m.field)}}
}

// inMap keeps the mark as a key of a mapping, or with no field, of the resource itself.
type inMap struct{ field string }

func (m inMap) stamp(body Object, mark string) {
	if m.field != "" {
		body = body.Child(m.field)
	}
	body[markKey] = mark
}

func (m inMap) restamp(changes Object, mark string) {
	if changes[m.field] != nil {
		m.stamp(changes, mark)
	}
}

func (m inMap) read(resource Object) string {
	id := resource.ID()
	if m.field != "" {
		resource = resource.Object(m.field)
	}
	return unbound(resource.Text(markKey), id)
}

func (inMap) query(kind *Kind, body Object) url.Values {
	if body.Text("name") == "" {
		return nil
	}
	return kind.nameQuery(body.Text("name"))
}

// inTags keeps the mark among a resource's tags.
type inTags struct{}

const markTag = "cfy-go:"

func (m inTags) stamp(body Object, mark string) {
	if m.read(body) == "" {
		body["tags"] = append(slices.Clone(body.List("tags")), markTag+mark)
	}
}

func (m inTags) restamp(changes Object, mark string) {
	if changes["tags"] != nil {
		m.stamp(changes, mark)
	}
}

func (inTags) read(resource Object) string {
	for _, tag := range value.Strings(resource["tags"]) {
		if mark, ok := strings.CutPrefix(tag, markTag); ok {
			return mark
		}
	}
	return ""
}

func (m inTags) query(_ *Kind, body Object) url.Values {
	return url.Values{"tags": {markTag + m.read(body)}}
}

// markQuery returns the listing that shows what a stamped body creates.
func (k *Kind) markQuery(body Object) url.Values {
	query := with(k.mark.query(k, body), nil)
	for _, field := range k.scopes {
		if value.Truthy(body[field]) {
			query.Set(field, body.Text(field))
		}
	}
	return query
}

// Mark returns the ownership mark of a resource, or "" if it has none.
func (k *Kind) Mark(resource Object) string {
	if k.mark == nil {
		return ""
	}
	return k.mark.read(resource)
}

// WithoutMark returns metadata as its user wrote it.
func WithoutMark(metadata Object) map[string]any {
	plain := with(metadata, nil)
	delete(plain, markKey)
	return plain
}

// Unmarked returns a description, name or public key as its user wrote it.
func Unmarked(text string) string { return markInText.ReplaceAllString(text, "") }
