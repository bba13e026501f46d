package yaml_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

func TestDecodeFollowsYAML11(t *testing.T) {
	for source, want := range map[string]string{
		"[yes, No, on, OFF, y, n, 'yes']":                `[true, false, true, false, "y", "n", "yes"]`,
		"[0755, 0o7, 08, 0xff, -0b11, 1_0, 2:30, 80:80]": `[493, "0o7", "08", 255, -3, 10, 150, "80:80"]`,
		"[2.50, .5, 1e3, 1.0e+3, 1:30.5, -.inf, 1.2.3]":  `[2.5, 0.5, "1e3", 1000.0, 90.5, -Infinity, "1.2.3"]`,
		"[!!str 1, !!int '2', !!float 3, !!binary aGk=]": `["1", 2, 3.0, "hi"]`,
		"{1: a, off: b, 1: c}":                           `{"1": "c", "false": "b"}`,

		"[~, null, None, 2016-10-14, 99999999999999999999]": `[null, null, "None", "2016-10-14", "99999999999999999999"]`,

		"[&a {x: 1, y: 1}, &b {x: 2, z: 2}, {y: 3, <<: [*b, *a]}]": `[{"x": 1, "y": 1}, {"x": 2, "z": 2}, ` +
			`{"x": 2, "y": 3, "z": 2}]`,

		"":            "null",
		"a: 1\n---\n": `{"a": 1}`,
	} {
		got, err := yaml.Decode("f.yaml", []byte(source))
		if err != nil || value.SpacedJSON(got) != want {
			t.Errorf("%q = %s, %v; want %s", source, value.SpacedJSON(got), err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "text: |\n  café\n  two\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		got, err := yaml.Decode("f.yaml", []byte(source))
		if want := map[string]any{"text": "café\ntwo\n"}; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q = %v, %v", source, got, err)
		}
	}
}

func TestErrorsHaveAPlace(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for source, want := range map[string]string{
		"a:\n  b:\n    c: 1\n    d: 2\n   e: 3\n": "f.yaml:5:4: error: invalid YAML: did not find expected key",
		"a: 1\nb: [1, 2\nc: 3\n":                  "f.yaml:2:4: error: invalid YAML",
		"a: 1\nb: *ghost\n":                       "f.yaml:2:4: error: invalid YAML: unknown anchor 'ghost'",
		"a:\n\tb: 1\n":                            "f.yaml:2:1: error: invalid YAML",
		"a: 1\nb: x\x01\n":                        "f.yaml:2:5: error: invalid YAML: control characters",
		"a: 1\nb: caf\xe9\n":                      "f.yaml:2:7: error: the file is not valid UTF-8",
		"a: &a [*a]\n":                            "f.yaml:1:8: error: the alias *a is inside its own anchor",
		"a: {{ name }}\n":                         "f.yaml:1:5: error: a key must be text",
		"a: !Ref b\n":                             "f.yaml:1:4: error: cannot read \"b\" with the YAML tag !Ref",
		"a: 1\n---\nb: 2\n":                       "f.yaml:3:1: error: a second YAML document",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "limit of 200 levels",
		strings.Repeat("#", yaml.MaxBytes+1):                "limit of 16 MiB",
		laughs:                                              "limit of 2000000 values",
	} {
		if _, err := yaml.Decode("f.yaml", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", source, err, want)
		}
	}
}

func TestDecodeAll(t *testing.T) {
	got, err := yaml.DecodeAll("f.yaml", []byte("a: 1\n---\n---\n- b\n"))
	if want := `[{"a": 1}, null, ["b"]]`; err != nil || value.SpacedJSON(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}

func FuzzEncodedTextReadsBack(f *testing.F) {
	for _, text := range []string{"", "no", "0644", "1.10", "22:22", "<<", "a\nb\n", " a\nb", "\n", "\xff", "é: #"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := map[string]any{text: []any{text, 1e20, 2.0, math.Inf(-1), int64(3), nil, true}}
		data, err := yaml.Encode(want)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := yaml.Decode("f.yaml", data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads back as %#v, %v", data, got, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("a: &a {b: [1, 0x2, 3:4.5]}\nc: {<<: *a}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := yaml.DecodeAll("f.yaml", data); err != nil && !strings.HasPrefix(err.Error(), "f.yaml") {
			t.Errorf("an error with no place: %v", err)
		}
	})
}

func TestAColonNeedsNoSpaceBeforeAFlowCollection(t *testing.T) {
	got, err := yaml.Decode("f.yaml", []byte("é: {concat:[a, {b:{c: 1}}]}\ntext: a:[b]\n"))
	if want := `{"text": "a:[b]", "\u00e9": {"concat": ["a", {"b": {"c": 1}}]}}`; err != nil ||
		value.SpacedJSON(got) != want {
		t.Errorf("got %s, %v; want %s", value.SpacedJSON(got), err, want)
	}
}

func TestTOSCA2IsYAML12(t *testing.T) {
	const values = "values: [no, 010, 0o10, 1e3, 1_000, 12:30, True, ~]\n"
	for version, want := range map[string]string{
		"tosca_simple_yaml_1_3": `[false, 8, "0o10", "1e3", 1000, 750, true, null]`,
		"tosca_2_0":             `["no", 10, 8, 1000.0, "1_000", "12:30", true, null]`,
	} {
		v, err := yaml.Decode("", []byte("tosca_definitions_version: "+version+"\n"+values))
		if err != nil {
			t.Fatal(err)
		} else if got := value.SpacedJSON(v.(map[string]any)["values"]); got != want {
			t.Errorf("%s: got %s, want %s", version, got, want)
		}
	}
}
