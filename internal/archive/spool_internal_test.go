package archive

import (
	"bytes"
	"io"
	"slices"
	"testing"
)

func TestASpoolsFileHoldsNothingInClear(t *testing.T) {
	spool, written := &Spool{Folder: t.TempDir()}, bytes.Repeat([]byte("a password "), heldInMemory/5)
	defer spool.Close()
	for part := range slices.Chunk(written, 100_003) {
		if _, err := spool.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	const offset = 12_345
	read, err := io.ReadAll(io.NewSectionReader(spool, offset, spool.size-offset))
	if err != nil || !bytes.Equal(read, written[offset:]) {
		t.Errorf("it gave back something else: %v", err)
	}
	onDisk, err := io.ReadAll(io.NewSectionReader(spool.file, 0, spool.size))
	if err != nil || len(onDisk) != len(written) || bytes.Contains(onDisk, []byte("password")) {
		t.Errorf("the file has the text: %v", err)
	}
}
