package remote

import (
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

// encryptedKey is from "openssl genpkey -algorithm ed25519 -aes256 -pass pass:phrase", and opens nothing.
const encryptedKey = `-----BEGIN ENCRYPTED PRIVATE KEY-----
MIGbMFcGCSqGSIb3DQEFDTBKMCkGCSqGSIb3DQEFDDAcBAhF0z64HWnOCAICCAAw
DAYIKoZIhvcNAgkFADAdBglghkgBZQMEASoEEJShW3UkQ2xiIuW/VXeEWjwEQJDH
PJiDN8PvGtJFE9LrGZmzlms9FRFmWA+/RoHdVl2m6NODj01bJwdYCA+30hgqX2Xa
L1IkS8Rou5ONjTWZ6PQ=
-----END ENCRYPTED PRIVATE KEY-----`

func TestAnEncryptedPKCS8KeyIsRead(t *testing.T) {
	if signer, err := parseKey(encryptedKey, "phrase"); err != nil || signer.PublicKey().Type() != ssh.KeyAlgoED25519 {
		t.Errorf("with its passphrase: %v", err)
	}
	for passphrase, want := range map[string]string{"": "no passphrase is given", "wrong": "incorrect password"} {
		if _, err := parseKey(encryptedKey, passphrase); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with the passphrase %q: %v", passphrase, err)
		}
	}
}
