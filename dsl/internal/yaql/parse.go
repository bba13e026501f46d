// Package yaql evaluates the part of the query language YAQL that templates
// use. A function that it lacks is refused when the expression is parsed.
package yaql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The limits on one expression.
const (
	maxTokens = 10_000
	maxDepth  = 200
)

// Expression is a literal, a variable, or an operator or function with its
// operands. A method's receiver is its first operand.
type Expression struct {
	// name is empty for a literal, and starts with $ for a variable.
	name     string
	literal  any
	operands []*Expression
}

var token = regexp.MustCompile(
	`^\s*(\$\w*|\d+(?:\.\d+)?|[\pL_][\pL\pN_]*|'(?:[^'\\]|\\[\s\S])*'|"(?:[^"\\]|\\[\s\S])*"|` +
		"`[^`]*`" + `|\?\.|=>|->|=~|!~|!=|<=|>=|[-+*/<>=.,()\[\]{}])`,
)

// precedence lists the binary operators, loosest first.
var precedence = map[string]int{
	"=>": 1, "->": 2, "or": 3, "and": 4,
	"=": 6, "!=": 6, "<": 6, ">": 6, "<=": 6, ">=": 6, "in": 6,
	"+": 7, "-": 7, "*": 8, "/": 8, "mod": 8, "=~": 9, "!~": 9,
}

const notPrecedence, signPrecedence = 5, 10

type parser struct {
	tokens []string
	depth  int
	err    error
}

// Parse reads an expression.
func Parse(text string) (*Expression, error) {
	p := &parser{}
	for rest := strings.TrimSpace(text); rest != ""; {
		match := token.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("the expression cannot be read from character %d on", len(text)-len(rest)+1)
		}
		p.tokens, rest = append(p.tokens, match[1]), rest[len(match[0]):]
		if len(p.tokens) > maxTokens {
			return nil, fmt.Errorf("the expression is longer than the limit of %d words", maxTokens)
		}
	}
	e := p.expression(0)
	p.expect("")
	return e, p.err
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 || p.err != nil {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) take() string {
	next := p.peek()
	if next != "" {
		p.tokens = p.tokens[1:]
	}
	return next
}

func (p *parser) expect(wanted string) {
	if next := p.take(); next != wanted {
		p.unexpected(next)
	}
}

func (p *parser) fail(err error) *Expression {
	if p.err == nil {
		p.err = err
	}
	return &Expression{}
}

func (p *parser) unexpected(word string) *Expression {
	if word == "" {
		return p.fail(errors.New("the expression ends too early"))
	}
	return p.fail(fmt.Errorf("the expression has an unexpected %s", word))
}

func apply(name string, operands ...*Expression) *Expression {
	return &Expression{name: name, operands: operands}
}

// expression reads on while the operators bind tighter than above.
func (p *parser) expression(above int) *Expression {
	p.depth++
	if p.depth > maxDepth {
		return p.fail(fmt.Errorf("the expression nests deeper than the limit of %d levels", maxDepth))
	}
	defer func() { p.depth-- }()
	left := p.postfix(p.primary())
	for precedence[p.peek()] > above {
		operator := p.take()
		level := precedence[operator]
		if operator == "->" {
			level-- // it groups from the right
		}
		left = apply(operator, left, p.expression(level))
	}
	return left
}

func (p *parser) postfix(e *Expression) *Expression {
	for {
		switch p.peek() {
		case "[":
			p.take()
			e = apply("[]", append([]*Expression{e}, p.list("]")...)...)
		case ".", "?.":
			optional, name := p.take() == "?.", p.take()
			receiver := e
			if optional {
				e = apply("$?")
			}
			switch {
			case !isWord(name):
				return p.unexpected(name)
			case p.peek() == "(":
				e = p.call(name, e)
			default:
				e = apply(".", e, &Expression{literal: name})
			}
			if optional {
				e = apply("?.", receiver, e)
			}
		default:
			return e
		}
	}
}

var word = regexp.MustCompile(`^[\pL_]`)

func isWord(text string) bool { return word.MatchString(text) }

var escapes = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `\r`, "\r")

func (p *parser) primary() *Expression {
	switch next := p.take(); {
	case next == "":
		return p.unexpected(next)
	case next == "(":
		defer p.expect(")")
		return p.expression(0)
	case next == "[":
		return apply("[,]", p.list("]")...)
	case next == "{":
		return apply("dict", p.list("}")...)
	case next == "not":
		return apply("not", p.expression(notPrecedence))
	case next == "-", next == "+":
		return apply(next, &Expression{literal: int64(0)}, p.expression(signPrecedence))
	case next[0] == '$':
		return apply(next)
	case next[0] == '`':
		return &Expression{literal: next[1 : len(next)-1]}
	case next[0] == '\'', next[0] == '"':
		return &Expression{literal: escapes.Replace(next[1 : len(next)-1])}
	case next[0] >= '0' && next[0] <= '9':
		if whole, err := strconv.ParseInt(next, 10, 64); err == nil {
			return &Expression{literal: whole}
		}
		number, _ := strconv.ParseFloat(next, 64) // past the range it is infinite
		return &Expression{literal: number}
	case !isWord(next):
		return p.unexpected(next)
	case next == "regex" && p.peek() == "(":
		return p.regexCall()
	case p.peek() == "(":
		return p.call(next)
	default:
		if constant, known := map[string]any{"true": true, "false": false, "null": nil}[next]; known {
			return &Expression{literal: constant}
		}
		return &Expression{literal: next}
	}
}

func (p *parser) call(name string, receiver ...*Expression) *Expression {
	if functions[name] == nil && lazyFunctions[name] == nil {
		return p.fail(fmt.Errorf("the function %s is not supported", name))
	}
	p.take()
	operands := slices.Concat(receiver, p.list(")"))
	for i, operand := range operands {
		if names := keywords[name]; names != nil && operand.name == "=>" {
			if i >= len(names) || operand.operands[0].literal != names[i] {
				return p.fail(fmt.Errorf("the arguments of %s go in the order %s", name, strings.Join(names, ", ")))
			}
			operands[i] = operand.operands[1]
		}
	}
	return apply(name, operands...)
}

// keywords lists the parameters of the functions whose arguments may be named.
var keywords = map[string][]string{
	"split": {"string", "separator", "maxSplits"}, "rightSplit": {"string", "separator", "maxSplits"},
	"replace": {"string", "old", "new", "count"}, "substring": {"string", "start", "length"},
	"get": {"dict", "key", "default"}, "first": {"collection", "default"}, "last": {"collection", "default"},
	"max": {"collection", "initial"}, "min": {"collection", "initial"}, "sum": {"collection", "initial"},
}

// regexCall reads (PATTERN).METHOD(...).
func (p *parser) regexCall() *Expression {
	p.take()
	pattern := p.list(")")
	if dot, method := p.take(), p.take(); len(pattern) == 1 && dot == "." && p.peek() == "(" {
		return p.call(regexPrefix+method, pattern[0])
	}
	return p.fail(errors.New("regex is supported only in the form regex(PATTERN).METHOD(...)"))
}

func (p *parser) list(closer string) (items []*Expression) {
	for p.peek() != closer && p.err == nil {
		if len(items) > 0 {
			p.expect(",")
		}
		items = append(items, p.expression(0))
	}
	p.expect(closer)
	return items
}
