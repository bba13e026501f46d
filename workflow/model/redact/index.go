package redact

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/cfy-go/cfy-go/dsl/value"
)

const (
	// A text one shorter than headSize is found only as a word, and a shorter one only as a
	// whole: within others it would match by chance, and so give itself away.
	headSize = 4
	// A piece of a secret is found anywhere if it has 2*gramSize bytes, and as a word if it has gramSize.
	gramSize = 8
	// longestSpelled bounds the secrets whose spellings and pieces are indexed. Their lines always are.
	longestSpelled = 64 << 10
)

// index finds secrets in all their spellings. It is built when it is first
// searched, as most requests that open a deployment never do.
type index struct {
	// verbatim leaves out the spellings and the pieces, which take most of the time to build.
	verbatim bool
	size     int
	// hasShort tells that a secret is found only as a word.
	hasShort bool
	pending  []*Secret
	whole    map[string]*Secret
	byHead   map[string][]spelling
	grams    map[string]*Secret
}

type spelling struct {
	text string
	of   *Secret
}

// match is a stretch of a text that a secret covers.
type match struct {
	from, to int
	secret   *Secret
}

func (x *index) add(secret *Secret) { x.size, x.pending = x.size+1, append(x.pending, secret) }

func (x *index) build() {
	if x.whole == nil {
		x.whole, x.byHead, x.grams = map[string]*Secret{}, map[string][]spelling{}, map[string]*Secret{}
	}
	for _, secret := range x.pending {
		x.whole[secret.Text] = secret
		if x.verbatim {
			if text := secret.Text; len(text) >= headSize {
				x.byHead[text[:headSize]] = append(x.byHead[text[:headSize]], spelling{text, secret})
			}
			continue
		}
		x.hasShort = x.hasShort || len(secret.Text) == headSize-1
		for _, text := range spellings(secret.Text) {
			x.byHead[text[:headSize]] = append(x.byHead[text[:headSize]], spelling{text, secret})
		}
		for line := range strings.Lines(secret.Text) {
			line = strings.TrimSpace(line)
			if len(line) >= headSize {
				x.whole[line] = secret
			}
		}
		if len(secret.Text) <= longestSpelled {
			x.addGrams(secret)
		}
	}
	x.pending = nil
}

func (x *index) addGrams(secret *Secret) {
	texts := []string{secret.Text}
	if len(secret.Text) > wrappedBase64 {
		texts = append(texts, base64Cores(secret.Text)...)
	}
	for _, text := range texts {
		for i := 0; i+gramSize <= len(text); i++ {
			x.grams[text[i:i+gramSize]] = secret
		}
	}
}

func (x *index) find(text string) (found []match) {
	if x.size == 0 {
		return nil
	}
	x.build()
	found = x.findWhole(text)
	for i := 0; i+headSize <= len(text); i++ {
		for _, s := range x.byHead[text[i:i+headSize]] {
			if strings.HasPrefix(text[i:], s.text) {
				found = append(found, match{i, i + len(s.text), s.of})
			}
		}
	}
	// A piece that is long enough holds a gram that starts at one of these places.
	for i := 0; i+gramSize <= len(text); i += gramSize {
		if piece := x.pieceAround(text, i); piece.to-piece.from >= 2*gramSize {
			found, i = append(found, piece), piece.to-gramSize
		}
	}
	return found
}

// findWhole finds the secrets that are all of a text, of one of its lines or, if short, of one of its words.
func (x *index) findWhole(text string) (found []match) {
	if secret := x.whole[text]; secret != nil {
		return []match{{0, len(text), secret}}
	}
	end := 0
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if secret := x.whole[trimmed]; secret != nil && len(trimmed) >= headSize {
			start := end + strings.Index(line, trimmed)
			found = append(found, match{start, start + len(trimmed), secret})
		}
		end += len(line)
	}
	const size = headSize - 1
	for i := 0; x.hasShort && i+size <= len(text); i++ {
		if secret := x.whole[text[i:i+size]]; secret != nil && !inWord(text, i-1) && !inWord(text, i+size) {
			found = append(found, match{i, i + size, secret})
		}
	}
	return found
}

// inWord takes a dot between digits for part of one, so that no address is cut up.
func inWord(text string, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	isDigit := func(at int) bool { return at >= 0 && at < len(text) && unicode.IsDigit(rune(text[at])) }
	return unicode.IsLetter(rune(text[at])) || isDigit(at) || text[at] == '.' && isDigit(at-1) && isDigit(at+1)
}

// pieceAround returns the stretch about a place all of whose grams are in secrets.
func (x *index) pieceAround(text string, at int) match {
	secret := x.grams[text[at:at+gramSize]]
	if secret == nil {
		return match{}
	}
	piece := match{at, at + gramSize, secret}
	for piece.from > 0 && x.grams[text[piece.from-1:piece.from-1+gramSize]] != nil {
		piece.from--
	}
	for piece.to < len(text) && x.grams[text[piece.to+1-gramSize:piece.to+1]] != nil {
		piece.to++
	}
	return piece
}

// findWords finds the short lines and pieces that a script prints one by one. A
// word of plain letters counts only if it is all of the line.
func (x *index) findWords(message string) (found []match) {
	if x.size == 0 {
		return nil
	}
	x.build()
	line := strings.TrimPrefix(strings.TrimPrefix(message, "<out> "), "<err> ")
	if secret := x.whole[strings.TrimSpace(line)]; secret != nil {
		return []match{{len(message) - len(line), len(message), secret}}
	}
	end := 0
	for word := range strings.FieldsFuncSeq(message, separatesWords) {
		start := end + strings.Index(message[end:], word)
		end = start + len(word)
		if len(word) < gramSize || word != line && !strings.ContainsFunc(word, unicode.IsDigit) {
			continue
		}
		if piece := x.pieceAround(word, 0); piece.to == len(word) {
			found = append(found, match{start, end, piece.secret})
		}
	}
	return found
}

func separatesWords(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'=,[]()`, r) }

// cover returns text as a secret that shows all but the matches.
func cover(text string, matches []match) value.Secret {
	if len(matches) == 0 {
		return value.Secret{V: text, Shown: text}
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Compare(a.from, b.from) })
	var shown strings.Builder
	var origins []string
	done := 0
	for i, m := range matches {
		if i == 0 || m.from >= done {
			shown.WriteString(text[done:m.from])
			shown.WriteString(value.Redacted)
		}
		done, origins = max(done, m.to), append(origins, m.secret.Origins...)
	}
	slices.Sort(origins)
	return value.Secret{
		V:       text,
		Shown:   strings.ToValidUTF8(shown.String()+text[done:], ""),
		Origins: slices.Compact(origins),
	}
}
