package redact_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

func TestText(t *testing.T) {
	key := "-----BEGIN KEY-----\nAAAABBBBCCCCDDDDEEEE\n-----END KEY-----\n"
	r := redact.New(redact.Untainted([]string{"hunter2", "ter2000", "no", key}))
	for text, want := range map[string]string{
		"password=hunter2;":          "password=<redacted>;",
		"hunter2000 overlaps":        "<redacted> overlaps",
		"no":                         "<redacted>",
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
