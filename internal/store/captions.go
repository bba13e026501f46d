package store

import (
	"bytes"
	"slices"
	"strings"
)

// captions has the words beside its id by which a record is searched for, in lower case. The index
// is not sealed, so it cannot hold them. They are far quicker to read than the records.
var captions = table[[]byte]{"captions", "caption"}

// caption is a record's entry in captions, or zero if it needs none.
type caption struct{ key, text string }

func labelWords(labels map[string][]string) (words []string) {
	for key, values := range labels {
		for _, value := range values {
			words = append(words, key+":"+value)
		}
	}
	slices.Sort(words)
	return words
}

func (x indexed[T]) caption(record *T) caption {
	p := x.profile(record)
	words := slices.DeleteFunc(p.words, func(word string) bool { return word == "" || word == p.id })
	if len(words) == 0 {
		return caption{}
	}
	tenant, m := p.home()
	return caption{under(x.name, tenant) + string(m), Fold(strings.Join(words, separator))}
}

// Fold gives the form in which a search compares texts. A label is shown with a space after its colon.
func Fold(text string) string { return strings.ReplaceAll(strings.ToLower(text), ": ", ":") }

func (tx *Tx) recaption(was, is caption) {
	if was == is {
		return
	}
	if was.key != "" && was.key != is.key {
		captions.delete(tx, was.key)
	}
	if is.key != "" {
		captions.put(tx, is.key, []byte(is.text))
	}
}

// mentioning returns a test of whether a member's id or caption holds q.Mentions.
func (x indexed[T]) mentioning(v *View, q Query) (func(member) bool, error) {
	if q.Mentions == "" {
		return func(member) bool { return true }, nil
	}
	text := Fold(q.Mentions)
	wanted, found := []byte(text), map[member]bool{}
	for _, scope := range append(slices.Clip(q.Scopes), Scope{Tenant: everyTenant}) {
		prefix := under(x.name, scope.Tenant)
		err := captions.scan(v, prefix, "", func(key string, words []byte) bool {
			if bytes.Contains(words, wanted) {
				found[member(key[len(prefix):])] = true
			}
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return func(m member) bool { return found[m] || strings.Contains(Fold(m.id()), text) }, nil
}
