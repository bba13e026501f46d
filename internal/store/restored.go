package store

import (
	"errors"
	"time"
)

// restores has one record: when the store last took the place of another, or of none.
var restores = table[time.Time]{"restores", "restore"}

const latestRestore = "latest"

// NoteRestore records that the store knows nothing of what happened between its snapshot and a time.
func (tx *Tx) NoteRestore(at time.Time) { restores.put(tx, latestRestore, at) }

// RestoredAt is zero for a store that has never been restored.
func RestoredAt(v *View) (time.Time, error) {
	at, err := restores.get(v, latestRestore)
	if errors.Is(err, ErrNotFound) {
		return time.Time{}, nil
	}
	return at, err
}
