// Package redact takes secrets out of text that is stored or shown.
package redact

import (
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Placeholder stands where a secret was.
const Placeholder = "<redacted>"

const (
	// A secret shorter than headSize is found only as a whole text: within
	// others it would match by chance, and so give itself away.
	headSize = 4
	// Scripts print a key line by line, so each line this long is a secret too.
	shortestLine = 16
)

// Redactor is safe for concurrent use, and its zero value knows no secret. Its
// cost grows with the text and not with the number of secrets.
type Redactor struct {
	mu     sync.RWMutex // guards the fields below
	known  map[string]bool
	byHead map[string][]string
}

// New returns a redactor of secrets.
func New(secrets []string) *Redactor {
	r := &Redactor{}
	for _, secret := range secrets {
		r.Add(secret)
	}
	return r
}

// Add makes a secret known, and tells whether it was new.
func (r *Redactor) Add(secret string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.add(secret) {
		return false
	}
	r.add(strings.TrimSpace(secret))
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			r.add(line)
		}
	}
	return true
}

func (r *Redactor) add(secret string) bool {
	if secret == "" || r.known[secret] {
		return false
	}
	if r.known == nil {
		r.known, r.byHead = map[string]bool{}, map[string][]string{}
	}
	r.known[secret] = true
	if len(secret) >= headSize {
		r.byHead[secret[:headSize]] = append(r.byHead[secret[:headSize]], secret)
	}
	return true
}

// Text returns text with each stretch that secrets cover replaced.
func (r *Redactor) Text(text string) string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.known[text] {
		return Placeholder
	}
	if len(r.byHead) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for i := 0; i+headSize <= len(text); i++ {
		for _, secret := range r.byHead[text[i:i+headSize]] {
			if !strings.HasPrefix(text[i:], secret) {
				continue
			}
			if i >= done {
				out.WriteString(text[done:i])
				out.WriteString(Placeholder)
			}
			done = max(done, i+len(secret))
		}
	}
	return out.String() + text[done:]
}

// Value is Map for one value. It hides a number that is a secret too.
func (r *Redactor) Value(v any) any {
	return value.Transform(value.Written(v), func(leaf any) any {
		switch leaf := leaf.(type) {
		case string:
			return r.Text(leaf)
		case int64:
			if r.Text(value.Text(leaf)) == Placeholder {
				return Placeholder
			}
		}
		return leaf
	})
}

// Map returns a copy of users' data with the secrets in its strings replaced,
// and its calls as they are written.
func (r *Redactor) Map(m map[string]any) value.Map {
	redacted := make(value.Map, len(m))
	for key, item := range m {
		redacted[key] = value.Transform(value.Written(item), func(leaf any) any {
			if text, ok := leaf.(string); ok {
				return r.Text(text)
			}
			return leaf
		})
	}
	return redacted
}
