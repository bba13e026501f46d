package heat

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// overList adds a pure function whose arguments are a list.
func (all table) overList(name, usage string, accepts func(any) bool, apply func(args []any) (any, error)) {
	all[name] = expr.Function{
		Usage: usage, Accepts: accepts, Embeds: slices.Contains(embedding, name),
		Pure: func(args any) (any, error) { return apply(args.([]any)) },
	}
}

// embedding lists those of overList's functions that expr.Function.Embeds holds for.
var embedding = []string{
	"Fn::Join", "list_join", "Fn::Replace", "Fn::Select", "list_concat", "list_concat_unique", "map_merge", "map_replace",
	"get_param", "get_path", "as_property", "as_parameter", "with_index",
}

func orNull(accepts func(any) bool) func(any) bool {
	return func(v any) bool { return v == nil || accepts(v) }
}

func addTextFunctions(all table) {
	text, list, anything := expr.Is[string], expr.Is[[]any], expr.IsAnything
	all.overList("Fn::Join", "[separator, list]", expr.Tuple(2, text, orNull(list)),
		func(args []any) (any, error) { return join(args, false) })
	all.overList("list_join", "[separator, list, ...]",
		func(args any) bool { return expr.ListOf(2, anything)(args) && text(args.([]any)[0]) },
		func(args []any) (any, error) { return join(args, true) })
	all.overList("Fn::Split", "[separator, text]", expr.Tuple(2, text, text), split)
	all.overList("str_split", "[separator, text] or [separator, text, index]", expr.Tuple(2, text, orNull(text), anything),
		split)
	all.overList("digest", "[algorithm, text]", expr.Tuple(2, text, text), digest)
	all.overList(
		"Fn::Replace",
		"[mapping, text]",
		expr.Tuple(2, expr.Is[map[string]any], text),
		func(args []any) (any, error) {
			return replacer{}.replace(args[1].(string), args[0].(map[string]any))
		},
	)
	for name, r := range map[string]replacer{
		"str_replace":         {json: true},
		"str_replace_strict":  {json: true, strict: true},
		"str_replace_vstrict": {json: true, strict: true, nonEmpty: true},
	} {
		all[name] = expr.Function{
			Usage:   "a mapping with a string as template and a mapping as params",
			Accepts: isReplacement,
			Embeds:  true,
			Pure: func(args any) (any, error) {
				mapping := args.(map[string]any)
				return r.replace(mapping["template"].(string), mapping["params"].(map[string]any))
			},
		}
	}
	// Heat leaves the encoding to the resource that takes the text.
	all["Fn::Base64"] = expr.Function{
		Usage:   "one string",
		Accepts: text,
		Embeds:  true,
		Pure:    func(args any) (any, error) { return args, nil },
	}
}

func isCollection(v any) bool {
	return !expr.IsCall(v) && (expr.Is[[]any](v) || expr.Is[map[string]any](v))
}

func join(args []any, asJSON bool) (any, error) {
	var texts []string
	size := 0
	for _, list := range args[1:] {
		items, isList := list.([]any)
		if !isList && value.Truthy(list) {
			return nil, fmt.Errorf("only lists can be joined, not %s", expr.Kind(list))
		}
		for _, item := range items {
			text, isText := item.(string)
			if asJSON && isCollection(item) {
				text = value.SpacedJSON(item)
			} else if !isText && item != nil {
				return nil, fmt.Errorf("item %d to join is %s, not a string", len(texts), expr.Kind(item))
			}
			texts, size = append(texts, text), size+len(text)+len(args[0].(string))
		}
	}
	if size > expr.MaxText {
		return nil, expr.ErrLongText
	}
	return strings.Join(texts, args[0].(string)), nil
}

func split(args []any) (any, error) {
	if args[1] == nil {
		return nil, nil
	}
	if args[0] == "" {
		return nil, errors.New("the separator is empty")
	}
	if strings.Count(args[1].(string), args[0].(string)) >= expr.MaxValues {
		return nil, fmt.Errorf("the text has more parts than the limit of %d", expr.MaxValues)
	}
	parts := value.List(strings.Split(args[1].(string), args[0].(string)))
	if len(args) < 3 {
		return parts, nil
	}
	part, found := step(parts, args[2], true)
	if !found {
		return nil, fmt.Errorf("the index must be an integer below %d, the number of parts", len(parts))
	}
	return part, nil
}

