package userdata_test

import (
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/plugins/internal/userdata"
)

// split returns the type and the text of each part.
func split(t rapid.TB, joined string) (types, texts []string) {
	message, err := mail.ReadMessage(strings.NewReader(joined))
	if err != nil {
		t.Fatal(err)
	}
	_, parameters, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	for parts := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		part, err := parts.NextPart()
		if err != nil {
			return types, texts
		}
		var body io.Reader = part
		if part.Header.Get("Content-Transfer-Encoding") == "base64" {
			body = base64.NewDecoder(base64.StdEncoding, part)
		}
		text, _ := io.ReadAll(body)
		name, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
		types, texts = append(types, name), append(texts, string(text))
	}
}

func TestPiecesComeBackUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := []string{
			"#cloud-config\n" + rapid.String().Draw(t, "config"), "#!/bin/sh\n" + rapid.String().Draw(t, "script"),
		}
		types, texts := split(t, userdata.Join(pieces...))
		if !slices.Equal(texts, pieces) || !slices.Equal(types, []string{"text/cloud-config", "text/x-shellscript"}) {
			t.Fatalf("got %q of the types %q", texts, types)
		}
	})
}

func TestALonePieceIsNotWrapped(t *testing.T) {
	if got := userdata.Join("", "#!/bin/sh"); got != "#!/bin/sh" {
		t.Errorf("got %q", got)
	}
}

func TestAMessageNestsAndAByteOrderMarkIsDropped(t *testing.T) {
	types, texts := split(t, userdata.Join(userdata.Join("#cloud-config", "#include"), "\ufeff#!/bin/sh"))
	if !slices.Equal(types, []string{"multipart/mixed", "text/x-shellscript"}) || texts[1] != "#!/bin/sh" {
		t.Errorf("got %q of the types %q", texts, types)
	}
}
