package worker

import (
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
)

// kept is how many operations the journal remembers at least. A manager commits
// an outcome before it sends that operation's successor, so it can only ever
// ask again for the latest few.
const kept = 1000

var errInterrupted = errors.New("outcome unknown: the agent was stopped while the operation was running")

// journal has a file for each operation: empty once it has begun, and with its
// last reply once it has ended. Replies are sealed, as they may hold secrets.
type journal struct {
	dir    string
	cipher cipher.AEAD
	begun  atomic.Int64
}

func openJournal(dir string, secret wire.Secret) (*journal, error) {
	return &journal{dir: dir, cipher: secret.Cipher("journal")}, os.MkdirAll(dir, 0o700)
}

func (j *journal) file(id string) string {
	return filepath.Join(j.dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(id))))
}

// read gives fs.ErrNotExist for an operation that never began.
func (j *journal) read(id string) (last wire.Reply, err error) {
	sealed, err := os.ReadFile(j.file(id))
	if err != nil {
		return last, err
	}
	data, err := j.cipher.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		return last, errInterrupted
	}
	return last, json.Unmarshal(data, &last)
}

func (j *journal) begin(id string) error {
	if j.begun.Add(1)%100 == 1 {
		j.prune()
	}
	if err := os.WriteFile(j.file(id), nil, 0o600); err != nil {
		return err
	}
	dir, err := os.Open(j.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (j *journal) finish(id string, reply []byte) error {
	file, err := os.Create(j.file(id))
	if err != nil {
		return err
	}
	_, err = file.Write(j.cipher.Seal(nil, nil, reply, []byte(id)))
	return errors.Join(err, file.Sync(), file.Close())
}

// forget may fail: the operation then counts as interrupted, which it was.
func (j *journal) forget(id string) { _ = os.Remove(j.file(id)) }

func (j *journal) prune() {
	entries, _ := os.ReadDir(j.dir)
	if len(entries) <= kept {
		return
	}
	written := make(map[string]time.Time, len(entries))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			written[entry.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return written[b.Name()].Compare(written[a.Name()]) })
	for _, entry := range entries[kept:] {
		_ = os.Remove(filepath.Join(j.dir, entry.Name()))
	}
}
