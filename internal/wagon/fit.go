package wagon

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const anyPlatform = "any"

// These give the words of wheels' tags for Go's.
var (
	systems = map[string][]string{"linux": {"linux", "manylinux", "musllinux"}, "darwin": {"macosx"}, "windows": {"win"}}
	chips   = map[string][]string{
		"amd64": {"x86_64", "amd64", "universal2"}, "arm64": {"aarch64", "arm64", "universal2"},
		"386": {"i686"}, "arm": {"armv7l"},
	}
)

// CheckPlatform fails unless the wagon's wheels are for this machine's system and processor.
func (m Metadata) CheckPlatform() error {
	for tag := range strings.SplitSeq(m.Platform, ".") {
		system := slices.ContainsFunc(systems[runtime.GOOS], func(s string) bool { return strings.HasPrefix(tag, s) })
		chip := slices.ContainsFunc(append([]string{runtime.GOARCH}, chips[runtime.GOARCH]...),
			func(c string) bool { return strings.HasSuffix(tag, "_"+c) })
		if tag == anyPlatform || system && chip {
			return nil
		}
	}
	return fmt.Errorf("the wagon of %s %s is for the platform %.100q, and this machine is %s on %s",
		m.Package, m.Version, m.Platform, runtime.GOOS, runtime.GOARCH)
}

// Interpreter is a Python on this machine.
type Interpreter struct {
	// Path is the program itself, and no wrapper or link that may come to choose another.
	Path string
	// Version is such as "3.11".
	Version string
}

// Interpreter finds, as python3.X or python3 on the PATH, the newest Python that the wagon is for.
// Metadata that names none is content with any Python 3.
func (m Metadata) Interpreter(ctx context.Context) (Interpreter, error) {
	versions, anyWillDo := m.pythons()
	if len(versions) == 0 && !anyWillDo {
		return Interpreter{}, fmt.Errorf("the wagon of %s %s is for %.100q, and only Python 3 is supported",
			m.Package, m.Version, strings.Join(m.Pythons, ", "))
	}
	for _, version := range versions {
		if found, works := probe(ctx, "python"+version); works && found.Version == version {
			return found, nil
		}
	}
	found, works := probe(ctx, "python3")
	if works && (anyWillDo || slices.Contains(versions, found.Version)) {
		return found, nil
	}
	if err := ctx.Err(); err != nil {
		return Interpreter{}, err
	}
	here := "there is no python3 on the PATH"
	if works {
		here = "the python3 on the PATH is " + found.Version
	}
	wanted := cmp.Or(strings.Join(versions, " or "), "3")
	return Interpreter{}, fmt.Errorf("%s %s needs Python %s, and %s: install that, or build the wagon for another",
		m.Package, m.Version, wanted, here)
}

var pythonTag = regexp.MustCompile(`^(?:py|cp)?3\.?(\d{0,3})$`)

// pythons returns the versions of Python 3 that the wagon names, the newest first.
func (m Metadata) pythons() (versions []string, anyWillDo bool) {
	var minors []int
	for _, tag := range m.Pythons {
		match := pythonTag.FindStringSubmatch(tag)
		if match == nil {
			continue
		}
		if minor, err := strconv.Atoi(match[1]); err == nil {
			minors = append(minors, minor)
		} else {
			anyWillDo = true
		}
	}
	slices.Sort(minors)
	for _, minor := range slices.Backward(slices.Compact(minors)) {
		versions = append(versions, "3."+strconv.Itoa(minor))
	}
	return versions, anyWillDo || len(m.Pythons) == 0
}

// probe runs a program to learn what it is: a version manager puts names on the PATH that lead nowhere.
func probe(ctx context.Context, program string) (found Interpreter, works bool) {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	const script = `import os, sys; print("%d.%d" % sys.version_info[:2], os.path.realpath(sys.executable))`
	answer, err := exec.CommandContext(ctx, program, "-I", "-S", "-c", script).Output()
	found.Version, found.Path, works = strings.Cut(strings.TrimSpace(string(answer)), " ")
	return found, works && err == nil
}
