package heat

import (
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
)

// The functions of this file word mistakes as Heat does, for diag.Diagnostic.Upstream.

func notProvided(parameter string) string {
	return fmt.Sprintf("The Parameter (%s) was not provided.", parameter)
}

// inProperty says in which of a resource's properties the present call has failed, if it is in one.
func (e *evaluator) inProperty(reason string) string {
	var property string
	for _, entry := range e.properties.Value.Pairs() {
		if !precedes(e.at, entry.Pos) {
			property = entry.Key
		}
	}
	if property == "" {
		return reason
	}
	return fmt.Sprintf("Property error: : resources.%s.properties.%s: : %s",
		e.building[len(e.building)-1], property, reason)
}

func precedes(a, b diag.Pos) bool { return a.Line < b.Line || a.Line == b.Line && a.Column < b.Column }

// pathTo leads from the main template to one of the stack's resources.
func (s *stack) pathTo(name string) string {
	if s.parent == nil || s.outer == nil {
		return "resources." + name
	}
	file := "nested_stack"
	if s.parent.kind == nil {
		file = strings.TrimPrefix(s.parent.file, source.Sent)
	}
	return fmt.Sprintf("%s<%s>.resources.%s", s.outer.pathTo(s.parent.name), file, name)
}
