// Package group has one writer commit all the transactions that are waiting at
// once, so that the cost of syncing a disk is shared and a lone transaction
// waits for nothing.
package group

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	maxSize = 128
	// wokenAtOnce bounds how many a request from the network must wait behind for a CPU.
	wokenAtOnce = 16
)

var errClosed = errors.New("the store is closed")

// Transaction is one of a group. Commit sets Refusal to what Change returned.
type Transaction struct {
	Change  func(store.Writer) error
	Refusal error
	done    chan error
}

// Writer is safe for concurrent use.
type Writer struct {
	waiting chan *Transaction
	closing chan struct{}
	running sync.WaitGroup
}

// Start has commit called for one group at a time. If it fails, so do all in the group.
func Start(commit func([]*Transaction) error) *Writer {
	w := &Writer{waiting: make(chan *Transaction), closing: make(chan struct{})}
	w.running.Go(func() {
		for {
			select {
			case first := <-w.waiting:
				group := w.gather(first)
				answer(group, commit(group))
			case <-w.closing:
				return
			}
		}
	})
	return w
}

func (w *Writer) gather(first *Transaction) []*Transaction {
	group := []*Transaction{first}
	for len(group) < maxSize {
		select {
		case tx := <-w.waiting:
			group = append(group, tx)
		default:
			return group
		}
	}
	return group
}

// answer yields now and then: the scheduler runs those that a goroutine wakes
// ahead of those that the network does.
func answer(group []*Transaction, failure error) {
	for i, tx := range group {
		if failure != nil {
			tx.Refusal = fmt.Errorf("write to the store: %w", failure)
		}
		if i > 0 && i%wokenAtOnce == 0 {
			runtime.Gosched()
		}
		tx.done <- tx.Refusal
	}
}

// Update is store.Backend's. Once the writer has taken the transaction, it is
// awaited whatever ctx says.
func (w *Writer) Update(ctx context.Context, change func(store.Writer) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	tx := &Transaction{Change: change, done: make(chan error, 1)}
	select {
	case w.waiting <- tx:
		return <-tx.done
	case <-w.closing:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Stop waits for the group that is being committed.
func (w *Writer) Stop() {
	close(w.closing)
	w.running.Wait()
}
