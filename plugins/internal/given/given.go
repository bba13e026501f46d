// Package given reads settings in the forms in which blueprints give them.
package given

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Path replaces a leading ~ with the user's home folder.
func Path(path string) string {
	rest, ok := strings.CutPrefix(path, "~/")
	if home, err := os.UserHomeDir(); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

// PEM returns PEM text that is given either in place or as a file's path.
func PEM(confinement plugins.Confinement, textOrPath string) ([]byte, error) {
	if strings.Contains(textOrPath, "-----BEGIN ") {
		return []byte(textOrPath), nil
	}
	if err := confinement.Refuse("name a file for a key or a certificate, but must give its text"); err != nil {
		return nil, err
	}
	return os.ReadFile(Path(textOrPath))
}

// Pending tells whether any of values holds a function that is evaluated later,
// as those of a preflight may.
func Pending(values ...any) (pending bool) {
	value.Transform(values, func(leaf any) any {
		_, isCall := leaf.(*value.Call)
		pending = pending || isCall
		return nil
	})
	return pending
}
