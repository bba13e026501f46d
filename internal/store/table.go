package store

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
)

var errUnreadable = errors.New("the record is damaged")

// separator joins the parts of a key. No id may hold it.
const separator = "\x00"

func join(parts ...string) string { return strings.Join(parts, separator) }

// under is the prefix of all keys that begin with parts.
func under(parts ...string) string { return join(parts...) + separator }

func lastPart(key string) string { return key[strings.LastIndex(key, separator)+1:] }

// ordinal writes n so that keys sort as numbers do.
func ordinal(n int) string { return fmt.Sprintf("%012d", n) }

// JSON of more than packedFrom bytes is compressed with S2, behind the byte packed.
// Events and journals shrink to a tenth, and a commit writes that many fewer pages.
const (
	packedFrom = 512
	packed     = 0
)

// encoder keeps its buffers from one record to the next.
type encoder struct {
	text   bytes.Buffer
	packed []byte
}

var encoders = sync.Pool{New: func() any { return &encoder{} }}

// encode returns bytes that are valid until it is called again.
func (e *encoder) encode(record any) ([]byte, error) {
	e.text.Reset()
	if err := json.NewEncoder(&e.text).Encode(record); err != nil {
		return nil, err
	}
	text := bytes.TrimSuffix(e.text.Bytes(), []byte("\n"))
	if len(text) <= packedFrom {
		return text, nil
	}
	e.packed = slices.Grow(append(e.packed[:0], packed), s2.MaxEncodedLen(len(text)))
	return append(e.packed, s2.Encode(e.packed[1:cap(e.packed)], text)...), nil
}

// table holds records of one type, as JSON, or as they are if they are bytes.
type table[T any] struct{ name, noun string }

func (t table[T]) get(v *View, key string) (record T, err error) {
	data, err := v.reader.Get(t.name, key)
	if err != nil {
		return record, err
	}
	if data == nil {
		return record, fmt.Errorf("%s %q %w", t.noun, lastPart(key), ErrNotFound)
	}
	return t.decode(v, key, data)
}

func (t table[T]) scan(v *View, prefix, from string, visit func(key string, record T) bool) error {
	return v.reader.Scan(t.name, prefix, from, func(key string, data []byte) (bool, error) {
		record, err := t.decode(v, key, data)
		return err == nil && visit(key, record), err
	})
}

func (t table[T]) list(v *View, prefix string) (records []T, err error) {
	err = t.scan(v, prefix, "", func(_ string, record T) bool {
		records = append(records, record)
		return true
	})
	return records, err
}

// maxKey fits in PostgreSQL's index. A back end would refuse a longer key only
// as it commits, and so fail all the transactions of the group.
const maxKey = 2600

func (t table[T]) put(tx *Tx, key string, record T) {
	if len(key) > maxKey {
		tx.fail(fmt.Errorf("%s %.60q: %w", t.noun, lastPart(key), ErrLongName))
		return
	}
	plain, isBytes := any(record).([]byte)
	if !isBytes {
		e := encoders.Get().(*encoder)
		defer encoders.Put(e)
		var err error
		if plain, err = e.encode(record); err != nil {
			tx.fail(fmt.Errorf("encode %s %q: %w", t.noun, lastPart(key), err))
			return
		}
	}
	nonce := make([]byte, tx.cipher.NonceSize(), tx.cipher.NonceSize()+len(plain)+tx.cipher.Overhead())
	rand.Read(nonce)
	tx.size += cap(nonce)
	tx.writer.Put(t.name, key, tx.cipher.Seal(nonce, nonce, plain, t.place(key)))
}

func (t table[T]) decode(v *View, key string, data []byte) (record T, err error) {
	split := min(len(data), v.cipher.NonceSize())
	nonce := make([]byte, v.cipher.NonceSize())
	copy(nonce, data)
	plain, err := v.cipher.Open(nil, nonce, data[split:], t.place(key))
	if err != nil {
		return record, fmt.Errorf("%s %q: %w", t.noun, lastPart(key), errUnreadable)
	}
	if raw, isBytes := any(&record).(*[]byte); isBytes {
		*raw = plain
		return record, nil
	}
	if len(plain) > 0 && plain[0] == packed {
		if plain, err = s2.Decode(nil, plain[1:]); err != nil {
			return record, fmt.Errorf("%s %q: %w", t.noun, lastPart(key), errUnreadable)
		}
	}
	err = json.Unmarshal(plain, &record)
	return record, err
}

// place binds a record to its key, so that it cannot be passed off as another.
func (t table[T]) place(key string) []byte { return []byte(t.name + separator + key) }

func (t table[T]) delete(tx *Tx, key string) { tx.writer.Delete(t.name, key) }

func (t table[T]) deleteAll(tx *Tx, prefix string) { tx.writer.DeletePrefix(t.name, prefix) }
