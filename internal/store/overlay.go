package store

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Scratch takes what an overlay is given, and gives it back.
type Scratch interface {
	io.Writer
	io.ReaderAt
}

// Overlay returns a store that reads as s does, and keeps its own writes in an empty scratch. So a change can be
// tried with the very code that makes it. It is not to be closed.
func (s *Store) Overlay(scratch Scratch) *Store {
	backend := &overlay{base: s.backend, scratch: scratch, tables: map[string]map[string]extent{}}
	return &Store{backend: backend, cipher: s.cipher, id: s.id, salt: s.salt}
}

// extent is where a value is in the scratch. One of length deletedExtent hides the base's.
type extent struct{ offset, length int64 }

const deletedExtent = -1

type overlay struct {
	base Backend

	mu      sync.RWMutex // guards the fields below
	scratch Scratch
	size    int64
	tables  map[string]map[string]extent
}

func (o *overlay) View(ctx context.Context, read func(Reader) error) error {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.base.View(ctx, func(base Reader) error { return read(&overlayTx{overlay: o, base: base}) })
}

func (o *overlay) Update(ctx context.Context, change func(Writer) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	var tx *overlayTx
	err := o.base.View(ctx, func(base Reader) error {
		tx = &overlayTx{overlay: o, base: base}
		if err := change(tx); err != nil {
			return err
		}
		return tx.err
	})
	for i := 0; err == nil && i < len(tx.writes); i++ {
		err = o.apply(tx.writes[i])
	}
	return err
}

func (o *overlay) apply(r Record) error {
	if o.tables[r.Table] == nil {
		o.tables[r.Table] = map[string]extent{}
	}
	if r.Data == nil {
		o.tables[r.Table][r.Key] = extent{length: deletedExtent}
		return nil
	}
	n, err := o.scratch.Write(r.Data)
	o.tables[r.Table][r.Key] = extent{o.size, int64(n)}
	o.size += int64(n)
	return err
}

func (o *overlay) Close() error { return nil }

type overlayTx struct {
	overlay *overlay
	base    Reader
	// writes has no Data for a deletion.
	writes []Record
	err    error
}

func (tx *overlayTx) Get(table, key string) ([]byte, error) {
	at, written := tx.overlay.tables[table][key]
	if !written {
		return tx.base.Get(table, key)
	} else if at.length == deletedExtent {
		return nil, nil
	}
	data := make([]byte, at.length)
	_, err := io.ReadFull(io.NewSectionReader(tx.overlay.scratch, at.offset, at.length), data)
	return data, err
}

func (tx *overlayTx) Scan(table, prefix, from string, visit func(string, []byte) (bool, error)) error {
	var own []string
	for key := range tx.overlay.tables[table] {
		if key >= from && strings.HasPrefix(key, prefix) {
			own = append(own, key)
		}
	}
	slices.Sort(own)
	more := true
	visitOwn := func(while func(key string) bool) error {
		for ; more && len(own) > 0 && while(own[0]); own = own[1:] {
			data, err := tx.Get(table, own[0])
			if data != nil && err == nil {
				more, err = visit(own[0], data)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := tx.base.Scan(table, prefix, from, func(key string, data []byte) (bool, error) {
		err := visitOwn(func(written string) bool { return written <= key })
		if _, hidden := tx.overlay.tables[table][key]; more && !hidden && err == nil {
			more, err = visit(key, data)
		}
		return more, err
	})
	if err != nil {
		return err
	}
	return visitOwn(func(string) bool { return true })
}

func (tx *overlayTx) Tables() ([]string, error) {
	names, err := tx.base.Tables()
	names = slices.AppendSeq(names, maps.Keys(tx.overlay.tables))
	slices.Sort(names)
	return slices.Compact(names), err
}

func (tx *overlayTx) Put(table, key string, data []byte) {
	tx.writes = append(tx.writes, Record{table, key, data})
}

func (tx *overlayTx) Delete(table, key string) { tx.Put(table, key, nil) }

func (tx *overlayTx) DeletePrefix(table, prefix string) {
	err := tx.Scan(table, prefix, "", func(key string, _ []byte) (bool, error) {
		tx.Delete(table, key)
		return true, nil
	})
	if err != nil {
		tx.err = err
	}
}
