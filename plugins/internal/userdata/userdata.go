// Package userdata joins several pieces of a server's user data into one.
package userdata

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const base64LineLength = 76

// contentTypes are cloud-init's, by how a piece begins. Longer beginnings come first.
var contentTypes = []struct{ beginning, name string }{
	{"#cloud-config-archive", "text/cloud-config-archive"},
	{"#cloud-config-jsonp", "text/cloud-config-jsonp"},
	{"#cloud-config", "text/cloud-config"},
	{"#cloud-boothook", "text/cloud-boothook"},
	{"#include-once", "text/x-include-once-url"},
	{"#include", "text/x-include-url"},
	{"#part-handler", "text/part-handler"},
	{"#upstart-job", "text/upstart-job"},
	{"## template: jinja", "text/jinja2"},
	{"#!", "text/x-shellscript"},
	{"#ps1", "text/x-shellscript"},
	{"rem cmd", "text/x-shellscript"},
	{"\x1f\x8b", "application/x-gzip"},
}

// Join returns the pieces as a multipart MIME message, in order. Empty ones are
// left out, and a lone piece is returned as it is. Equal pieces give equal results.
func Join(pieces ...string) string {
	pieces = slices.DeleteFunc(slices.Clone(pieces), func(piece string) bool { return piece == "" })
	if len(pieces) < 2 {
		return strings.Join(pieces, "")
	}
	// No piece can contain a hash of itself.
	boundary := fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.Join(pieces, "\x00"))))
	var message strings.Builder
	fmt.Fprintf(&message, "Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n", boundary)
	for _, piece := range pieces {
		fmt.Fprintf(&message, "\n--%s\n%s", boundary, part(strings.TrimPrefix(piece, "\ufeff")))
	}
	fmt.Fprintf(&message, "\n--%s--\n", boundary)
	return message.String()
}

func part(piece string) string {
	if hasPrefixFold(piece, "Content-Type:") || hasPrefixFold(piece, "MIME-Version:") {
		return piece // a message of its own, which nests
	}
	header := "Content-Type: " + contentType(piece) + "; charset=\"utf-8\"\n"
	if !strings.ContainsFunc(piece, func(r rune) bool { return r > unicode.MaxASCII }) {
		return header + "\n" + piece
	}
	var lines []string
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(piece))), base64LineLength) {
		lines = append(lines, string(line))
	}
	return header + "Content-Transfer-Encoding: base64\n\n" + strings.Join(lines, "\n")
}

func contentType(piece string) string {
	piece = strings.TrimLeft(piece, " \t\r\n")
	for _, known := range contentTypes {
		if hasPrefixFold(piece, known.beginning) {
			return known.name
		}
	}
	return "text/plain"
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
