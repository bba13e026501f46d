package remote

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/youmark/pkcs8"
	"golang.org/x/crypto/ssh"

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

// parseEncryptedPKCS8 reads what OpenSSL 3 writes by default, and x/crypto/ssh does not know.
func parseEncryptedPKCS8(der []byte, passphrase string) (_ ssh.Signer, err error) {
	if passphrase == "" {
		return nil, errors.New("the private key is encrypted, and no passphrase is given")
	}
	defer func() {
		if recover() != nil { // the cipher does that for data of the wrong length
			err = errors.New("the private key is damaged")
		}
	}()
	key, err := pkcs8.ParsePKCS8PrivateKey(der, []byte(passphrase))
	if err != nil {
		return nil, fmt.Errorf("the private key cannot be read: %w", err)
	}
	return ssh.NewSignerFromKey(key)
}
