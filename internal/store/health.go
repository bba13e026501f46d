package store

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// verdictLife is how long the outcome of a probe stands for the store's health.
	verdictLife = time.Second
	// probePatience is how long a write may hang before it counts as failing.
	probePatience = 5 * time.Second
	largestProbe  = 1 << 20
	probeKey      = "probe"
)

var (
	probes     = table[[]byte]{metaTable, "probe"}
	errHanging = errors.New("a write to the store has not ended")
)

// health is what is known of whether the store takes writes.
type health struct {
	mu sync.Mutex // guards the fields below
	// failedSize is that of the largest write to fail since the last good probe. A full
	// disk may still take smaller ones, in pages that the file has already.
	failedSize int
	verdict    error
	judged     time.Time
	// probing is closed when the probe that is under way has ended, or is nil.
	probing chan struct{}
}

func (h *health) fail(size int, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failedSize, h.verdict, h.judged = min(max(h.failedSize, size), largestProbe), err, time.Now()
}

// Trouble tells why the store takes no writes, or is nil. It tries one at most once a second.
func (s *Store) Trouble() error {
	if cluster := s.Cluster(); cluster != nil {
		if err := cluster.Trouble(); err != nil {
			return err
		}
	}
	h := &s.health
	h.mu.Lock()
	if h.probing == nil && time.Since(h.judged) >= verdictLife {
		h.probing = make(chan struct{})
		go s.probe(h.failedSize)
	}
	probing := h.probing
	h.mu.Unlock()
	if probing != nil {
		select {
		case <-probing:
		case <-time.After(probePatience):
			return errHanging
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.verdict
}

func (s *Store) probe(size int) {
	_, err := s.update(context.Background(), func(tx *Tx) error {
		probes.put(tx, probeKey, make([]byte, size))
		return nil
	})
	if err == nil && size > 0 {
		_, err = s.update(context.Background(), func(tx *Tx) error {
			probes.delete(tx, probeKey)
			return nil
		})
	}
	h := &s.health
	h.mu.Lock()
	defer h.mu.Unlock()
	h.verdict, h.judged = err, time.Now()
	if err == nil {
		h.failedSize = 0
	}
	close(h.probing)
	h.probing = nil
}
