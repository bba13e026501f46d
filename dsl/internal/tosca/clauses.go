package tosca

import (
	"fmt"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/jsonschema"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// clause is a validation clause, or else a constraint of 1.x with its operator.
type clause struct {
	operator string
	term
}

// demands words each operator of 1.x.
var demands = map[string]string{
	"equal": "equal", "greater_than": "be greater than", "greater_or_equal": "be at least", "less_than": "be less than",
	"less_or_equal": "be at most", "in_range": "be in the range", "valid_values": "be one of",
	"length": "have a length of", "min_length": "have a length of at least", "max_length": "have a length of at most",
	"pattern": "match the pattern", "schema": "fit the schema",
}

func (r reader) readClauses(n *yaml.Node) []clause {
	if validation := n.Find("validation"); !validation.Value.IsNull() {
		if _, _, isCall := callIn(r.term(validation.Value)); !isCall {
			r.Mismatch(validation, "a function that gives true or false, in a file of TOSCA 2.0")
			return nil
		}
		r.checkCalls(r.term(validation.Value))
		return []clause{{term: r.term(validation.Value)}}
	}
	return r.readConstraints(r.sequence(n.Find("constraints")))
}

func (r reader) readConstraints(entries []yaml.Entry) (clauses []clause) {
	for _, e := range entries {
		before := r.Failures()
		switch _, known := demands[e.Key]; {
		case !known:
			r.Errorf(e.Pos, "there is no constraint %q", e.Key).Hint = diag.Suggest(e.Key, maps.Keys(demands))
		case e.Key == "in_range" && len(e.Value.Elements()) != 2:
			r.Mismatch(e, "a list of two bounds")
		case e.Key == "valid_values" && !isList(e.Value):
			r.Mismatch(e, "a list")
		case strings.HasSuffix(e.Key, "length"):
			r.Int(e)
		case e.Key == "schema":
			if _, err := jsonschema.Parse([]byte(e.Value.Text)); err != nil {
				r.Warnf(e.Pos, "this is no JSON schema, so values are not checked against it")
			}
		case e.Key == "pattern":
			if _, err := param.MatchesWhole(r.Text(e), ""); err != nil {
				r.Errorf(shape.At(e), "the pattern is no regular expression: %v", err)
			}
		}
		if r.Failures() == before {
			clauses = append(clauses, clause{e.Key, r.term(e.Value)})
		}
	}
	return clauses
}

// demand words what the clause asks.
func (c clause) demand() string {
	const longest = 160
	written := value.Legible(c.Value())
	if len(written) > longest {
		written = "at " + c.Pos.String()
	}
	if c.operator == "" {
		return "pass the validation " + written
	}
	return demands[c.operator] + " " + written
}

// test gives true, false, or a call if it cannot be told yet whether v meets the clause.
func (e *evaluation) test(c clause, v any) any {
	if c.operator == "" {
		within := *e
		within.subject = &v
		return value.Reveal(within.value(c.term))
	}
	call := invocation{e, c.operator, c.Pos, c.in}
	operand := func(n *yaml.Node) any {
		// To YAML, a version such as 1.10 is a number, and a string such as on is a boolean.
		_, isTyped := v.(typed)
		_, isString := v.(string)
		if (isTyped || isString) && n.Kind == yaml.Scalar && !strings.HasSuffix(c.operator, "length") {
			return n.Text
		}
		return value.Reveal(e.value(c.part(n)))
	}
	compare := func(operator string, a, b any) any { return call.apply(callPrefix+operator, []any{a, b}) }
	switch c.operator {
	case "in_range":
		return e.inRange(c, v, operand)
	case "valid_values":
		valid := make([]any, len(c.Items))
		for i, item := range c.Items {
			valid[i] = operand(item)
		}
		return compare(c.operator, v, valid)
	case "length", "min_length", "max_length":
		operator := map[string]string{"length": "equal", "min_length": "greater_or_equal", "max_length": "less_or_equal"}
		return compare(operator[c.operator], call.apply(callPrefix+"length", []any{v}), operand(c.Node))
	case "pattern":
		return compare("matches", v, `\A(?:`+c.Text+`)\z`)
	case "schema":
		return fitsJSONSchema(c, v)
	}
	return compare(c.operator, v, operand(c.Node))
}

// inRange also takes a value that is a range itself.
func (e *evaluation) inRange(c clause, v any, operand func(*yaml.Node) any) any {
	call, tests := invocation{e, c.operator, c.Pos, c.in}, []any{true}
	for _, end := range expr.AsList(v) {
		for i, operator := range []string{"greater_or_equal", "less_or_equal"} {
			if bound := operand(c.Items[i]); bound != "UNBOUNDED" && end == "UNBOUNDED" {
				tests = append(tests, i == 0)
			} else if bound != "UNBOUNDED" {
				tests = append(tests, call.apply(callPrefix+operator, []any{end, bound}))
			}
		}
	}
	return call.apply(callPrefix+"and", tests)
}

// fitsJSONSchema is undecided for a schema of another kind, such as XML's.
func fitsJSONSchema(c clause, v any) any {
	schema, err := jsonschema.Parse([]byte(c.Text))
	if err != nil || expr.HasCall(v) {
		return unknown
	} else if text, isText := v.(string); isText {
		if v, err = value.ParseJSON([]byte(text)); err != nil {
			return false
		}
	}
	return schema.Check(plain(v)) == nil
}

// validate reports each clause that v is known to break. It never quotes v.
func (e *evaluation) validate(v any, clauses []clause, what string, pos diag.Pos) {
	for _, c := range clauses {
		switch verdict := e.test(c, value.Reveal(v)); {
		case verdict == false:
			e.report.Errorf(pos, "%s must %s", what, c.demand()).Code = diag.BrokenConstraint
		case verdict != true && !expr.IsCall(verdict):
			e.report.Errorf(c.Pos, "a validation clause must give true or false, not %s", expr.Kind(plain(verdict)))
		}
	}
}

func within(what string, part any) string { return fmt.Sprintf("%s of %s", part, what) }
