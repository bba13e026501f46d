package yaml

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	library "gopkg.in/yaml.v3"
)

// toscaRules tells what a document's version of TOSCA, if it has one, asks of YAML.
func toscaRules(document *library.Node) (listKeys, coreSchema bool) {
	if document.Kind != library.MappingNode {
		return false, false
	}
	for pair := range slices.Chunk(document.Content, 2) {
		if version := pair[1].Value; pair[0].Value == "tosca_definitions_version" {
			return strings.HasPrefix(version, "tosca_"), strings.HasPrefix(version, "tosca_2")
		}
	}
	return false, false
}

var coreNumber = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

// plainInCore is Plain by the core schema of YAML 1.2, in which "no" and "12:30" are text, and 010 is ten.
func plainInCore(text string) any {
	switch lower := strings.ToLower(text); {
	case slices.Contains([]string{"", "~", "null", "true", "false", ".inf", "+.inf", "-.inf", ".nan"}, lower):
		return Plain(text)
	case strings.HasPrefix(text, "0x"), strings.HasPrefix(text, "0o"):
		if number, err := strconv.ParseInt(text, 0, 64); err == nil && !strings.Contains(text, "_") {
			return number
		}
	case !coreNumber.MatchString(text):
	case strings.ContainsAny(lower, ".e"):
		number, _ := strconv.ParseFloat(text, 64) // which is infinite if it is too large
		return number
	default:
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return number
		}
	}
	return text
}
