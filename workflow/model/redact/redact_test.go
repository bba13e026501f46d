package redact_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

func TestText(t *testing.T) {
	key := "-----BEGIN KEY-----\nAAAABBBBCCCCDDDDEEEE\n-----END KEY-----\n"
	r := redact.New(redact.Untainted([]string{"hunter2", "ter2000", "no", key, "739", "ZQit's a$x", "first\nsecond"}))
	for text, want := range map[string]string{
		"password=hunter2;":          "password=<redacted>;",
		"hunter2000 overlaps":        "<redacted> overlaps",
		"no":                         "<redacted>",
		"pin=739; 1739 10.0.0.739":   "pin=<redacted>; 1739 10.0.0.739",
		`ZQit\'s\ a\$x`:              "<redacted>",
		`pw="ZQit's a\$x"`:           `pw="<redacted>"`,
		`'ZQit'"'"'s a$x'`:           "'<redacted>'",
		"k: 'ZQit''s a$x'":           "k: '<redacted>'",
		"u:ZQit%27s%20a%24x@h":       "u:<redacted>@h",
		"Basic dTpaUWl0J3MgYSR4Cg==": "Basic dTp<redacted>Cg==",
		"k: |-\n  first\n  second\n": "k: |-\n  <redacted>\n  <redacted>\n",
		"nothing":                    "nothing",
		"<out> AAAABBBBCCCCDDDDEEEE": "<out> <redacted>",
	} {
		if got := r.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoSecretSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[xyz]{4,6}`), 1, 5).Draw(t, "secrets")
		got := redact.New(redact.Untainted(secrets)).Text(rapid.StringMatching(`[xyz ]{0,60}`).Draw(t, "text"))
		for _, secret := range secrets {
			if strings.Contains(got, secret) {
				t.Fatalf("%q still holds %q", got, secret)
			}
		}
	})
}
