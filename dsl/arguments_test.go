package dsl_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
)

func TestALaterArgumentWins(t *testing.T) {
	file := filepath.Join(t.TempDir(), "my inputs.yaml")
	if err := os.WriteFile(file, []byte("\ufeffa: 1\r\nb: yes\r\nc: x\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := dsl.ParseArguments([]string{"a=0", file, `{"d": 1e3}`, "c=k=v;more; e=", "f: [1]"})
	want := dsl.Inputs{
		Values: value.Map{"a": int64(1), "b": true, "d": 1000.0, "f": []any{int64(1)}},
		Text:   map[string]string{"c": "k=v;more", "e": ""},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestABrokenArgumentIsNamedButNotQuoted(t *testing.T) {
	if _, err := dsl.ParseArguments([]string{"inptus.yaml"}); err == nil || !strings.Contains(err.Error(), "inptus.yaml") {
		t.Errorf("got %v", err)
	}
	if _, err := dsl.ParseArguments([]string{`{"password": "hunter2"`}); err == nil ||
		strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTextBecomesTheDeclaredType(t *testing.T) {
	const blueprint = header +
		"inputs: {count: {type: integer}, flag: {type: boolean, default: true}, name: {type: string}}"
	p := mustCompile(t, blueprint, dsl.Options{},
		dsl.Inputs{Text: map[string]string{"count": "3", "flag": "false", "name": "007"}})
	if want := (value.Map{"count": int64(3), "flag": false, "name": "007"}); !reflect.DeepEqual(p.Inputs, want) {
		t.Errorf("got %v, want %v", p.Inputs, want)
	}
	b, _ := dsl.Parse(t.Context(), sourceOf(blueprint), dsl.Options{})
	_, problems := b.Plan(dsl.Inputs{Values: value.Map{"count": "3", "other": 1.0}})
	var codes []diag.Code
	for _, d := range problems {
		codes = append(codes, d.Code)
	}
	if want := []diag.Code{diag.UnknownInput, "", diag.MissingInput}; !reflect.DeepEqual(codes, want) {
		t.Errorf("got %v", problems)
	}
}

func FuzzParseArguments(f *testing.F) {
	for _, seed := range []string{"a=1", "a=b=c; d=;e", `{"a": [1, {"b": null}]}`, "a: &x [*x]", " é =\n"} {
		f.Add(seed)
	}
	b, _ := dsl.Parse(f.Context(), sourceOf(header+"inputs: {a: {type: list}, d: {type: float}}"), dsl.Options{})
	f.Fuzz(func(t *testing.T, argument string) {
		if _, err := os.Stat(argument); err == nil {
			t.Skip("only inline arguments are fuzzed")
		}
		if inputs, err := dsl.ParseArguments([]string{argument}); err == nil {
			_, _ = b.Plan(inputs)
		}
	})
}
