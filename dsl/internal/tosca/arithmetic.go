package tosca

import (
	"errors"
	"math/big"
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
)

// quantity is an exact number, which for a scalar is counted in the unit of the first one among the arguments.
type quantity struct {
	*big.Rat
	whole bool
	unit  string
	of    *entityType
}

func quantities(args []any) ([]quantity, error) {
	all, of := make([]quantity, len(args)), scalarType(args)
	var unit string
	for i, arg := range args {
		switch arg := plain(arg).(type) {
		case int64:
			all[i] = quantity{Rat: big.NewRat(arg, 1), whole: true}
		case float64:
			all[i].Rat = decimal(arg)
		case string:
			if of == nil {
				break
			} else if amount, err := of.scale.amount(arg); err == nil {
				if unit == "" {
					_, unit, _ = service.SplitScalar(arg)
				}
				factor, _ := of.scale.factor(unit)
				all[i] = quantity{Rat: amount.Quo(amount, factor), unit: unit, of: of}
			}
		}
		if all[i].Rat == nil {
			return nil, errArguments
		}
	}
	return all, nil
}

// scalarType is that of the first argument that has one. Texts that have none may be of a built-in one.
func scalarType(args []any) *entityType {
	for _, arg := range args {
		if t, isTyped := arg.(typed); isTyped && t.of.scale != nil {
			return t.of
		}
	}
	for _, name := range []string{"size", "time", "frequency", "bitrate"} {
		of := primitives()["scalar-unit."+name]
		if slices.ContainsFunc(args, func(arg any) bool {
			text, _ := arg.(string)
			_, err := of.scale.amount(text)
			return err == nil
		}) {
			return of
		}
	}
	return nil
}

func (q quantity) value() (any, error) {
	number, _ := q.Float64()
	switch {
	case q.of != nil:
		return typed{strconv.FormatFloat(number, 'f', -1, 64) + " " + q.unit, q.of}, nil
	case !q.whole:
		return number, nil
	case !q.Num().IsInt64():
		return nil, errors.New("the result is too large for an integer")
	}
	return q.Num().Int64(), nil
}

func floor(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }

func ceiling(x *big.Rat) *big.Rat {
	below := floor(new(big.Rat).Neg(x))
	return below.Neg(below)
}

var errZero = errors.New("it divides by zero")

func addArithmetic(all expr.Functions) {
	// folding applies step to the first argument with each other one in turn.
	folding := func(usage string, least, most int, step func(sum *quantity, next quantity) error) expr.Function {
		return pure(usage, least, most, func(args []any) (any, error) {
			list, err := quantities(args)
			for i := 1; i < len(list) && err == nil; i++ {
				list[0].whole = list[0].whole && list[i].whole
				if err = step(&list[0], list[i]); list[0].Num().BitLen()+list[0].Denom().BitLen() > 1<<14 {
					err = errors.New("the result is too large")
				}
			}
			if err != nil {
				return nil, err
			}
			return list[0].value()
		})
	}
	alike := func(apply func(z, x, y *big.Rat) *big.Rat) func(*quantity, quantity) error {
		return func(sum *quantity, next quantity) error {
			if sum.of != next.of {
				return errArguments
			}
			apply(sum.Rat, sum.Rat, next.Rat)
			return nil
		}
	}
	all["sum"] = folding("numbers, or scalars of one type", 1, many, alike((*big.Rat).Add))
	all["difference"] = folding("two numbers, or two scalars of one type", 2, 2, alike((*big.Rat).Sub))
	all["product"] = folding("a number or a scalar, and numbers", 1, many, func(sum *quantity, next quantity) error {
		if next.of != nil {
			return errArguments
		}
		sum.Mul(sum.Rat, next.Rat)
		return nil
	})
	dividing := func(apply func(sum *quantity, by *big.Rat)) expr.Function {
		return folding("a number or a scalar, and a number", 2, 2, func(sum *quantity, next quantity) error {
			if next.of != nil {
				return errArguments
			} else if next.Sign() == 0 {
				return errZero
			}
			apply(sum, next.Rat)
			return nil
		})
	}
	all["quotient"] = dividing(func(sum *quantity, by *big.Rat) { sum.Rat, sum.whole = sum.Quo(sum.Rat, by), false })
	all["remainder"] = dividing(func(sum *quantity, by *big.Rat) {
		times := floor(new(big.Rat).Quo(sum.Rat, by))
		sum.Sub(sum.Rat, times.Mul(times, by))
	})
	for name, toWhole := range map[string]func(*big.Rat) *big.Rat{
		"floor": floor, "ceil": ceiling,
		// The specification rounds a half down.
		"round": func(x *big.Rat) *big.Rat { return ceiling(x.Sub(x, big.NewRat(1, 2))) },
	} {
		all[name] = pure("one number", 1, 1, func(args []any) (any, error) {
			list, err := quantities(args)
			if err != nil || list[0].of != nil {
				return nil, errArguments
			}
			return quantity{Rat: toWhole(list[0].Rat), whole: true}.value()
		})
	}
}
