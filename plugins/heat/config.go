package heat

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
)

// createConfig keeps all the properties as the definition, which is what a
// software deployment gets in place of the config's id.
func createConfig(call *plugins.Call, properties map[string]any) (value.Map, error) {
	made := value.Map{plan.ResourceID: uuidOf(call.Self), "config": properties["config"], "definition": properties}
	made["show"] = properties
	if configs, isComponent := properties["configs"]; isComponent {
		made["configs"] = configs
	}
	return made, nil
}

func createCloudConfig(call *plugins.Call, properties map[string]any) (value.Map, error) {
	return createEncoded(call, properties, func(properties value.Map) (value.Map, error) {
		text, err := yaml.Encode(properties["cloud_config"])
		return value.Map{"group": "Heat::Ungrouped", "config": "#cloud-config\n" + string(text)}, err
	})
}

func createEncoded(
	call *plugins.Call, properties value.Map, encode func(value.Map) (value.Map, error),
) (value.Map, error) {
	encoded, err := call.Derive(properties, encode)
	if err != nil {
		return nil, err
	}
	return createConfig(call, encoded)
}

// part is one text of a multipart message.
type part struct{ subtype, filename, text string }

func createMultipart(call *plugins.Call, properties map[string]any) (value.Map, error) {
	return createEncoded(call, properties, encodeMultipart)
}

func encodeMultipart(properties value.Map) (value.Map, error) {
	var parts []part
	for i, given := range mappings(properties["parts"]) {
		var p part
		p.text, _ = given["config"].(string)
		p.subtype, _ = given["subtype"].(string)
		p.filename, _ = given["filename"].(string)
		if given["type"] != "multipart" {
			p.subtype = cmp.Or(p.subtype, strings.TrimSuffix(p.filename, path.Ext(p.filename)), "plain")
			parts = append(parts, p)
			continue
		}
		inner, err := splitParts(p.text)
		if err != nil {
			return nil, fmt.Errorf("part %d is not a multipart message: %w", i, err)
		}
		parts = append(parts, inner...)
	}
	message, err := joinParts(parts)
	return value.Map{"group": properties["group"], "config": message}, err
}

// splitParts finds no parts in an empty text, which is how a template leaves one out.
func splitParts(text string) (parts []part, err error) {
	if text == "" {
		return nil, nil
	}
	message, err := mail.ReadMessage(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	for reader := multipart.NewReader(message.Body, parameters["boundary"]); err == nil; {
		var next *multipart.Part
		if next, err = reader.NextPart(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a message that is cut short
			return parts, nil
		} else if err != nil {
			break
		}
		var body io.Reader = next
		if strings.EqualFold(next.Header.Get("Content-Transfer-Encoding"), "base64") {
			body = base64.NewDecoder(base64.StdEncoding, next)
		}
		var content []byte
		content, err = io.ReadAll(body)
		mediaType, _, _ := strings.Cut(next.Header.Get("Content-Type"), ";")
		parts = append(parts, part{path.Base(cmp.Or(mediaType, "plain")), next.FileName(), string(content)})
	}
	return nil, err
}

func joinParts(parts []part) (string, error) {
	const lineLength = 76
	// No part can contain a hash of itself.
	boundary := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, parts)))
	var message strings.Builder
	fmt.Fprintf(&message, "Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n", boundary)
	for _, p := range parts {
		if strings.ContainsFunc(p.subtype+p.filename, unicode.IsControl) {
			return "", fmt.Errorf("the subtype %q or the file name %q holds a control character", p.subtype, p.filename)
		}
		charset, encoding := "us-ascii", "7bit"
		if strings.ContainsFunc(p.text, func(r rune) bool { return r > unicode.MaxASCII }) {
			var lines strings.Builder
			for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(p.text))), lineLength) {
				fmt.Fprintf(&lines, "%s\n", line)
			}
			charset, encoding, p.text = "utf-8", "base64", lines.String()
		}
		fmt.Fprintf(&message, "\n--%s\nContent-Type: text/%s; charset=%q\nMIME-Version: 1.0\nContent-Transfer-Encoding: %s\n",
			boundary, p.subtype, charset, encoding)
		if p.filename != "" {
			fmt.Fprintf(&message, "Content-Disposition: attachment; filename=%q\n", p.filename)
		}
		fmt.Fprintf(&message, "\n%s", p.text)
	}
	fmt.Fprintf(&message, "\n--%s--\n", boundary)
	return message.String(), nil
}
