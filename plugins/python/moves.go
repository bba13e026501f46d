package python

import (
	"bytes"
	"encoding/json"
)

// moves rewrites paths in JSON. Plugins keep absolute paths into the working folder in their runtime
// properties, as Terraform's does that of its program, and another manager has the folder elsewhere.
type moves []struct{ from, to []byte }

func movesTo(path string, former []string) (all moves) {
	// A path ends where its text does, or goes on into the folder.
	for _, from := range former {
		for _, next := range []byte(`"/`) {
			all = append(all, struct{ from, to []byte }{append(inJSON(from), next), append(inJSON(path), next)})
		}
	}
	return all
}

func inJSON(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted[1 : len(quoted)-1]
}

func (all moves) apply(document []byte) []byte {
	for _, move := range all {
		// What has moved already must stay, even if the new path ends in the old one.
		parts := bytes.Split(document, move.to)
		for i := range parts {
			parts[i] = bytes.ReplaceAll(parts[i], move.from, move.to)
		}
		document = bytes.Join(parts, move.to)
	}
	return document
}
