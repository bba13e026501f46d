package cloudify

import (
	"context"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

// crampedDisk fails each commit that has a record larger than room.
type crampedDisk struct {
	storetest.Memory
	room atomic.Int64
}

type measuringWriter struct {
	store.Writer
	largest int
}

func (w *measuringWriter) Put(table, key string, data []byte) {
	w.largest = max(w.largest, len(data))
	w.Writer.Put(table, key, data)
}

func (d *crampedDisk) Update(ctx context.Context, change func(store.Writer) error) error {
	return d.Memory.Update(ctx, func(w store.Writer) error {
		measured := &measuringWriter{Writer: w}
		if err := change(measured); err != nil || int64(measured.largest) <= d.room.Load() {
			return err
		}
		return syscall.ENOSPC
	})
}

func TestOKTellsWhetherTheStoreTakesWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const plenty = 1 << 30
		disk := &crampedDisk{}
		disk.room.Store(plenty)
		r := newRig(t, disk)
		afterAWhile := func(room int64, status int) {
			t.Helper()
			disk.room.Store(room)
			time.Sleep(2 * time.Second)
			r.expect(status, "", "GET /ok", "")
		}
		afterAWhile(plenty, 200)
		r.expect(400, "admin", "PUT /blueprints/b", "no archive")
		r.expect(200, "", "GET /ok", "")

		afterAWhile(0, 503) // though nobody has tried to write
		r.expect(200, "admin", "GET /status", "", "Fail")
		afterAWhile(plenty, 200)

		afterAWhile(10_000, 200)
		r.expect(500, "admin", "PUT /blueprints/b", r.zip(plainBlueprint+"# "+strings.Repeat("x", 20_000)))
		r.expect(503, "", "GET /ok", "")
		afterAWhile(10_000, 503) // though small writes get through
		afterAWhile(plenty, 200)
	})
}
