package simulation

import (
	"context"
	"errors"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

// disk holds a store across the lives of its managers.
type disk interface {
	// attach returns a process's back end, and what to call once that process is gone.
	attach() (backend store.Backend, leave func())
}

type memoryDisk struct{ storetest.Memory }

func (d *memoryDisk) attach() (store.Backend, func()) { return &d.Memory, func() {} }

// disks returns a way to make empty ones during a test.
var disks = func(*testing.T) func(*testing.T) disk {
	return func(*testing.T) disk { return &memoryDisk{} }
}

var errKilled = errors.New("the process was killed")

// mortal is the store as one process has it.
type mortal struct {
	store.Backend
	life *life
}

type mortalMember struct {
	store.Cluster
	mortal *mortal
}

func (m mortalMember) Update(ctx context.Context, change func(store.Writer) error) error {
	return m.mortal.Update(ctx, change)
}

func (l *life) own(backend store.Backend) store.Backend {
	m := &mortal{backend, l}
	if cluster, shared := backend.(store.Cluster); shared {
		return mortalMember{cluster, m}
	}
	return m
}

func (m *mortal) Update(ctx context.Context, change func(store.Writer) error) error {
	l := m.life
	if !l.ready.Load() {
		return m.Backend.Update(ctx, change)
	}
	// Others go on while a commit is made. It cannot sleep: the simulated clock
	// stands still while anyone waits for a mutex.
	runtime.Gosched()
	f := l.meet(moment{commit: true, writes: true, name: "commit"})
	if f.kind == crashBefore || f.kind == crashInFlight {
		l.kill()
	}
	switch {
	case !l.alive():
		return errKilled
	case l.forecast().diskFull.After(time.Now()):
		return syscall.ENOSPC
	case f.kind == crashAfter:
		_ = m.Backend.Update(context.WithoutCancel(ctx), change) // nobody learns the outcome
		l.kill()
		return errKilled
	}
	return m.Backend.Update(ctx, change)
}
