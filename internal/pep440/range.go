package pep440

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/lazy"
)

// Range is a list of comparisons that must all hold. The empty one allows any version.
type Range []comparison

type comparison struct {
	operator string
	with     Version
	// wildcard tells that the version ended in ".*".
	wildcard bool
}

var comparisonForm = lazy.Regexp(`^\s*(<=|>=|===?|~=|!=|<|>|=|)\s*(\S+?)(\.\*)?\s*$`)

// ParseRange reads a text such as ">=1.5, <2". A version alone allows only itself.
func ParseRange(text string) (r Range, err error) {
	for clause := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(clause) == "" {
			continue
		}
		c, valid := parseComparison(clause)
		if !valid {
			return nil, fmt.Errorf("%.60q is not a version or a comparison with one", strings.TrimSpace(clause))
		}
		r = append(r, c)
	}
	return r, nil
}

func parseComparison(clause string) (c comparison, valid bool) {
	match := comparisonForm().FindStringSubmatch(clause)
	if match == nil {
		return c, false
	}
	with, err := Parse(match[2])
	c = comparison{match[1], with, match[3] != ""}
	if strings.Trim(c.operator, "=") == "" {
		c.operator = "=="
	}
	switch {
	case err != nil:
		return c, false
	case c.wildcard:
		return c, c.operator == "==" || c.operator == "!="
	}
	return c, c.operator != "~=" || len(with.release) > 1
}

// Allows tells whether v is in the range.
func (r Range) Allows(v Version) bool {
	return !slices.ContainsFunc(r, func(c comparison) bool { return !c.holds(v) })
}

func (c comparison) holds(v Version) bool {
	order, sameRelease := v.comparePublic(c.with), v.compareRelease(c.with) == 0
	switch c.operator {
	case "==":
		return c.matches(v)
	case "!=":
		return !c.matches(v)
	case "~=":
		return order >= 0 && c.starts(v, len(c.with.release)-1)
	case "<=":
		return order <= 0
	case ">=":
		return order >= 0
	case "<":
		// "<2" keeps out the candidates for 2 as well.
		return order < 0 && (!sameRelease || c.with.IsPreRelease())
	}
	// ">2" keeps out the post-releases of 2.
	return order > 0 && (!sameRelease || v.stage[2] == before || c.with.stage[2] != before)
}

func (c comparison) matches(v Version) bool {
	if c.wildcard {
		return c.starts(v, len(c.with.release))
	}
	return v.comparePublic(c.with) == 0 && (c.with.local == "" || c.with.local == v.local)
}

func (c comparison) starts(v Version, count int) bool {
	return v.epoch == c.with.epoch && slices.Equal(v.numbers(count), c.with.numbers(count))
}

// Newest returns the place of the newest of the versions that the range allows, the first among equals, or -1.
// As in pip, a pre-release counts only if the range names one, or allows nothing else.
func (r Range) Newest(versions []Version) int {
	named := slices.ContainsFunc(r, func(c comparison) bool { return c.operator != "!=" && c.with.IsPreRelease() })
	better := func(a, b Version) bool {
		if !named && a.IsPreRelease() != b.IsPreRelease() {
			return b.IsPreRelease()
		}
		return a.Compare(b) > 0
	}
	best := -1
	for i, v := range versions {
		if r.Allows(v) && (best < 0 || better(v, versions[best])) {
			best = i
		}
	}
	return best
}
