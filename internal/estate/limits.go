package estate

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strings"
)

// MaxSize bounds a snapshot's file.
const MaxSize = 64 << 30

const (
	// maxDirectory bounds the list of a snapshot's files, which is held in memory.
	maxDirectory = 256 << 20
	// The files may expand to maxRatio times the snapshot's size, plus slack.
	maxRatio, slack = 300, 256 << 20
	// maxRecord bounds one record, and maxInstances all the instances of one deployment.
	maxRecord, maxInstances = 32 << 20, 64 << 20
	// maxKept bounds the records that an Estate holds, of which each weighs recordWeight beside its JSON.
	maxKept, recordWeight = 1 << 30, 256
	// maxWorkdir bounds a working folder's archive.
	maxWorkdir = 1 << 30
)

var errOverBudget = errors.New("past the limit")

// budgeted fails once more has been read through it than was left.
type budgeted struct {
	from io.Reader
	left int64
}

func (b *budgeted) Read(data []byte) (int, error) {
	if b.left <= 0 {
		return 0, errOverBudget
	}
	n, err := b.from.Read(data[:min(int64(len(data)), b.left)])
	b.left -= int64(n)
	return n, err
}

// directoryReader is budgeted while a zip archive's directory is read, and only then.
type directoryReader struct {
	from io.ReaderAt
	left int64
}

func (d *directoryReader) ReadAt(data []byte, offset int64) (int, error) {
	if d.left != math.MaxInt64 {
		if d.left -= int64(len(data)); d.left < 0 {
			return 0, errOverBudget
		}
	}
	return d.from.ReadAt(data, offset)
}

// openZip judges an archive by its directory. The library holds each file to the size that is stated there.
func openZip(raw *io.SectionReader) (*zip.Reader, error) {
	directory := &directoryReader{from: raw, left: maxDirectory}
	zipped, err := zip.NewReader(directory, raw.Size())
	if errors.Is(err, errOverBudget) {
		return nil, fmt.Errorf("its list of files is larger than %d MiB", maxDirectory>>20)
	} else if err != nil {
		return nil, fmt.Errorf("it is no zip archive: %w", err)
	}
	directory.left = math.MaxInt64
	left := uint64(maxRatio*raw.Size() + slack)
	for _, file := range zipped.File {
		if name := strings.TrimSuffix(file.Name, "/"); !fs.ValidPath(name) {
			return nil, fmt.Errorf("its entry %.200q lies outside it", file.Name)
		}
		if file.UncompressedSize64 > left {
			return nil, fmt.Errorf("it expands to more than %d times its size", maxRatio)
		}
		left -= file.UncompressedSize64
	}
	return zipped, nil
}
