package redact

import (
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Given is what one operation was handed, with its taints. A plugin or a script
// cannot be followed, but what it passes on unchanged is as secret as it was:
// also a number or a flag, and not a plain text that happens to equal a secret.
//
// It is safe for concurrent use, and its zero value is ready.
type Given struct {
	mu sync.Mutex // guards the fields below
	// pending is indexed only once there is a secret to tell from the rest.
	pending []value.Map
	// secrets is by value.Key, and plain holds the keys under which each plain scalar stood.
	secrets map[string][]givenSecret
	plain   map[string][]string
	keys    map[string]bool
	// collections tells that a secret is a whole list or mapping.
	collections bool
}

type givenSecret struct {
	key     string
	tainted any
}

// Add notes some tainted values, which must not be modified afterwards.
func (g *Given) Add(values value.Map) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pending = append(g.pending, values)
}

// HoldsUntainted tells whether text is in a value that was handed over as plain.
func (g *Given) HoldsUntainted(text string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.build()
	for plain := range g.plain {
		if plain == text || len(text) >= headSize && strings.Contains(plain, text) {
			return true
		}
	}
	return false
}

// Secrets returns those that were handed over.
func (g *Given) Secrets() (secrets []Secret) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.build()
	for _, alike := range g.secrets {
		secrets = append(secrets, Of(alike[0].tainted)...)
	}
	return secrets
}

func (g *Given) hasSecret() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.secrets) > 0 || slices.ContainsFunc(g.pending, func(m value.Map) bool { return value.HasSecret(m) })
}

func (g *Given) build() {
	if g.plain == nil {
		g.secrets, g.plain, g.keys = map[string][]givenSecret{}, map[string][]string{}, map[string]bool{}
	}
	for _, values := range g.pending {
		g.note("", map[string]any(values), nil)
	}
	g.pending = nil
}

// note takes within for the secret that v is a part of, if any.
func (g *Given) note(key string, v, within any) {
	tainted := v
	if secret, isSecret := value.AsSecret(v); isSecret {
		v, within = secret.V, v
		g.collections = g.collections || isCollection(v)
	} else if within != nil && !isCollection(v) {
		tainted = value.Hide(v, within)
	}
	if _, isSecret := value.AsSecret(tainted); isSecret {
		g.secrets[identity(v)] = append(g.secrets[identity(v)], givenSecret{key, tainted})
	}
	switch v := v.(type) {
	case map[string]any:
		for name, item := range v {
			g.keys[name] = g.keys[name] || within == nil
			g.note(name, item, within)
		}
	case []any:
		for _, item := range v {
			g.note(key, item, within)
		}
	case string, int64, value.BigInt, float64, bool:
		if within == nil {
			g.plain[identity(v)] = append(g.plain[identity(v)], key)
		}
	}
}

// identity is the same for a number and for the text that a shell script makes of it.
func identity(v any) string { return value.Text(v) }

func isCollection(v any) bool {
	switch v.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// find returns v as it was given. If that was both as a secret and as plain, or
// if v is too short to be told by itself, the key decides.
func (g *Given) find(key string, v any) (tainted any, wasGiven bool) {
	if g == nil || v == nil {
		return nil, false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.build()
	if isCollection(v) && !g.collections {
		return nil, false
	}
	text := identity(v)
	secrets, plainKeys := g.secrets[text], g.plain[text]
	sameKey := slices.IndexFunc(secrets, func(secret givenSecret) bool { return secret.key == key })
	_, isFlag := v.(bool)
	switch {
	case sameKey >= 0:
		return like(secrets[sameKey].tainted, v), true
	case len(secrets) == 0 || slices.Contains(plainKeys, key):
		return v, plainKeys != nil
	case isFlag || len(text) < headSize && plainKeys != nil:
		return v, true
	}
	return like(secrets[0].tainted, v), true
}

// like gives v the taint of a secret that reads the same.
func like(tainted, v any) any {
	secret, _ := value.AsSecret(tainted)
	secret.V = v
	return secret.Tainted()
}

func (g *Given) hasKey(key string) bool {
	if g == nil {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.keys[key]
}
