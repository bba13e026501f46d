package tosca

import (
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// isHidden reads the mark that a definition has in its metadata. It errs on the side of hiding.
func isHidden(mark *yaml.Node) bool {
	return !mark.IsNull() && mark.Scalar != false && !strings.EqualFold(mark.Text, "false")
}

// holdsSecret tells whether a value of a field is hidden, or has a part that is. All types must be complete.
func (f *field) holdsSecret() bool {
	seen := map[*entityType]bool{}
	var inSchema func(*schema) bool
	inSchema = func(s *schema) bool {
		if s == nil || s.of == nil {
			return false
		} else if seen[s.of] {
			return inSchema(s.entries)
		}
		seen[s.of] = true
		for _, property := range s.of.properties.all() {
			if property.hidden || inSchema(property.schema) {
				return true
			}
		}
		return inSchema(s.entries) || inSchema(s.of.shape.entries)
	}
	return f.hidden || inSchema(f.schema)
}

// withhold keeps the lines of a field's value out of what is reported, if there is a secret in it.
func (f *field) withhold(t term, report *diag.Report) {
	if t.stated() && f.holdsSecret() {
		report.Withhold(t.entry(f.name).Places()...)
	}
}

// withholdMisspelt does the same for a value whose name is nearly that of such a field.
func withholdMisspelt(e yaml.Entry, declared *fields, report *diag.Report) {
	suggestion := hint(report, e.Key, declared.names)
	for name, f := range declared.all() {
		if strings.Contains(suggestion, quoted(name)) && f.holdsSecret() {
			report.Withhold(e.Places()...)
		}
	}
}

func (f *field) conceal(v any) any {
	if _, isSecret := value.AsSecret(v); f.hidden && v != nil && !isSecret && !isUnknown(v) {
		return value.Hide(v, nil)
	}
	return v
}

// hideInput hides the input that a hidden field takes its value from, which would otherwise give it away.
func (e *evaluation) hideInput(f *field, t term) {
	if name, args, _ := callIn(t); f.hidden && name == "get_input" && e.scope != nil {
		if input := e.scope.declared.get(inputName(args)); input != nil {
			input.hidden = true
		}
	}
}

// inputName reads the arguments of get_input.
func inputName(args *yaml.Node) string {
	if steps := args.Elements(); len(steps) > 0 {
		return textOf(steps[0])
	}
	return textOf(args)
}
