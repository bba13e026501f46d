package archive

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// heldInMemory is how much a Spool takes before it needs a file.
const heldInMemory = 1 << 20

// Spool holds what is written to it, to be read at will: little in memory, and more
// in a file with no name, which nothing can leave behind. That is encrypted under a key which is in memory alone.
type Spool struct {
	// Folder is where the file is made, or "" for the temporary folder.
	Folder string

	held  []byte
	block cipher.Block
	file  *os.File
	size  int64
}

// Spooled returns a Spool of what fill writes. The caller closes it.
func Spooled(folder string, fill func(io.Writer) error) (*Spool, error) {
	s := &Spool{Folder: folder}
	if err := fill(s); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Spool) Write(data []byte) (n int, err error) {
	if s.file == nil && len(s.held)+len(data) <= heldInMemory {
		s.held, s.size = append(s.held, data...), s.size+int64(len(data))
		return len(data), nil
	}
	if s.file == nil {
		if err := s.spill(); err != nil {
			return 0, err
		}
	}
	n, err = cipher.StreamWriter{S: s.keystream(s.size), W: s.file}.Write(data)
	s.size += int64(n)
	return n, err
}

func (s *Spool) spill() error {
	// A data folder is cleared of such names, should the process die before it has removed this one.
	file, err := os.CreateTemp(s.Folder, "cfy-go.draft*")
	if err != nil {
		return err
	}
	if err = os.Remove(file.Name()); err == nil || errors.Is(err, os.ErrNotExist) {
		key := make([]byte, aes.BlockSize)
		rand.Read(key)
		s.block, _ = aes.NewCipher(key) // it fails only for other sizes
		_, err = cipher.StreamWriter{S: s.keystream(0), W: file}.Write(s.held)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	s.file, s.held = file, nil
	return nil
}

// keystream returns the file's from an offset on.
func (s *Spool) keystream(offset int64) cipher.Stream {
	var counter, passed [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(offset)/aes.BlockSize)
	stream := cipher.NewCTR(s.block, counter[:])
	stream.XORKeyStream(passed[:], passed[:uint64(offset)%aes.BlockSize])
	return stream
}

// ReadAt implements io.ReaderAt.
func (s *Spool) ReadAt(data []byte, offset int64) (int, error) {
	if s.file != nil {
		n, err := s.file.ReadAt(data, offset)
		s.keystream(offset).XORKeyStream(data[:n], data[:n])
		return n, err
	}
	return bytes.NewReader(s.held).ReadAt(data, offset)
}

// Content reads all that has been written so far.
func (s *Spool) Content() *io.SectionReader { return io.NewSectionReader(s, 0, s.size) }

// InMemory tells that the content can still be read after Close.
func (s *Spool) InMemory() bool { return s.file == nil }

// Close gives the disk's space back.
func (s *Spool) Close() {
	if s.file != nil {
		s.file.Close()
	}
}
