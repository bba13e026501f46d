package bolt

import (
	"bytes"
	"errors"

	"go.etcd.io/bbolt"

	"github.com/cfy-go/cfy-go/internal/store"
)

// buildStep bounds the memory that Build takes.
const buildStep = 8 << 20

// Build fills an empty file, with no gaps. After an error the file is of no use.
func Build(path string, records store.Records) error {
	db, err := open(path, bbolt.Options{NoSync: true})
	if err != nil {
		return err
	}
	db.AllocSize = 1 << 20
	var batch []store.Record
	size, built := 0, &file{db: db}
	flush := func() error {
		defer func() { batch, size = batch[:0], 0 }()
		return db.Update(func(tx *bbolt.Tx) error { return built.appendAll(tx, batch) })
	}
	err = records(func(r store.Record) error {
		const overhead = 128
		r.Data = bytes.Clone(r.Data)
		batch, size = append(batch, r), size+len(r.Key)+len(r.Data)+overhead
		if size < buildStep {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = errors.Join(flush(), db.Sync())
	}
	return errors.Join(err, db.Close())
}

func (f *file) appendAll(tx *bbolt.Tx, records []store.Record) error {
	for _, r := range records {
		bucket, err := tx.CreateBucketIfNotExists([]byte(r.Table))
		if err != nil {
			return err
		}
		bucket.FillPercent = 1
		f.touch(tx, r.Data)
		if err := bucket.Put([]byte(r.Key), r.Data); err != nil {
			return err
		}
	}
	return nil
}
