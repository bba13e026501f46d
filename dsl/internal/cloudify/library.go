package cloudify

import (
	"cmp"
	_ "embed"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/pep440"
)

//go:embed standard.yaml
var standardTypes string

// wellKnown matches the addresses at which Cloudify published its types. Each
// yields a package, less any "cloudify-", and a version.
var wellKnown = []*regexp.Regexp{
	regexp.MustCompile(
		`^https?://(?:www\.)?(?:getcloudify\.org(?:\.s3\.amazonaws\.com)?|cloudify\.co)/spec/` +
			`(?:cloudify-)?([\w-]+)/([^/]+)/(?:types|(?:v2_)?plugin|compat)[\d_]*\.yaml$`,
	),
	regexp.MustCompile(
		`^https?://(?:raw\.)?github(?:usercontent)?\.com/cloudify-(?:cosmo|incubator)/cloudify-([\w-]+-plugin)/` +
			`(?:raw/|releases/download/)?([^/]+)/(?:(?:v2_)?plugin|compat)[\d_]*\.yaml$`,
	),
	regexp.MustCompile(
		`^https?://raw\.github(?:usercontent)?\.com/cloudify-cosmo/(cloudify)-manager/([^/]+)/` +
			`resources/rest-service/cloudify/types/types[\d_]*\.yaml$`,
	),
	regexp.MustCompile(
		`^https?://repository\.cloudifysource\.org/cloudify/wagons/` +
			`cloudify-([\w-]+-plugin)/([^/]+)/(?:v2_)?plugin[\d_]*\.yaml$`,
	),
	regexp.MustCompile(`^(cloudify)/types/()types[\d_]*\.yaml$`),
}

// request is an import that only the built-in library or an uploaded plugin can answer.
type request struct {
	pkg string
	// versions is a list of comparisons, such as ">=1.5,<2". Empty allows any.
	versions string
	// distribution, unless "", is the one that an upload must have been built on.
	distribution string
	// unknown is a parameter that an import cannot have.
	unknown string
	// byURL tells that the version is only preferred, as a URL cannot help naming one.
	byURL bool
}

func pluginRequest(spec string) request {
	name, query, _ := strings.Cut(spec, "?")
	r := request{pkg: strings.TrimSpace(name)}
	for filter := range strings.SplitSeq(query, "&") {
		key, text, _ := strings.Cut(strings.TrimSpace(filter), "=")
		if decoded, err := url.PathUnescape(text); err == nil {
			text = decoded
		}
		switch key {
		case "version":
			r.versions = strings.Trim(r.versions+","+strings.TrimSpace(text), ", ")
		case "distribution":
			r.distribution = strings.TrimSpace(text)
		default:
			r.unknown = cmp.Or(r.unknown, key)
		}
	}
	return r
}

func (r request) allowed() (pep440.Range, error) {
	allowed, err := pep440.ParseRange(r.versions)
	if r.unknown != "" {
		err = fmt.Errorf("its parameters are version and distribution, not %q", r.unknown)
	}
	return allowed, err
}

// takes tells whether an upload that was built on a distribution will do. One that names none does anywhere.
func (r request) takes(distribution string) bool {
	return r.distribution == "" || distribution == "" || strings.EqualFold(r.distribution, distribution)
}

func libraryRequest(reference string) (request, bool) {
	if spec, isPlugin := strings.CutPrefix(reference, "plugin:"); isPlugin {
		return pluginRequest(spec), true
	}
	for _, address := range wellKnown {
		if match := address.FindStringSubmatch(reference); match != nil {
			r := request{pkg: match[1], byURL: true}
			if r.pkg != plan.StandardTypes {
				r.pkg = "cloudify-" + r.pkg
			}
			if len(release(match[2])) > 0 { // as opposed to a branch
				r.versions = match[2]
			}
			return r, true
		}
	}
	return request{}, false
}

var (
	leadingNumbers = regexp.MustCompile(`^\d+(\.\d+)*`)
	comparison     = regexp.MustCompile(`^\s*(<=|>=|===?|~=|!=|<|>|=|)\s*v?(\d\S*)\s*$`)
)

// release returns the numbers that a version starts with, less trailing zeros.
func release(version string) (numbers []int) {
	for _, part := range strings.FieldsFunc(leadingNumbers.FindString(version), func(r rune) bool { return r == '.' }) {
		number, _ := strconv.Atoi(part) // past the range it is the greatest int
		numbers = append(numbers, number)
	}
	for len(numbers) > 1 && numbers[len(numbers)-1] == 0 {
		numbers = numbers[:len(numbers)-1]
	}
	return numbers
}

// reaches tells whether the request allows some version from since on. Lower
// bounds play no part: the newest files stand for all later versions.
func (r request) reaches(since string) (bool, error) {
	allowed := true
	for _, clause := range strings.FieldsFunc(r.versions, func(r rune) bool { return r == ',' }) {
		match := comparison.FindStringSubmatch(clause)
		if match == nil {
			return false, fmt.Errorf("%q is not a version or a comparison with one", strings.TrimSpace(clause))
		}
		switch order := slices.Compare(release(since), release(match[2])); match[1] {
		case ">", ">=", "!=":
		case "<":
			allowed = allowed && order < 0
		default:
			allowed = allowed && order <= 0
		}
	}
	return allowed, nil
}

// answer returns the texts of the newest files that the request allows, or of
// the oldest if it allows none. It returns none for an unknown package.
func (r request) answer(library []plan.TypeFile) ([]string, error) {
	var files []plan.TypeFile
	if r.pkg == plan.StandardTypes {
		files = append(files, plan.TypeFile{Source: standardTypes})
	}
	for _, file := range library {
		if file.Package == r.pkg {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files,
		func(a, b plan.TypeFile) int { return slices.Compare(release(a.Since), release(b.Since)) })
	var texts []string
	for i, file := range files {
		allowed, err := r.reaches(cmp.Or(file.Since, "0"))
		switch {
		case err != nil:
			return nil, err
		case i == 0 || file.Since == files[i-1].Since:
			texts = append(texts, file.Source)
		case allowed:
			texts = []string{file.Source}
		default:
			return texts, nil
		}
	}
	return texts, nil
}

func packagesOf(library []plan.TypeFile) (names []string) {
	for _, file := range library {
		if file.Package != plan.StandardTypes {
			names = append(names, file.Package)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
