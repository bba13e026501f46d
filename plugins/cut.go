package plugins

import "unicode/utf8"

// CutSuffix follows a text that has been shortened. What stands before it is hidden
// in events and errors if it is the beginning of a secret.
const CutSuffix = " [cut]"

// Cut shortens a text for a log or an error to at most limit bytes, and CutSuffix.
// Any other way of shortening it may show half of a secret.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for back := 1; back < utf8.UTFMax && limit > 0 && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit] + CutSuffix
}
