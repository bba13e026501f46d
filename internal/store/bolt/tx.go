package bolt

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"go.etcd.io/bbolt"
)

type reader struct {
	tx   *bbolt.Tx
	file *file
}

func (r reader) Get(table, key string) ([]byte, error) {
	bucket := r.tx.Bucket([]byte(table))
	if bucket == nil {
		return nil, nil
	}
	data := bucket.Get([]byte(key))
	r.file.touch(r.tx, data)
	return data, nil
}

func (r reader) Scan(table, prefix, from string, visit func(string, []byte) (bool, error)) error {
	bucket := r.tx.Bucket([]byte(table))
	if bucket == nil {
		return nil
	}
	cursor, wanted := bucket.Cursor(), []byte(prefix)
	key, data := cursor.Seek([]byte(max(prefix, from)))
	for ; key != nil && bytes.HasPrefix(key, wanted); key, data = cursor.Next() {
		r.file.touch(r.tx, data)
		if more, err := visit(string(key), data); err != nil || !more {
			return err
		}
	}
	return nil
}

func (r reader) Tables() (names []string, err error) {
	err = r.tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
		if first, _ := bucket.Cursor().First(); first != nil {
			names = append(names, string(name))
		}
		return nil
	})
	return names, err
}

// writer holds writes back until its transaction has succeeded, so that one
// which fails leaves no trace in the group's shared commit.
type writer struct {
	reader
	writes []write
	err    error
}

// write deletes its key if data is nil.
type write struct {
	table, key string
	data       []byte
	// order counts the writes before it, so that the last one to a key stays.
	order int
}

func (w *writer) Put(table, key string, data []byte) {
	w.writes = append(w.writes, write{table, key, data, len(w.writes)})
}

func (w *writer) Delete(table, key string) { w.Put(table, key, nil) }

func (w *writer) DeletePrefix(table, prefix string) {
	err := w.Scan(table, prefix, "", func(key string, _ []byte) (bool, error) {
		w.Delete(table, key)
		return true, nil
	})
	w.err = cmp.Or(w.err, err)
}

// flush writes in key order: bbolt splits pages only at commit, so many keys
// in any other order would take quadratic time.
func (w *writer) flush() error {
	slices.SortFunc(w.writes, func(a, b write) int {
		if a.table != b.table {
			return strings.Compare(a.table, b.table)
		}
		return cmp.Or(strings.Compare(a.key, b.key), a.order-b.order)
	})
	var bucket *bbolt.Bucket
	err := w.err
	for i := 0; i < len(w.writes) && err == nil; i++ {
		next := w.writes[i]
		if i == 0 || next.table != w.writes[i-1].table {
			if bucket, err = w.tx.CreateBucketIfNotExists([]byte(next.table)); err != nil {
				break
			}
			bucket.FillPercent = 0.85 // most keys come in rising order, and a page that is left half empty stays so
		}
		if next.data == nil {
			err = bucket.Delete([]byte(next.key))
		} else {
			w.file.touch(w.tx, next.data) // its neighbours are read, to be written anew with it
			err = bucket.Put([]byte(next.key), next.data)
		}
	}
	return err
}
