package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// wrappedBase64 is the length past which tools break a text's base64 into lines.
const wrappedBase64 = 32

// spellings returns the ways in which programs commonly write a secret, each of at least headSize bytes.
func spellings(secret string) []string {
	all := []string{secret, strings.TrimSpace(secret)}
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= gramSize {
			all = append(all, line)
		}
	}
	if len(secret) >= headSize && len(secret) <= longestSpelled {
		all = slices.Concat(all, inURL(secret), inQuotes(secret), inShell(secret), base64Cores(secret))
		all = append(all, base64.StdEncoding.EncodeToString([]byte(secret)), hex.EncodeToString([]byte(secret)))
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(text string) bool { return len(text) < headSize })
}

func inURL(secret string) []string {
	query := url.QueryEscape(secret)
	path := strings.ReplaceAll(query, "+", "%20")
	return []string{
		query, path, strings.ReplaceAll(path, "%2F", "/"), strings.ReplaceAll(query, "%2F", "/"),
		url.PathEscape(secret), url.UserPassword("", secret).String()[1:],
	}
}

// inQuotes gives the secret as JSON, YAML, Go and Python write it between their quotes.
func inQuotes(secret string) []string {
	inner := func(quoted string, taints int) string { return quoted[taints : len(quoted)-taints] }
	goJSON, _ := json.Marshal(secret) // a string always can be
	return []string{
		inner(value.SpacedJSON(secret), 1), inner(value.Legible(secret), 1), inner(string(goJSON), 1),
		inner(strconv.Quote(secret), 1), inner(value.Text([]any{secret}), 2), strings.ReplaceAll(secret, "'", "''"),
		asPythonBytes(secret),
	}
}

var (
	specialToShell  = regexp.MustCompile(`[ !"$&'()*,;<>?\[\\\]^{|}` + "`]")
	specialInQuotes = regexp.MustCompile(`["$\\` + "`]")
)

// inShell gives the secret as a trace, shlex, printf %q, declare -p and an echo with no quotes write it.
func inShell(secret string) []string {
	return []string{
		strings.ReplaceAll(secret, "'", `'\''`), strings.ReplaceAll(secret, "'", `'"'"'`),
		specialToShell.ReplaceAllString(secret, `\$0`), specialInQuotes.ReplaceAllString(secret, `\$0`),
		strings.Join(strings.Fields(secret), " "),
	}
}

func asPythonBytes(secret string) string {
	var spelled strings.Builder
	for _, b := range []byte(secret) {
		if b > unicode.MaxASCII {
			fmt.Fprintf(&spelled, `\x%02x`, b)
		} else {
			spelled.WriteByte(b)
		}
	}
	return spelled.String()
}

// base64Cores returns what base64 makes of the secret at each of its three places
// in a longer text, without the characters that its neighbours have a share in.
func base64Cores(secret string) (cores []string) {
	for before := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), secret...))
		core := encoded[(8*before+5)/6 : 8*(before+len(secret))/6]
		if len(core) >= gramSize {
			cores = append(cores, core, strings.NewReplacer("+", "-", "/", "_").Replace(core))
		}
	}
	return cores
}
