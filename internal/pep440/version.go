// Package pep440 orders the versions of Python packages, and tells which of them a range allows.
package pep440

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/internal/lazy"
)

// Version is a version such as 3.1.0, 2.0rc1 or 1.4.dev2.
type Version struct {
	text    string
	epoch   int
	release []int
	// stage has the kind and the number of a pre-release, then the numbers of a post-release and of a
	// development release. What a version lacks has the value that sorts it rightly.
	stage [4]int
	local string
}

const (
	before = -1
	after  = math.MaxInt
)

var (
	versionForm = lazy.Regexp(`^v?(?:(\d{1,9})!)?(\d{1,18}(?:\.\d{1,18})*)` +
		`(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d{0,18}))?` +
		`(-\d{1,18}|[-_.]?(?:post|rev|r)[-_.]?\d{0,18})?([-_.]?dev[-_.]?\d{0,18})?(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)
	preReleases = map[string]int{"a": 0, "alpha": 0, "b": 1, "beta": 1, "c": 2, "rc": 2, "pre": 2, "preview": 2}
)

// Parse reads a version.
func Parse(text string) (Version, error) {
	match := versionForm().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return Version{}, fmt.Errorf("%.60q is not a version", text)
	}
	v := Version{text: strings.TrimSpace(text), epoch: number(match[1]), local: match[7]}
	for part := range strings.SplitSeq(match[2], ".") {
		v.release = append(v.release, number(part))
	}
	pre, post, dev := match[3], match[5], match[6]
	v.stage = [4]int{after, 0, before, after}
	switch {
	case pre != "":
		v.stage[0], v.stage[1] = preReleases[pre], number(match[4])
	case post == "" && dev != "":
		v.stage[0] = before
	}
	if post != "" {
		v.stage[2] = number(post)
	}
	if dev != "" {
		v.stage[3] = number(dev)
	}
	return v, nil
}

// number reads the digits that text ends with. None stand for 0.
func number(text string) int {
	n, _ := strconv.Atoi(strings.TrimLeftFunc(text, func(r rune) bool { return r < '0' || r > '9' }))
	return n
}

func (v Version) String() string { return v.text }

// IsPreRelease tells an alpha, a beta, a candidate or a development release.
func (v Version) IsPreRelease() bool { return v.stage[0] != after || v.stage[3] != after }

// Compare is negative if v is older than other, and 0 if they are the same, as 1.0 and 1.0.0 are.
func (v Version) Compare(other Version) int {
	return cmp.Or(v.comparePublic(other), cmp.Compare(v.local, other.local))
}

func (v Version) comparePublic(other Version) int {
	return cmp.Or(v.compareRelease(other), slices.Compare(v.stage[:], other.stage[:]))
}

func (v Version) compareRelease(other Version) int {
	length := max(len(v.release), len(other.release))
	return cmp.Or(cmp.Compare(v.epoch, other.epoch), slices.Compare(v.numbers(length), other.numbers(length)))
}

// numbers returns the first numbers of the release, with zeros for those that it lacks.
func (v Version) numbers(count int) []int {
	numbers := make([]int, count)
	copy(numbers, v.release)
	return numbers
}

// Major returns the first number of the release.
func (v Version) Major() int { return v.numbers(1)[0] }
