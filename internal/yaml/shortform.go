package yaml

import (
	"slices"
	"strings"

	library "gopkg.in/yaml.v3"
)

// shortForms gives the function that each of CloudFormation's tags stands for.
var shortForms = map[string]string{
	"!Ref": "Ref", "!GetAtt": "Fn::GetAtt", "!Join": "Fn::Join", "!Split": "Fn::Split", "!Select": "Fn::Select",
	"!Base64": "Fn::Base64", "!FindInMap": "Fn::FindInMap", "!GetAZs": "Fn::GetAZs",
	"!If": "Fn::If", "!Equals": "Fn::Equals", "!Not": "Fn::Not", "!And": "Fn::And", "!Or": "Fn::Or",
}

func isCloudFormation(root *library.Node) bool {
	return root.Kind == library.MappingNode &&
		slices.ContainsFunc(root.Content, func(n *library.Node) bool { return n.Value == "AWSTemplateFormatVersion" })
}

// longForm returns the mapping that a tagged node is short for, or nil.
func longForm(n *library.Node) *library.Node {
	function, known := shortForms[n.Tag]
	if !known {
		return nil
	}
	made := func(kind library.Kind, text string, content ...*library.Node) *library.Node {
		return &library.Node{
			Kind:    kind,
			Style:   library.DoubleQuotedStyle,
			Value:   text,
			Content: content,
			Line:    n.Line,
			Column:  n.Column,
		}
	}
	args := made(n.Kind, n.Value, n.Content...)
	if resource, attribute, dotted := strings.Cut(n.Value, "."); dotted && n.Tag == "!GetAtt" {
		args = made(library.SequenceNode, "", made(library.ScalarNode, resource), made(library.ScalarNode, attribute))
	}
	return made(library.MappingNode, "", made(library.ScalarNode, function), args)
}
