// Package redact finds secrets by their text, where nothing else can tell: in
// what scripts, plugins and clouds print and store. What a plan computes carries
// its secrecy as value.Secret, and needs no matching.
//
// Its Go names are not promised to users.
package redact

import (
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Secret is a text that is not to be shown.
type Secret struct {
	Text string `json:"text"`
	// Origins is as in value.Secret.
	Origins []string `json:"origins,omitempty"`
	// Untainted tells that plans and runtime properties may hold the text with no
	// taint, as they do a password that a blueprint writes in the open.
	Untainted bool `json:"untainted,omitempty"`
}

// Of returns the secrets that are tainted in v.
func Of(v any) (secrets []Secret) {
	for _, tainted := range value.Secrets(v) {
		for _, text := range tainted.Texts() {
			secrets = append(secrets, Secret{Text: text, Origins: tainted.Origins})
		}
	}
	return secrets
}

// Untainted returns texts as secrets that may stand anywhere.
func Untainted(texts []string) []Secret {
	secrets := make([]Secret, len(texts))
	for i, text := range texts {
		secrets[i] = Secret{Text: text, Untainted: true}
	}
	return secrets
}

// Redactor is safe for concurrent use, and its zero value knows no secret. Its
// cost grows with the text and not with the number of secrets.
type Redactor struct {
	mu    sync.Mutex // guards the fields below
	known map[string]*Secret
	// all indexes every secret, and untainted those that are so.
	all, untainted index
	// verbatim is for listings, which would else pay for all that all takes to build.
	verbatim index
}

// New returns a redactor of secrets.
func New(secrets []Secret) *Redactor {
	r := &Redactor{}
	for _, secret := range secrets {
		r.Add(secret)
	}
	return r
}

// Add makes a secret known, and tells whether any of that was new.
func (r *Redactor) Add(secret Secret) (isNew bool) {
	if strings.TrimSpace(secret.Text) == "" {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.known[secret.Text]
	if known == nil {
		if r.known == nil {
			r.known = map[string]*Secret{}
		}
		known, isNew = &Secret{Text: secret.Text}, true
		r.known[secret.Text] = known
		r.all.add(known)
		r.verbatim.verbatim = true
		r.verbatim.add(known)
	}
	if secret.Untainted && !known.Untainted {
		known.Untainted, isNew = true, true
		r.untainted.add(known)
	}
	for _, origin := range secret.Origins {
		if !slices.Contains(known.Origins, origin) {
			known.Origins, isNew = append(known.Origins, origin), true
		}
	}
	return isNew
}

// Knows tells whether a text has been added.
func (r *Redactor) Knows(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.known[text] != nil
}

func (r *Redactor) isEmpty(x *index) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return x.size == 0
}

// Text returns a message with each stretch that secrets cover replaced.
func (r *Redactor) Text(message string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cover(message, slices.Concat(r.all.find(message), r.all.findWords(message), r.all.findCut(message))).Shown
}

// Taint returns a copy of v in which all that holds a secret is tainted.
func (r *Redactor) Taint(v any) any { return r.taintIn(&r.all, v) }

// Complete adds to a tainted value the taints of the secrets that are Untainted.
func (r *Redactor) Complete(v any) any { return r.taintIn(&r.untainted, v) }

// Show returns what anyone may see of a tainted value, with its calls as they are written.
func (r *Redactor) Show(v any) any { return value.Portable(value.Mask(r.Complete(v))) }

// ShowMap is Show for a mapping, which it never leaves nil.
func (r *Redactor) ShowMap(m value.Map) value.Map {
	shown := make(value.Map, len(m))
	for key, v := range m {
		shown[key] = r.Show(v)
	}
	return shown
}

func (r *Redactor) taintIn(x *index, v any) any {
	if r.isEmpty(x) {
		return v
	}
	m := tracker{Redactor: r, index: x}
	return m.taint("", v)
}
