package store

import (
	"crypto/hmac"
	"crypto/sha256"
	"hash"
)

// KeyedHash returns a hash that only this store's managers can compute, so that
// a sum may be shown though a secret went into it. It outlasts a change of key.
func (s *Store) KeyedHash(purpose string) hash.Hash {
	return hmac.New(sha256.New, []byte(purpose+separator+s.salt))
}
