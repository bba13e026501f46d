package jinja

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

var files = fstest.MapFS{
	"parts/name.j2": {Data: []byte("\ufeff{{ name }}")},
	"loop.j2":       {Data: []byte(`{% include "loop.j2" ignore missing %}`)},
	"heir.j2":       {Data: []byte(`{% extends "heir.j2" %}`)},
}

var team = plugins.Confinement{Tenant: "team"}

func TestRender(t *testing.T) {
	variables := map[string]any{"name": "é", "db": map[string]any{"port": int64(5432), "tls": true}}
	for source, want := range map[string]string{
		"{{ db.port + 1 }} {{ db.tls }}\n":                            "5433 True",
		"[{{ missing }}]":                                             "[]",
		`{% include "parts/name.j2" %}`:                               "é",
		"{% for i in range(1, 6, 2) %}{{ i }}{% endfor %}":            "135",
		"{% macro m(x) %}<{{ x }}>{% endmacro %}{{ m(name) }}":        "<é>",
		"{% block b %}{{ range(3) | join(',') }}{% endblock %}\r\nok": "0,1,2\nok",
	} {
		for _, confinement := range []plugins.Confinement{{}, team} {
			if got, err := Render(t.Context(), confinement, files, "t", source, variables); err != nil || got != want {
				t.Errorf("%q gives %q, %v; want %q", source, got, err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		`{% include "../outside" %}`:                              "not a file of the blueprint",
		`{% include "/outside" %}`:                                "not a file of the blueprint",
		`{% include "loop.j2" %}`:                                 "recurses",
		`{% extends "heir.j2" %}`:                                 "recurses",
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":         "recurses",
		"{{ range(99999999999) }}":                                "steps",
		"{% for i in range(99) %}{{ 'x' * 1000000 }}{% endfor %}": "larger than",
		"a\n{% if %}":                                             `"if"`,
	} {
		for _, confinement := range []plugins.Confinement{{}, team} {
			_, err := Render(t.Context(), confinement, files, "t", source, nil)
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gives %v; want %q", source, err, want)
			}
		}
	}
}

func TestNoTemplateEndsTheProcess(t *testing.T) {
	for _, source := range []string{
		"{{ ('x' * 1000000000) | length }}",
		"{{ " + strings.Repeat("(", 1<<18) + "1 }}",
		"{% set s = namespace(v='x') %}{% for i in range(40) %}{% set s.v = s.v ~ s.v %}{% endfor %}",
	} {
		_, err := Render(t.Context(), plugins.Confinement{}, nil, "t", source, nil)
		if err == nil || !strings.Contains(err.Error(), "MiB of memory") {
			t.Errorf("%.40q gives %.200v", source, err)
		}
		if text, err := Render(t.Context(), plugins.Confinement{}, nil, "t", "{{ 1 + 1 }}", nil); text != "2" {
			t.Errorf("the next template gives %q, %v", text, err)
		}
	}
}

func TestARenderingCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := Render(ctx, team, nil, "t", "{% for i in range(400000) %}{{ ('x' * 9000000) | length }}{% endfor %}", nil)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRender(b *testing.B) {
	const source = "{% for host in hosts %}server {{ host }}:{{ port }};\n{% endfor %}"
	variables := map[string]any{"hosts": []any{"a", "b", "c"}, "port": int64(80)}
	b.Run("apart", func(b *testing.B) {
		for b.Loop() {
			if _, err := Render(b.Context(), team, nil, "t", source, variables); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if _, err := render(nil, "t", source, variables); err != nil {
				b.Fatal(err)
			}
		}
	})
}
