// Package snapshot writes a whole store as one stream, and reads it back. The
// records stay sealed, and the stream is the same for every back end.
//
// A snapshot is two lines and then binary:
//
//	cfy-go snapshot 1
//	a Header, as JSON
//	each record's table, key and data, each after its length in four bytes
//	an empty table
//	the SHA-256 of all before it
package snapshot

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	magic   = "cfy-go snapshot "
	version = "1"
	// maxName is bbolt's limit on a key.
	maxName = 32 << 10
	maxData = 1 << 30
)

var errDamaged = errors.New("the snapshot is damaged")

// Header tells where a snapshot comes from.
type Header struct {
	CreatedAt time.Time `json:"created_at"`
	Release   string    `json:"release"`
}

// Write holds one record in memory at a time.
func Write(to io.Writer, header Header, records store.Records) error {
	digest := sha256.New()
	w := bufio.NewWriterSize(io.MultiWriter(to, digest), 64<<10) // it keeps its first error
	field := func(data []byte) error {
		_, _ = w.Write(binary.BigEndian.AppendUint32(w.AvailableBuffer(), uint32(len(data))))
		_, err := w.Write(data)
		return err
	}
	_, _ = w.WriteString(magic + version + "\n")
	if err := json.NewEncoder(w).Encode(header); err != nil {
		return err
	}
	err := records(func(r store.Record) error {
		_, _ = field([]byte(r.Table)), field([]byte(r.Key))
		return field(r.Data)
	})
	if err != nil {
		return err
	}
	_ = field(nil)
	if err := w.Flush(); err != nil {
		return err
	}
	_, err = to.Write(digest.Sum(nil))
	return err
}

// Read returns the header, and the records, which can be gone through once. What
// they give is known to be whole only when they have ended with no error.
func Read(from io.Reader) (header Header, records store.Records, err error) {
	raw, digest := bufio.NewReader(from), sha256.New()
	first, err := raw.ReadSlice('\n')
	switch found, isSnapshot := strings.CutPrefix(string(first), magic); {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return header, nil, err
	case bytes.HasPrefix(first, []byte("PK")):
		return header, nil, errors.New("it is a zip archive, and no snapshot of cfy-go: " +
			"one of Cloudify's cannot be restored, but \"cfy-go adopt cloudify\" takes over what it holds")
	case !isSnapshot:
		return header, nil, errors.New("it is no snapshot of cfy-go")
	case found != version+"\n":
		return header, nil, fmt.Errorf("the snapshot has version %.20q and this release reads version %s: "+
			"use a newer release", strings.TrimSuffix(found, "\n"), version)
	}
	digest.Write(first)
	second, err := raw.ReadSlice('\n')
	if err != nil || json.Unmarshal(second, &header) != nil {
		return header, nil, fmt.Errorf("%w: its header cannot be read", errDamaged)
	}
	digest.Write(second)
	return header, func(visit func(store.Record) error) error {
		if err := readRecords(&fields{from: io.TeeReader(raw, digest)}, visit); err != nil {
			return err
		}
		rest, err := io.ReadAll(io.LimitReader(raw, sha256.Size+1))
		if err == nil && !bytes.Equal(rest, digest.Sum(nil)) {
			err = fmt.Errorf("%w: its checksum does not match", errDamaged)
		}
		return err
	}, nil
}

func readRecords(f *fields, visit func(store.Record) error) error {
	for last := (store.Record{}); ; {
		r := store.Record{Table: string(f.next(maxName))}
		if r.Table == "" {
			return f.err
		}
		r.Key = string(f.next(maxName))
		r.Data = f.next(maxData)
		if f.err != nil {
			return f.err
		} else if r.Key == "" || r.Table < last.Table || r.Table == last.Table && r.Key <= last.Key {
			return fmt.Errorf("%w: its records are out of order", errDamaged)
		}
		if err := visit(r); err != nil {
			return err
		}
		last = r
	}
}

// fields gives only empty ones after an error.
type fields struct {
	from   io.Reader
	buffer bytes.Buffer
	err    error
}

// next returns bytes that are valid until it is called again.
func (f *fields) next(limit uint32) []byte {
	f.fill(4)
	if f.err != nil {
		return nil
	}
	if size := binary.BigEndian.Uint32(f.buffer.Bytes()); size > limit {
		f.err = fmt.Errorf("%w: a record is longer than any can be", errDamaged)
	} else {
		f.fill(int64(size))
	}
	if f.err != nil {
		return nil
	}
	return f.buffer.Bytes()
}

// fill grows the buffer only as bytes arrive, so a wrong length costs no memory.
func (f *fields) fill(size int64) {
	if f.err != nil {
		return
	}
	f.buffer.Reset()
	if _, f.err = io.CopyN(&f.buffer, f.from, size); errors.Is(f.err, io.EOF) || errors.Is(f.err, io.ErrUnexpectedEOF) {
		f.err = fmt.Errorf("%w: it is cut short", errDamaged)
	}
}

// Copy passes a snapshot on, and fails if it was not whole.
func Copy(to io.Writer, from io.Reader) (Header, error) {
	header, records, err := Read(io.TeeReader(from, to))
	if err != nil {
		return header, err
	}
	return header, records(func(store.Record) error { return nil })
}
