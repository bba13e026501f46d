// Package fernet seals texts under a passphrase, as Cloudify does the secrets that it exports.
//
// A token is Fernet's, with keys of 256 bits: a version, a time, an IV, the text under AES-CBC, and an HMAC of those.
package fernet

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"time"
)

// The format fixes these, as a token has no place for them.
const (
	salt   = "salt_"
	rounds = 100_000
)

const (
	version  = 0x80
	keySize  = 32
	ivOffset = 1 + 8
	headSize = ivOffset + aes.BlockSize
)

// ErrUnopened does not tell a wrong passphrase from a damaged token, as nothing can.
var ErrUnopened = errors.New("the passphrase is wrong, or the value is damaged")

// Key is what a passphrase yields. It takes a while to make.
type Key struct {
	signing []byte
	block   cipher.Block
}

// NewKey returns that of a passphrase.
func NewKey(passphrase string) Key {
	both, _ := pbkdf2.Key(sha256.New, passphrase, []byte(salt), rounds, 2*keySize) // these two fail only for other sizes
	block, _ := aes.NewCipher(both[keySize:])
	return Key{both[:keySize], block}
}

func (k Key) sign(data []byte) []byte {
	mac := hmac.New(sha256.New, k.signing)
	mac.Write(data)
	return mac.Sum(nil)
}

// Seal returns the token of a text.
func (k Key) Seal(text string) string {
	padding := aes.BlockSize - len(text)%aes.BlockSize
	token := make([]byte, headSize)
	token[0] = version
	binary.BigEndian.PutUint64(token[1:], uint64(time.Now().Unix()))
	rand.Read(token[ivOffset:])
	token = append(append(token, text...), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(k.block, token[ivOffset:headSize]).CryptBlocks(token[headSize:], token[headSize:])
	return base64.URLEncoding.EncodeToString(append(token, k.sign(token)...))
}

// Open returns the text of a token.
func (k Key) Open(encoded string) (string, error) {
	token, err := base64.URLEncoding.DecodeString(encoded)
	end := len(token) - sha256.Size
	if err != nil || end <= headSize || (end-headSize)%aes.BlockSize != 0 || token[0] != version ||
		!hmac.Equal(token[end:], k.sign(token[:end])) {
		return "", ErrUnopened
	}
	text := token[headSize:end]
	cipher.NewCBCDecrypter(k.block, token[ivOffset:headSize]).CryptBlocks(text, text)
	padding := int(text[len(text)-1])
	if padding == 0 || padding > aes.BlockSize {
		return "", ErrUnopened
	}
	return string(text[:len(text)-padding]), nil
}
