package heat

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

func addURLFunctions(all table) {
	all["make_url"] = expr.Function{
		Usage: "a mapping of strings as scheme, username, password, host, path and fragment, " +
			"a port from 1 to 65535 and a mapping as query",
		Accepts: isURLParts,
		Pure:    makeURL,
		Embeds:  true,
	}
}

func isURLParts(args any) bool {
	parts, ok := args.(map[string]any)
	for key, v := range parts {
		switch key {
		case "port":
			port, err := convert("integer", v)
			ok = ok && (expr.IsCall(v) || (err == nil && port.(int64) >= 1 && port.(int64) <= 65535))
		case "query":
			ok = ok && isPairs(v)
		default:
			ok = ok && expr.Is[string](v) &&
				slices.Contains([]string{"scheme", "username", "password", "host", "path", "fragment"}, key)
		}
	}
	return ok
}

// isPairs accepts a mapping, or the list of its pairs that keeps their order.
func isPairs(v any) bool {
	return expr.Is[map[string]any](v) || expr.ListOf(0, expr.Tuple(2, expr.Is[string], expr.IsAnything))(v)
}

func pairsOf(v any) (keys []string, values []any) {
	if mapping, isMapping := v.(map[string]any); isMapping {
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			keys, values = append(keys, key), append(values, mapping[key])
		}
	}
	pairs, _ := v.([]any)
	for _, pair := range pairs {
		keys, values = append(keys, pair.([]any)[0].(string)), append(values, pair.([]any)[1])
	}
	return keys, values
}

// quote escapes all but the unreserved characters and safe, as Python does.
func quote(v any, safe string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(orEmpty(v)), "+", "%20")
	return strings.ReplaceAll(escaped, url.QueryEscape(safe), safe)
}

func makeURL(args any) (any, error) {
	parts := args.(map[string]any)
	scheme, path := orEmpty(parts["scheme"]), quote(parts["path"], "/")
	if strings.Contains(scheme, ":") {
		return nil, errors.New("the scheme cannot hold a colon")
	}
	location := quote(strings.TrimSuffix(strings.TrimPrefix(orEmpty(parts["host"]), "["), "]"), ":")
	if strings.Contains(location, ":") {
		location = "[" + location + "]"
	}
	if user := quote(parts["username"], "") + prefixed(":", quote(parts["password"], "")); user != "" {
		location = user + "@" + location
	}
	location += prefixed(":", orEmpty(parts["port"]))
	if location != "" || slices.Contains([]string{"file", "ftp", "http", "https"}, scheme) {
		if !strings.HasPrefix(path, "/") {
			path = prefixed("/", path)
		}
		path = "//" + location + path
	}
	var query []string
	keys, values := pairsOf(parts["query"])
	for i, key := range keys {
		query = append(query, url.QueryEscape(key)+"="+url.QueryEscape(value.Text(values[i])))
	}
	if scheme != "" {
		path = scheme + ":" + path
	}
	return path + prefixed("?", strings.ReplaceAll(strings.Join(query, "&"), "%2F", "/")) + prefixed(
		"#",
		quote(parts["fragment"], "/"),
	), nil
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
