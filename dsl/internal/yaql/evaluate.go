package yaql

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
)

// maxItems bounds a list that a function makes out of nothing.
const maxItems = 100_000

// maxWork takes some seconds.
const maxWork = 200_000_000

// frame is what variables mean at one point of an evaluation. The first error
// ends the evaluation: all that follows yields null at once.
type frame struct {
	*evaluation
	variables map[string]any
	// this and second are $ and $2.
	this, second any
}

type evaluation struct {
	budget expr.Budget
	// work counts the steps that the sizes of arguments and results do not tell.
	work int
	err  error
}

// Evaluate returns the value of e, in which $ is root. Errors quote no data.
func (e *Expression) Evaluate(root any) (any, error) {
	f := frame{evaluation: &evaluation{}, this: root}
	v := f.eval(e)
	return v, f.err
}

func (f frame) fail(err error) any {
	if f.err == nil {
		f.err = err
	}
	return nil
}

func (f frame) eval(e *Expression) any {
	if f.err != nil {
		return nil
	}
	if err := f.budget.Spend(nil); err != nil {
		return f.fail(err)
	}
	switch {
	case e.name == "":
		return e.literal
	case e.name == "$", e.name == "$1":
		return f.this
	case e.name == "$2":
		return f.second
	case strings.HasPrefix(e.name, "$"):
		return f.variables[e.name[1:]]
	case lazyFunctions[e.name] != nil:
		return f.counted(lazyFunctions[e.name](call{frame: f, name: e.name, operands: e.operands}))
	}
	c := call{frame: f, name: e.name}
	for _, operand := range e.operands {
		c.args = append(c.args, f.eval(operand))
	}
	if f.err != nil {
		return nil
	}
	if e.name == "." || e.name == "[]" || e.name == "get" {
		f.counted(c.args[min(1, len(c.args)):]) // these only pick a part, but read all of the key
		return functions[e.name](c)
	}
	// A function may read all of each argument, so each is paid for.
	f.counted(c.args)
	if f.err != nil {
		return nil
	}
	return f.counted(functions[e.name](c))
}

func (f frame) counted(v any) any {
	if err := f.budget.SpendAll(v); err != nil {
		return f.fail(err)
	}
	return v
}

// afford tells whether so many more steps are within the limit.
func (f frame) afford(steps int) bool {
	f.work += steps
	if f.work > maxWork {
		f.fail(fmt.Errorf("the expression takes more than the limit of %d steps", maxWork))
	}
	return f.err == nil
}

func (f frame) with(name string, v any) frame {
	const stepsToCopyOne = 100
	f.afford(stepsToCopyOne * len(f.variables))
	variables := map[string]any{}
	maps.Copy(variables, f.variables)
	variables[name] = v
	f.variables = variables
	return f
}

// call is one use of a function: an eager one gets args, a lazy one operands.
type call struct {
	frame
	name     string
	args     []any
	operands []*Expression
}

func (c call) failf(format string, args ...any) any {
	return c.fail(errors.New(c.name + " " + fmt.Sprintf(format, args...)))
}

func (c call) count() int { return len(c.args) + len(c.operands) }

// arg evaluates the operand of a lazy function each time it is asked for.
func (c call) arg(i int) any {
	switch {
	case i < len(c.args):
		return c.args[i]
	case i < len(c.operands):
		return c.eval(c.operands[i])
	}
	return c.failf("needs more arguments")
}

func as[T any](c call, v any) T {
	typed, ok := v.(T)
	if !ok {
		c.failf("needs %s, not %s", expr.Kind(typed), expr.Kind(v))
	}
	return typed
}

func (c call) text(i int) string            { return as[string](c, c.arg(i)) }
func (c call) list(i int) []any             { return as[[]any](c, c.arg(i)) }
func (c call) mapping(i int) map[string]any { return as[map[string]any](c, c.arg(i)) }
func (c call) integer(i int) int64          { return as[int64](c, c.arg(i)) }

// lambda evaluates operand i with $ as item. Without one it gives the item.
func (c call) lambda(i int, item any) any {
	if i >= len(c.operands) {
		return item
	}
	c.this = item
	return c.eval(c.operands[i])
}
