package remote

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

// ReadKey returns a private key that is given as its text, or as the path of a
// file on this machine, which may begin with ~/.
func ReadKey(confinement plugins.Confinement, textOrPath string) (string, error) {
	if strings.Contains(textOrPath, "PRIVATE KEY-----") || strings.Contains(strings.TrimSpace(textOrPath), "\n") {
		return textOrPath, nil
	}
	if err := confinement.Refuse("name a file for a key, but must give its text"); err != nil {
		return "", err
	}
	name := strings.TrimSpace(textOrPath)
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		name = filepath.Join(home, rest)
	}
	key, err := os.ReadFile(name)
	return string(key), err
}
