package daemon

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/snapshot"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// BenchmarkBackup has a store of 20,000 deployments and a million events.
func BenchmarkBackup(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	ctx, dir := b.Context(), datadir.Dir(b.TempDir())
	s, err := dir.OpenStore(ctx, "")
	must(err)
	events := make([]model.Event, 50)
	for i := range events {
		events[i] = model.Event{Time: time.Now(), Message: rand.Text() + rand.Text()} // which does not compress
	}
	for batch := range 20 {
		must(s.Update(ctx, func(tx *store.Tx) error {
			for i := range 1000 {
				k := store.DeploymentKey{Tenant: store.DefaultTenant, ID: fmt.Sprintf("d%02d%03d", batch, i)}
				e := &store.Execution{ID: store.ExecutionID(k.ID), Deployment: k, Status: store.Terminated, CreatedAt: time.Now()}
				tx.Deployments().Put(&store.Deployment{DeploymentKey: k, CreatedAt: e.CreatedAt})
				tx.Events().Append(e, events...)
				tx.Executions().Put(e)
			}
			return nil
		}))
	}
	path := dir.Path("snapshot")
	b.Run("create", func(b *testing.B) {
		for b.Loop() {
			file, err := os.Create(path)
			must(err)
			must(errors.Join(snapshot.Write(file, snapshot.Header{}, s.VerifiedRecords(ctx)), file.Sync(), file.Close()))
		}
		info, err := os.Stat(path)
		must(err)
		b.ReportMetric(float64(info.Size())/1e6, "MB")
	})
	must(s.Close())
	b.Run("restore", func(b *testing.B) {
		for b.Loop() {
			file, err := os.Open(path)
			must(err)
			_, err = Restore(ctx, Config{Dir: dir}, file, true)
			must(errors.Join(err, file.Close()))
		}
	})
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			s, err := dir.OpenStore(ctx, "")
			must(err)
			must(s.Close())
		}
	})
}