var digests = map[string]func() hash.Hash{
	"md5":        md5.New,
	"sha1":       sha1.New,
	"sha224":     sha256.New224,
	"sha256":     sha256.New,
	"sha384":     sha512.New384,
	"sha512":     sha512.New,
	"sha512_224": sha512.New512_224,
	"sha512_256": sha512.New512_256,
	"sha3_224":   func() hash.Hash { return sha3.New224() },
	"sha3_256":   func() hash.Hash { return sha3.New256() },
	"sha3_384":   func() hash.Hash { return sha3.New384() },
	"sha3_512":   func() hash.Hash { return sha3.New512() },
}

// digest hashes the text in Latin-1, as Heat does.
func digest(args []any) (any, error) {
	algorithm := digests[strings.ToLower(args[0].(string))]
	if algorithm == nil {
		return nil, fmt.Errorf("the algorithm must be one of %s", strings.Join(slices.Sorted(maps.Keys(digests)), ", "))
	}
	var latin1 []byte
	for _, r := range args[1].(string) {
		latin1 = append(latin1, byte(r))
		if r > unicode.MaxLatin1 {
			return nil, errors.New("the text has a character that Latin-1 lacks")
		}
	}
	h := algorithm()
	h.Write(latin1)
	return hex.EncodeToString(h.Sum(nil)), nil
}

func isReplacement(args any) bool {
	mapping, _ := args.(map[string]any)
	return expr.Is[string](mapping["template"]) && expr.Is[map[string]any](mapping["params"])
}

// replacer is one of the kinds of str_replace.
type replacer struct {
	// json allows lists and mappings, strict needs each key to occur, and
	// nonEmpty needs each to have a value.
	json, strict, nonEmpty bool
}

// maxReplacing bounds the work of a replace, in which each key looks at every piece.
const maxReplacing = 100_000_000

var errManyReplacements = errors.New("the keys and their replacements are past the limit for a text of this size")

// replace goes key by key, longest first, and never looks at what it put in.
func (r replacer) replace(template string, params map[string]any) (any, error) {
	keys := slices.SortedFunc(maps.Keys(params),
		func(a, b string) int { return cmp.Or(lengthOf(b)-lengthOf(a), cmp.Compare(a, b)) })
	// Pieces at even places are still the template's, and the others are not.
	pieces, size, work := []string{template}, len(template), 0
	for _, key := range keys {
		text, err := r.spell(key, params[key])
		if err != nil {
			return nil, err
		}
		work += len(pieces) + len(template)/64
		if work > maxReplacing {
			return nil, errManyReplacements
		}
		next := make([]string, 0, len(pieces))
		for i, piece := range pieces {
			for i%2 == 0 {
				before, after, found := strings.Cut(piece, key)
				if !found {
					break
				}
				next, piece, size = append(next, before, text), after, size+len(text)
				if size > expr.MaxText {
					return nil, expr.ErrLongText
				} else if len(next) > expr.MaxValues {
					return nil, errManyReplacements
				}
			}
			next = append(next, piece)
		}
		if r.strict && len(next) == len(pieces) {
			return nil, fmt.Errorf("the template does not hold %s", key)
		}
		pieces = next
	}
	return strings.Join(pieces, ""), nil
}

func (r replacer) spell(key string, v any) (string, error) {
	switch {
	case key == "":
		return "", errors.New("a key is empty")
	case r.nonEmpty && (v == nil || v == "" || (isCollection(v) && lengthOf(v) == 0)):
		return "", fmt.Errorf("the value of %s is empty", key)
	case !isCollection(v):
		return orEmpty(v), nil
	case r.json:
		return value.SpacedJSON(v), nil
	}
	return "", fmt.Errorf("the value of %s is %s, which needs version 2015-10-15", key, expr.Kind(v))
}
