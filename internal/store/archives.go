package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// largestInline is the largest archive that is stored as one record.
	largestInline = 1 << 20
	chunkSize     = 256 << 10
	// chunksAtOnce keeps a transaction short, as executions wait for the same writer.
	chunksAtOnce = 16
	chunksCached = 4
)

// ErrArchiveGone is what reading an archive gives once its blueprint or plugin is no more.
var ErrArchiveGone = errors.New("the blueprint or plugin has been deleted or replaced meanwhile")

// Archive is a blueprint's files as a zip archive: in Inline if it is small, and else in chunks.
type Archive struct {
	Inline []byte `json:"-"`
	// Chunks is what the keys of its chunks begin with.
	Chunks string `json:"chunks"`
	Size   int64  `json:"size"`
}

var (
	// A blueprint's archive is in one of these two.
	archives = table[[]byte]{"archives", "blueprint"}
	chunked  = table[Archive]{"chunked", "blueprint"}
	chunks   = table[[]byte]{"chunks", "part of an archive"}
	// staged has the chunks that no blueprint has yet, with the time at which they were begun.
	staged = table[time.Time]{"staged", "upload"}
)

// Archive returns a blueprint's, for OpenArchive.
func (in BlueprintView) Archive(k BlueprintKey) (Archive, error) {
	a, err := visible(in.v, blueprints.name, chunked, k.Tenant, k.ID)
	if errors.Is(err, ErrNotFound) {
		a.Inline, err = visible(in.v, blueprints.name, archives, k.Tenant, k.ID)
	}
	return a, err
}

// Heavy tells that the archive is large and is held in memory, as format 1 stored each in one record.
func (a Archive) Heavy() bool { return len(a.Inline) > largestInline }

// StageArchive prepares content for PutBlueprint. A large one is stored in many transactions,
// so that it is never in memory. Whatever the outcome, the caller discards it in the end.
func (s *Store) StageArchive(ctx context.Context, content *io.SectionReader) (a Archive, err error) {
	if content.Size() <= largestInline {
		a.Inline, err = io.ReadAll(content)
		return a, err
	}
	a = Archive{Chunks: rand.Text(), Size: content.Size()}
	err = s.Update(ctx, func(tx *Tx) error {
		staged.put(tx, a.Chunks, time.Now())
		return nil
	})
	batch := make([]byte, chunksAtOnce*chunkSize)
	for offset := int64(0); offset < a.Size && err == nil; offset += int64(len(batch)) {
		batch = batch[:min(int64(len(batch)), a.Size-offset)]
		if _, err = io.ReadFull(content, batch); err != nil {
			break
		}
		err = s.Update(ctx, func(tx *Tx) error {
			number := offset / chunkSize
			for chunk := range slices.Chunk(batch, chunkSize) {
				chunks.put(tx, a.chunkKey(number), chunk)
				number++
			}
			return tx.Blueprints().checkStaged(a)
		})
	}
	return a, err
}

func (a Archive) chunkKey(number int64) string { return join(a.Chunks, ordinal(int(number))) }

func (in BlueprintView) checkStaged(a Archive) error {
	_, err := staged.get(in.v, a.Chunks)
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("the upload's files are no longer there: try again (%w)", ErrNotFound)
	}
	return err
}

// DiscardArchive deletes what was staged, unless a blueprint has come to have it.
func (s *Store) DiscardArchive(ctx context.Context, a Archive) error {
	if a.Chunks == "" {
		return nil
	}
	return s.Update(ctx, func(tx *Tx) error {
		if _, err := staged.get(&tx.View, a.Chunks); errors.Is(err, ErrNotFound) {
			return nil
		}
		staged.delete(tx, a.Chunks)
		chunks.deleteAll(tx, under(a.Chunks))
		return nil
	})
}

// ClearStaged discards what uploads that began before a time have left.
func (s *Store) ClearStaged(ctx context.Context, before time.Time) error {
	var left []Archive
	err := s.View(ctx, func(v *View) error {
		return staged.scan(v, "", "", func(key string, began time.Time) bool {
			if began.Before(before) {
				left = append(left, Archive{Chunks: key})
			}
			return true
		})
	})
	for i := 0; i < len(left) && err == nil; i++ {
		err = s.DiscardArchive(ctx, left[i])
	}
	return err
}

func (in BlueprintTx) putArchive(k BlueprintKey, a Archive) {
	in.deleteArchive(k)
	if a.Inline != nil {
		archives.put(in.tx, k.key(), a.Inline)
		return
	}
	in.tx.fail(in.checkStaged(a))
	staged.delete(in.tx, a.Chunks)
	chunked.put(in.tx, k.key(), a)
}

func (in BlueprintTx) deleteArchive(k BlueprintKey) {
	archives.delete(in.tx, k.key())
	if a, err := chunked.get(&in.tx.View, k.key()); err == nil {
		chunked.delete(in.tx, k.key())
		chunks.deleteAll(in.tx, under(a.Chunks))
	} else if !errors.Is(err, ErrNotFound) {
		in.tx.fail(err)
	}
}

// OpenArchive reads chunks as they are wanted, each in a transaction of its own. So it
// must not be read from within another.
func (s *Store) OpenArchive(a Archive) *io.SectionReader {
	if a.Chunks == "" {
		return io.NewSectionReader(bytes.NewReader(a.Inline), 0, int64(len(a.Inline)))
	}
	return io.NewSectionReader(&chunkReader{store: s, archive: a}, 0, a.Size)
}

type chunkReader struct {
	store   *Store
	archive Archive

	mu sync.Mutex // guards recent
	// recent are the chunks that were read last, the newest at the end.
	recent []cachedChunk
}

type cachedChunk struct {
	number int64
	data   []byte
}

// ReadAt is never asked for what lies past the end.
func (r *chunkReader) ReadAt(into []byte, offset int64) (n int, err error) {
	for n < len(into) {
		at := offset + int64(n)
		data, err := r.chunk(at / chunkSize)
		if err != nil {
			return n, err
		}
		n += copy(into[n:], data[at%chunkSize:])
	}
	return n, nil
}

func (r *chunkReader) chunk(number int64) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.recent, func(c cachedChunk) bool { return c.number == number }); i >= 0 {
		return r.recent[i].data, nil
	}
	data, err := Read(context.Background(), r.store, func(v *View) ([]byte, error) {
		return chunks.get(v, r.archive.chunkKey(number))
	})
	if errors.Is(err, ErrNotFound) {
		return nil, ErrArchiveGone
	} else if err != nil {
		return nil, err
	}
	r.recent = append(r.recent, cachedChunk{number, data})
	if len(r.recent) > chunksCached {
		r.recent = slices.Delete(r.recent, 0, 1)
	}
	return data, nil
}
