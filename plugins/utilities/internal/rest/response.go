package rest

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	maxResponse = 32 << 20
	// maxParts is checked before parsing, as a part takes far more memory than its text.
	maxParts = 2_000_000
)

func excerpt(text string) string { return plugins.Cut(text, 300) }

// take checks a response and adds to results what the call picks from it.
func (c call) take(response *http.Response, results map[string]any) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse+1))
	listed := func(key string) bool {
		codes, _ := c.settings[key].([]any)
		return slices.Contains(codes, any(int64(response.StatusCode)))
	}
	switch {
	case err != nil:
		return err
	case len(body) > maxResponse:
		return plugins.Fatalf("the response is larger than %d MiB", maxResponse>>20)
	case response.StatusCode < 400:
	case listed("recoverable_codes"):
		return fmt.Errorf("%s: %s", response.Status, excerpt(string(body)))
	case !listed("successful_codes"):
		return plugins.Fatalf("%s: %s", response.Status, excerpt(string(body)))
	}
	cookies := map[string]any{}
	for _, cookie := range response.Cookies() {
		cookies[cookie.Name] = cookie.Value
	}
	document, err := c.parse(response.Header.Get("Content-Type"), body, results)
	if err != nil {
		return plugins.Fatal(err)
	}
	if value.Truthy(document) {
		if err := check(document, c.settings["nonrecoverable_response"], false); err != nil {
			return err
		}
		if err := check(document, c.settings["response_expectation"], true); err != nil {
			return err
		}
	}
	t := translator{results: results, picked: c.picked, format: c.text("translation_format")}
	err = t.apply(response.Header, c.settings["header_translation"])
	if err == nil && len(cookies) > 0 {
		err = t.apply(cookies, c.settings["cookies_translation"])
	}
	if err == nil && value.Truthy(document) {
		err = t.apply(document, c.settings["response_translation"])
	}
	return plugins.Fatal(err)
}

func (c call) parse(contentType string, body []byte, results map[string]any) (any, error) {
	switch format := strings.ToLower(cmp.Or(c.text("response_format"), "auto")); {
	case format == "text":
		results["text"] = strings.ToValidUTF8(string(body), "\ufffd")
		return nil, nil
	case format == "raw" || len(bytes.TrimSpace(body)) == 0:
		return nil, nil
	case bytes.Count(body, []byte("<"))+bytes.Count(body, []byte(",")) > maxParts:
		return nil, fmt.Errorf("the response has more than the limit of %d tags and commas", maxParts)
	case format == "xml" || format == "auto" && strings.Contains(contentType, "xml"):
		var root element
		err := xml.Unmarshal(body, &root)
		return map[string]any{root.XMLName.Local: root.value()}, err
	case format == "json" || format == "auto":
		document, err := value.ParseJSON(body)
		if err != nil {
			return nil, fmt.Errorf("the response is not JSON, so set response_format to text or raw: %w", err)
		}
		return document, nil
	default:
		return nil, fmt.Errorf("response_format must be auto, json, xml, text or raw, not %s", format)
	}
}

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
	Text       string     `xml:",chardata"`
}

// value has the shape that Python's xmltodict gives.
func (e element) value() any {
	entries := map[string]any{}
	for _, attribute := range e.Attributes {
		entries["@"+attribute.Name.Local] = attribute.Value
	}
	for _, child := range e.Children {
		name := child.XMLName.Local
		earlier, repeated := entries[name]
		if list, isList := earlier.([]any); isList {
			entries[name] = append(list, child.value())
		} else if repeated {
			entries[name] = []any{earlier, child.value()}
		} else {
			entries[name] = child.value()
		}
	}
	switch text := strings.TrimSpace(e.Text); {
	case len(entries) == 0 && text == "":
		return nil
	case len(entries) == 0:
		return text
	case text != "":
		entries["#text"] = text
	}
	return entries
}

// check applies a rule [key..., pattern], or a list of them. Missing a wanted
// pattern is worth a retry; matching an unwanted one is not.
func check(document, rules any, wanted bool) error {
	rule, isList := rules.([]any)
	if !value.Truthy(rules) {
		return nil
	} else if !isList {
		return plugins.Fatalf("a check of the response must be a list, not %s", value.Text(rules))
	}
	if _, nested := rule[0].([]any); nested {
		for _, each := range rule {
			if err := check(document, each, wanted); err != nil {
				return err
			}
		}
		return nil
	}
	path, pattern := rule[:len(rule)-1], value.Text(rule[len(rule)-1])
	found, err := Follow(document, path)
	if err != nil {
		return err
	}
	expression, err := regexp2.Compile(`\A(?:`+pattern+`)`, regexp2.RE2)
	if err != nil {
		return plugins.Fatal(err)
	}
	expression.MatchTimeout = time.Second
	switch matches, err := expression.MatchString(value.Text(found)); {
	case err != nil:
		return plugins.Fatal(err)
	case matches && !wanted:
		return plugins.Fatalf("%s is \"%s\", which matches nonrecoverable_response %q",
			value.Text(path), excerpt(value.Text(found)), pattern)
	case !matches && wanted:
		return fmt.Errorf("%s is \"%s\", which does not match response_expectation %q",
			value.Text(path), excerpt(value.Text(found)), pattern)
	}
	return nil
}
