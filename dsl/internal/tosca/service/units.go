package service

import (
	"math/big"
	"regexp"
	"strings"
)

var scalarForm = regexp.MustCompile(`^\s*([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?)\s*(\S.*?)\s*$`)

// SplitScalar takes a text such as "1.5 GB" apart. The number is exact, so that 0.1 GB equals 100 MB.
func SplitScalar(text string) (number *big.Rat, unit string, ok bool) {
	parts := scalarForm.FindStringSubmatch(text)
	if parts == nil || strings.ContainsAny(parts[2][:1], "0123456789.,") {
		return nil, "", false
	}
	number, ok = new(big.Rat).SetString(parts[1])
	return number, parts[2], ok
}

// SizeUnits returns the units of scalar-unit.size, in bytes.
func SizeUnits() map[string]float64 {
	return map[string]float64{
		"B": 1, "kB": 1e3, "KiB": 1 << 10, "MB": 1e6, "MiB": 1 << 20, "GB": 1e9, "GiB": 1 << 30,
		"TB": 1e12, "TiB": 1 << 40,
	}
}

// Bytes reads a size. Letter case does not count in its unit.
func Bytes(text string) (bytes float64, ok bool) {
	number, unit, ok := SplitScalar(text)
	for name, factor := range SizeUnits() {
		if ok && strings.EqualFold(name, unit) {
			bytes, _ = number.Mul(number, new(big.Rat).SetFloat64(factor)).Float64()
			return bytes, true
		}
	}
	return 0, false
}
