package redact

import "github.com/cfy-go/cfy-go/dsl/value"

// shortestKey is the length from which a mapping's key is searched for secrets.
// Keys are mostly common words, and a weak secret would match them by chance.
const shortestKey = 12

// marker is one pass over a value.
type marker struct {
	*Redactor
	index *index
	// given is nil unless an operation has written the value.
	given *Given
}

// MarkWritten marks the secrets in what an operation has made of its Given, under a key.
func (r *Redactor) MarkWritten(given *Given, key string, v any) any {
	if r.isEmpty(&r.all) && !given.hasSecret() {
		return v
	}
	m := marker{r, &r.all, given}
	return m.mark(key, v)
}

// MaskKey returns what may be shown of the name of a runtime property.
func (r *Redactor) MaskKey(key string) string {
	if len(key) < shortestKey {
		return key
	}
	return value.Text(value.Mask(r.Mark(key)))
}

func (m marker) mark(key string, v any) any {
	if secret, isSecret := value.AsSecret(v); isSecret {
		return m.markShown(secret)
	}
	if call, isCall := v.(*value.Call); isCall {
		return &value.Call{Name: call.Name, Args: m.mark(key, call.Args), Pos: call.Pos}
	}
	if marked, wasGiven := m.given.find(key, v); wasGiven {
		return marked
	}
	switch v := v.(type) {
	case value.Map:
		return m.markMapping(v)
	case map[string]any:
		return m.markMapping(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = m.mark(key, item)
		}
		return items
	case string, int64, value.BigInt, float64:
		return m.markScalar(v)
	}
	return v
}

func (m marker) markMapping(mapping map[string]any) any {
	marked := make(map[string]any, len(mapping))
	var secretKeys []any
	for key, item := range mapping {
		marked[key] = m.mark(key, item)
		if len(key) >= shortestKey && !m.given.hasKey(key) {
			if name := m.markScalar(key); value.HasSecret(name) {
				secretKeys = append(secretKeys, name)
			}
		}
	}
	if secretKeys != nil {
		return value.Hide(marked, secretKeys)
	}
	return marked
}

func (m marker) markScalar(v any) any {
	text := value.Text(v)
	_, isText := v.(string)
	// Small numbers are everywhere. One that is a secret is known by being given.
	if !isText && len(text) < headSize {
		return v
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	secret := cover(text, m.index.find(text))
	if secret.Shown == text || !isText && secret.Shown != value.Redacted {
		return v
	}
	secret.V = v
	return secret.Marked()
}

// markShown searches the part of a secret that is still shown.
func (m marker) markShown(secret value.Secret) any {
	if secret.Shown == value.Redacted {
		return secret.Marked()
	}
	if more := m.markScalar(secret.Shown); value.HasSecret(more) {
		whole, _ := value.AsSecret(value.Hide(secret.Marked(), more))
		secret.Shown, secret.Origins = value.Text(value.Mask(more)), whole.Origins
	}
	return secret.Marked()
}
