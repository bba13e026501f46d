package expr

import (
	"fmt"
	"strings"
)

// ErrLongText is for a result past MaxText.
var ErrLongText = fmt.Errorf("the result is longer than the limit of %d MiB", MaxText>>20)

// Replace is strings.Replace within the limit on a string.
func Replace(text, old, replacement string, count int64) (string, error) {
	if found := int64(strings.Count(text, old)); count < 0 || count > found {
		count = found
	}
	if int64(len(text))+count*int64(len(replacement)-len(old)) > MaxText {
		return "", ErrLongText
	}
	return strings.Replace(text, old, replacement, int(count)), nil
}
