package yaml

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	library "gopkg.in/yaml.v3"
)

// scanJSON reads valid JSON, not all of which is YAML 1.1: 1e3 is a number, and
// an escape may be half of a surrogate pair.
func scanJSON(text []byte) *library.Node {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	open := []*library.Node{{}}
	for offset, line, column := 0, 1, 1; ; {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n,:"))
		token, err := decoder.Token()
		if err != nil {
			return open[0].Content[0]
		}
		for ; offset < start; offset++ {
			if text[offset] == '\n' {
				line, column = line+1, 1
			} else if utf8.RuneStart(text[offset]) {
				column++
			}
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		node, parent := nodeOf(token), open[len(open)-1]
		node.Line, node.Column, parent.Content = line, column, append(parent.Content, node)
		if node.Kind != library.ScalarNode {
			open = append(open, node)
		}
	}
}

func nodeOf(token json.Token) *library.Node {
	node := &library.Node{Kind: library.ScalarNode, Value: fmt.Sprint(token)}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Style = library.DoubleQuotedStyle
	case json.Number:
		if strings.ContainsAny(token.String(), "eE") {
			node.Style, node.Tag = library.TaggedStyle, "!!float"
		}
	case json.Delim:
		node.Kind = map[json.Delim]library.Kind{'{': library.MappingNode, '[': library.SequenceNode}[token]
	}
	return node
}
