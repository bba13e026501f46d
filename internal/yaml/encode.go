package yaml

import (
	"bytes"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	library "gopkg.in/yaml.v3"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Encode writes v, a value or anything that encoding/json can write, so that
// readers of YAML 1.1 and 1.2 both get it back. Keys come sorted.
func Encode(v any) ([]byte, error) {
	node, err := encodable(value.Written(v))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := library.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(node); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return out.Bytes(), err
}

func encodable(v any) (*library.Node, error) {
	switch v := v.(type) {
	case nil, bool, int64, value.BigInt:
		return &library.Node{Kind: library.ScalarNode, Value: value.SpacedJSON(v)}, nil
	case float64:
		text := strings.NewReplacer("inf", ".inf", "nan", ".nan").Replace(value.FormatFloat(v))
		if !strings.Contains(text, ".") {
			text = strings.Replace(text, "e", ".0e", 1)
		}
		return &library.Node{Kind: library.ScalarNode, Value: text}, nil
	case string:
		return encodableText(v), nil
	case []any:
		return collection(library.SequenceNode, v)
	case map[string]any:
		pairs := make([]any, 0, 2*len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			pairs = append(pairs, key, v[key])
		}
		return collection(library.MappingNode, pairs)
	}
	converted, err := value.From(v)
	if err != nil {
		return nil, err
	}
	return encodable(value.Written(converted))
}

func collection(kind library.Kind, items []any) (*library.Node, error) {
	node := &library.Node{Kind: kind}
	for _, item := range items {
		child, err := encodable(item)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	return node, nil
}

func encodableText(text string) *library.Node {
	node := &library.Node{Kind: library.ScalarNode, Tag: "!!str", Value: text}
	switch {
	case !utf8.ValidString(text):
		node.Tag, node.Value = "!!binary", base64.StdEncoding.EncodeToString([]byte(text))
	case Plain(text) != text, slices.Contains([]string{"y", "Y", "n", "N", "=", "<<"}, text),
		// Other readers know more forms of numbers and dates.
		text[0] >= '0' && text[0] <= '9' && strings.Trim(text, "0123456789abcdefABCDEFxTZ_:+- ") == "",
		// The library's block scalars lose leading white space and rare line breaks.
		strings.ContainsAny(text[:1], " \t\n"), strings.ContainsAny(text, "\u0085\u2028\u2029"):
		node.Style = library.DoubleQuotedStyle
	}
	return node
}
