package tosca

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// typed is a scalar, a version or a timestamp, which is not compared as the text that it is.
// It stands in values only while they are compiled.
type typed struct {
	text string
	of   *entityType
}

// plain returns v as a plan has it.
func plain(v any) any {
	return value.Transform(v, func(leaf any) any {
		switch leaf := leaf.(type) {
		case typed:
			return leaf.text
		case *value.Call:
			return &value.Call{Name: leaf.Name, Args: plain(leaf.Args), Pos: leaf.Pos}
		}
		return leaf
	})
}

// decimal returns the number that was written as f, or nil if that is not finite.
func decimal(f float64) *big.Rat {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
	return exact
}

func asFloat(v any) (float64, bool) {
	if whole, isWhole := v.(int64); isWhole {
		return float64(whole), true
	}
	number, ok := v.(float64)
	return number, ok
}

// amount returns a scalar in its canonical unit.
func (s *scale) amount(text string) (*big.Rat, error) {
	number, unit, ok := service.SplitScalar(text)
	if !ok {
		return nil, errors.New("must be a number and a unit")
	}
	factor, known := s.factor(unit)
	if !known {
		names := s.unitNames()
		slices.Sort(names)
		return nil, fmt.Errorf("must have one of the units %s", strings.Join(names, ", "))
	}
	return number.Mul(number, factor), nil
}

var versionForm = regexp.MustCompile(`^([0-9]+)(?:\.([0-9]+)(?:\.([0-9]+)(?:\.([0-9A-Za-z_]+)(?:-([0-9]+))?)?)?)?$`)

func isVersion(text string) bool { return versionForm.MatchString(text) }

// compareVersions takes one with a qualifier to be older than one without.
func compareVersions(a, b string) (int, error) {
	first, second := versionForm.FindStringSubmatch(a), versionForm.FindStringSubmatch(b)
	if first == nil || second == nil {
		return 0, errors.New("a version can be compared only with a version")
	}
	byNumber := func(i int) int {
		x, y := strings.TrimLeft(first[i], "0"), strings.TrimLeft(second[i], "0")
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	}
	const last = "\x7f"
	return cmp.Or(byNumber(1), byNumber(2), byNumber(3), cmp.Compare(cmp.Or(first[4], last), cmp.Or(second[4], last)),
		byNumber(5)), nil
}

// parseTimestamp reads RFC 3339, or a date alone. Loosely, it also reads the other forms of YAML 1.1.
func parseTimestamp(text string, loosely bool) (time.Time, bool) {
	layouts := []string{time.RFC3339, time.DateOnly, "2006-01-02T15:04:05"}
	if loosely {
		// The hours of a zone may have one digit.
		text = regexp.MustCompile(`(:[0-9.]+) ?([-+])([0-9])(:[0-9]{2})?$`).ReplaceAllString(text, "$1 ${2}0$3$4")
		layouts = append(layouts, "2006-1-2 15:4:5", "2006-1-2 15:4:5Z07:00", "2006-1-2 15:4:5 Z07:00", "2006-1-2 15:4:5 -07")
	}
	// Package time knows no leap second.
	text = regexp.MustCompile(`(:[0-9]{2}):60`).ReplaceAllString(strings.ToUpper(text), "$1:59")
	for _, layout := range layouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// order compares two values, of which one may give the other its type.
func order(a, b any) (int, error) {
	first, second := value.Text(plain(a)), value.Text(plain(b))
	if of := sharedType(a, b); of != nil {
		return of.order(first, second)
	}
	x, isNumber := a.(int64)
	if y, alsoNumber := b.(int64); isNumber && alsoNumber {
		return cmp.Compare(x, y), nil
	}
	f, isNumber := asFloat(a)
	if g, alsoNumber := asFloat(b); isNumber && alsoNumber {
		return cmp.Compare(f, g), nil
	}
	_, isText := a.(string)
	if _, alsoText := b.(string); isText && alsoText {
		return cmp.Compare(first, second), nil
	}
	return 0, fmt.Errorf("%s cannot be compared with %s", expr.Kind(a), expr.Kind(b))
}

func sharedType(a, b any) *entityType {
	for _, v := range []any{a, b} {
		if t, isTyped := v.(typed); isTyped {
			return t.of
		}
	}
	return nil
}

func (t *entityType) order(a, b string) (int, error) {
	switch t.primitive {
	case "version":
		return compareVersions(a, b)
	case "timestamp":
		first, isTime := parseTimestamp(a, true)
		if second, alsoTime := parseTimestamp(b, true); isTime && alsoTime {
			return first.Compare(second), nil
		}
		return 0, errors.New("a timestamp can be compared only with a timestamp")
	}
	first, err := t.scale.amount(a)
	second, otherErr := t.scale.amount(b)
	if err = cmp.Or(err, otherErr); err != nil {
		return 0, fmt.Errorf("what is compared with a %s %w", t, err)
	}
	return first.Cmp(second), nil
}

func same(a, b any) bool {
	switch a := a.(type) {
	case []any:
		other, isList := b.([]any)
		return isList && slices.EqualFunc(a, other, same)
	case map[string]any:
		other, isMap := b.(map[string]any)
		return isMap && maps.EqualFunc(a, other, same)
	case nil, bool:
		return a == b
	}
	if b == nil {
		return false
	}
	difference, err := order(a, b)
	return err == nil && difference == 0
}
