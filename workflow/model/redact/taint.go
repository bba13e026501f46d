package redact

import (
	"strings"
	"unicode"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// isSearched tells whether a mapping's key is searched for secrets. Most are
// common words, which a weak secret would match by chance.
func isSearched(key string) bool {
	const longestWord = 11
	return len(key) > longestWord || len(key) >= gramSize && strings.ContainsFunc(key, unicode.IsDigit)
}

// tracker is one pass over a value.
type tracker struct {
	*Redactor
	index *index
	// given is nil unless an operation has written the value.
	given *Given
}

// TaintWritten taints the secrets in what an operation has made of its Given, under a key.
func (r *Redactor) TaintWritten(given *Given, key string, v any) any {
	if r.isEmpty(&r.all) && !given.hasSecret() {
		return v
	}
	m := tracker{r, &r.all, given}
	return m.taint(key, v)
}

// MaskKey returns what may be shown of the name of a runtime property.
func (r *Redactor) MaskKey(key string) string {
	if !isSearched(key) {
		return key
	}
	return value.Text(value.Mask(r.taintIn(&r.verbatim, key)))
}

func (m tracker) taint(key string, v any) any {
	if secret, isSecret := value.AsSecret(v); isSecret {
		return m.taintShown(secret)
	}
	if call, isCall := v.(*value.Call); isCall {
		return &value.Call{Name: call.Name, Args: m.taint(key, call.Args), Pos: call.Pos}
	}
	if tainted, wasGiven := m.given.find(key, v); wasGiven {
		return tainted
	}
	switch v := v.(type) {
	case value.Map:
		return m.taintMapping(v)
	case map[string]any:
		return m.taintMapping(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = m.taint(key, item)
		}
		return items
	case string, int64, value.BigInt, float64:
		return m.taintScalar(v)
	}
	return v
}

func (m tracker) taintMapping(mapping map[string]any) any {
	tainted := make(map[string]any, len(mapping))
	var secretKeys []any
	for key, item := range mapping {
		tainted[key] = m.taint(key, item)
		if isSearched(key) && !m.given.hasKey(key) {
			if name := m.taintScalar(key); value.HasSecret(name) {
				secretKeys = append(secretKeys, name)
			}
		}
	}
	if secretKeys != nil {
		return value.Hide(tainted, secretKeys)
	}
	return tainted
}

func (m tracker) taintScalar(v any) any {
	text := value.Text(v)
	_, isText := v.(string)
	// Small numbers are everywhere. One that is a secret is known by being given.
	if !isText && len(text) < headSize && (m.index == &m.all || len(text) < headSize-1) {
		return v
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	secret := cover(text, m.index.find(text))
	if secret.Shown == text || !isText && secret.Shown != value.Redacted {
		return v
	}
	secret.V = v
	return secret.Tainted()
}

// taintShown searches the part of a secret that is still shown.
func (m tracker) taintShown(secret value.Secret) any {
	if secret.Shown == value.Redacted {
		return secret.Tainted()
	}
	if more := m.taintScalar(secret.Shown); value.HasSecret(more) {
		whole, _ := value.AsSecret(value.Hide(secret.Tainted(), more))
		secret.Shown, secret.Origins = value.Text(value.Mask(more)), whole.Origins
	}
	return secret.Tainted()
}
