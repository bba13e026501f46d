package yaql

import (
	"math"
	"math/big"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// maxIntegerBits keeps a number that is squared over and over from taking all memory.
const maxIntegerBits = 4096

// asInteger returns nil for anything else. As in Python, integers do not overflow.
func asInteger(v any) *big.Int {
	switch v := v.(type) {
	case int64:
		return big.NewInt(v)
	case value.BigInt:
		if len(v) <= maxIntegerBits {
			integer, _ := new(big.Int).SetString(string(v), 10)
			return integer
		}
	}
	return nil
}

func fromInteger(c call, integer *big.Int) any {
	switch {
	case integer.IsInt64():
		return integer.Int64()
	case integer.BitLen() > maxIntegerBits:
		return c.failf("gives an integer past the limit of %d bits", maxIntegerBits)
	}
	return value.BigInt(integer.String())
}

func integerArithmetic(operator string, x, y *big.Int) *big.Int {
	switch operator {
	case "-":
		return x.Sub(x, y)
	case "*":
		return x.Mul(x, y)
	}
	quotient, remainder := new(big.Int).QuoRem(x, y, new(big.Int))
	if remainder.Sign() != 0 && remainder.Sign() != y.Sign() {
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, y)
	}
	if operator == "mod" {
		return remainder
	}
	return quotient
}

func truncate(c call, v any) any {
	if asInteger(v) != nil {
		return v
	}
	fraction := toFloat(c, v)
	if math.IsNaN(fraction) || math.IsInf(fraction, 0) {
		return c.failf("needs a finite number")
	}
	integer, _ := big.NewFloat(fraction).Int(nil)
	return fromInteger(c, integer)
}
