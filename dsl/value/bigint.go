package value

import (
	"errors"
	"strconv"
	"strings"
)

// BigInt holds the decimal digits of an integer that no int64 can. They are passed on, and not computed with.
type BigInt string

// ParseInteger returns an int64 or a BigInt.
func ParseInteger(text string) (integer any, ok bool) {
	if whole, err := strconv.ParseInt(text, 10, 64); !errors.Is(err, strconv.ErrRange) {
		return whole, err == nil
	}
	digits, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	if strings.Trim(digits, "0123456789") != "" {
		return nil, false
	}
	digits = strings.TrimLeft(digits, "0")
	if negative {
		digits = "-" + digits
	}
	return BigInt(digits), true
}

// Float returns the nearest float, by which b compares with other numbers.
func (b BigInt) Float() float64 {
	nearest, _ := strconv.ParseFloat(string(b), 64) // out of range gives an infinity
	return nearest
}

// MarshalJSON implements json.Marshaler.
func (b BigInt) MarshalJSON() ([]byte, error) { return []byte(b), nil }
