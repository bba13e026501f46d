package value

import (
	"slices"
	"strconv"
	"strings"
)

// Redacted stands where a secret was.
const Redacted = "<redacted>"

// secretCall is a name that no language gives a function.
const secretCall = "(secret)"

// Secret is a value that is not to be shown. It travels inside other values as
// a *Call, so it survives JSON. A value that holds one is tainted.
type Secret struct {
	// V holds no Secret. It may hold calls, whose results are then secret.
	V any
	// Shown is Redacted, or a text that has Redacted in the places of secrets.
	Shown string
	// Origins names the stored secrets that V was made from, in order.
	Origins []string
}

// Tainted returns s as a value.
func (s Secret) Tainted() any {
	origins := make([]any, len(s.Origins))
	for i, origin := range s.Origins {
		origins[i] = origin
	}
	return &Call{Name: secretCall, Args: []any{s.V, s.Shown, origins}}
}

// AsSecret tells whether v itself is a secret.
func AsSecret(v any) (Secret, bool) {
	call, isCall := v.(*Call)
	if !isCall || call.Name != secretCall {
		return Secret{}, false
	}
	fields, _ := call.Args.([]any)
	if len(fields) != 3 {
		return Secret{}, false
	}
	return Secret{V: fields[0], Shown: Text(fields[1]), Origins: Strings(fields[2])}, true
}

// Secrets returns those that v holds, in the arguments of calls too.
func Secrets(v any) (found []Secret) {
	Walk(v, func(call *Call) {
		if secret, ok := AsSecret(call); ok {
			found = append(found, secret)
		}
	})
	return found
}

// HasSecret tells whether v is or holds a secret.
func HasSecret(v any) (found bool) {
	Walk(v, func(call *Call) { found = found || call.Name == secretCall })
	return found
}

// Hide makes all of v a secret. It has the origins of the secrets in v and in from.
func Hide(v, from any) any {
	if v == nil {
		return nil
	}
	return Secret{V: Reveal(v), Shown: Redacted, Origins: originsOf([]any{v, from})}.Tainted()
}

func originsOf(v any) (origins []string) {
	for _, secret := range Secrets(v) {
		origins = append(origins, secret.Origins...)
	}
	slices.Sort(origins)
	return slices.Compact(origins)
}

// Reveal returns v with each secret replaced by its value. It copies v only if it holds one.
func Reveal(v any) any { return Withhold(v, func(Secret) bool { return false }) }

// RevealMap is Reveal for a mapping.
func RevealMap(m Map) Map {
	if !HasSecret(m) {
		return m
	}
	return Reveal(m).(map[string]any)
}

// Mask returns v with each secret replaced by what may be shown of it.
func Mask(v any) any { return Withhold(v, func(Secret) bool { return true }) }

// Withhold masks the secrets that it picks, and reveals the others.
func Withhold(v any, picks func(Secret) bool) any {
	if !HasSecret(v) {
		return v
	}
	var replace func(leaf any) any
	replace = func(leaf any) any {
		secret, isSecret := AsSecret(leaf)
		call, isCall := leaf.(*Call)
		switch {
		case isSecret && picks(secret):
			return secret.Shown
		case isSecret:
			return Clone(secret.V)
		case isCall && HasSecret(call):
			return &Call{Name: call.Name, Args: Transform(call.Args, replace), Pos: call.Pos}
		}
		return leaf
	}
	return Transform(v, replace)
}

// HideChanged taints the parts of result that differ from masked. The first was
// computed from Reveal(from) and the second, in the same way, from Mask(from).
// So nothing that can then be shown has been made from a secret.
func HideChanged(result, masked, from any) any {
	return hideChanged(result, masked, originsOf(from))
}

func hideChanged(result, masked any, origins []string) any {
	switch result := result.(type) {
	case nil:
		return nil
	case string:
		if text, isText := masked.(string); isText && text != result && strings.Contains(text, Redacted) {
			return Secret{result, text, origins}.Tainted()
		}
	case []any:
		if items, isList := masked.([]any); isList && len(items) == len(result) {
			tainted := make([]any, len(result))
			for i, item := range result {
				tainted[i] = hideChanged(item, items[i], origins)
			}
			return tainted
		}
	case map[string]any:
		if items, isMapping := masked.(map[string]any); isMapping && sameKeys(result, items) {
			tainted := make(map[string]any, len(result))
			for key, item := range result {
				tainted[key] = hideChanged(item, items[key], origins)
			}
			return tainted
		}
	case *Call:
		if call, isCall := masked.(*Call); isCall && call.Name == result.Name && !Equal(call, result) {
			return &Call{Name: result.Name, Args: hideChanged(result.Args, call.Args, origins), Pos: result.Pos}
		}
	}
	if Equal(result, masked) {
		return result
	}
	return Secret{result, Redacted, origins}.Tainted()
}

func sameKeys(a, b map[string]any) bool {
	for key := range a {
		if _, shared := b[key]; !shared {
			return false
		}
	}
	return len(a) == len(b)
}

// Texts returns the texts of s that Shown leaves out: the strings and the
// numbers that it holds, or the stretches of its one string.
func (s Secret) Texts() (texts []string) {
	if whole, isText := s.V.(string); isText {
		if between, fits := stretches(whole, strings.Split(s.Shown, Redacted)); fits {
			return between
		}
		return linesBeyond(whole, s.Shown)
	}
	Transform(s.V, func(leaf any) any {
		switch leaf.(type) {
		case string, int64, BigInt, float64:
			texts = append(texts, Text(leaf))
		}
		return nil
	})
	return texts
}

// stretches returns what lies between the given pieces of whole, if it has them all.
func stretches(whole string, pieces []string) (between []string, fits bool) {
	rest, begins := strings.CutPrefix(whole, pieces[0])
	rest, ends := strings.CutSuffix(rest, pieces[len(pieces)-1])
	if !begins || !ends || len(pieces) < 2 {
		return nil, false
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		stretch, after, found := strings.Cut(rest, piece)
		if !found {
			return nil, false
		}
		between, rest = append(between, stretch), after
	}
	return append(between, rest), true
}

// linesBeyond returns the lines of whole that shown lacks.
func linesBeyond(whole, shown string) (lines []string) {
	known := map[string]bool{}
	for line := range strings.Lines(shown) {
		known[line] = true
	}
	for line := range strings.Lines(whole) {
		if !known[line] {
			lines = append(lines, line)
		}
	}
	return lines
}

// Scrub takes the secrets that from holds out of a message about it.
func Scrub(message string, from any) string {
	for _, secret := range Secrets(from) {
		for _, text := range secret.Texts() {
			message = strings.ReplaceAll(message, strconv.Quote(text), Redacted)
			// A shorter text would match by chance.
			if len(text) >= 4 {
				message = strings.ReplaceAll(message, text, Redacted)
			}
		}
	}
	return message
}
