package snapshot

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/internal/store"
)

func written(records []store.Record) []byte {
	var out bytes.Buffer
	_ = Write(&out, Header{Release: "v1"}, func(visit func(store.Record) error) error {
		for _, r := range records {
			_ = visit(r) // a buffer takes all
		}
		return nil
	})
	return out.Bytes()
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	name := rapid.StringN(1, 8, -1)
	record := rapid.Custom(func(t *rapid.T) store.Record {
		return store.Record{
			Table: name.Draw(t, "table"), Key: name.Draw(t, "key"),
			Data: bytes.Repeat([]byte{0, 1}, rapid.IntRange(0, 70_000).Draw(t, "size")),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfNDistinct(record, 0, 6, func(r store.Record) string { return r.Table }).Draw(t, "records")
		slices.SortFunc(want, func(a, b store.Record) int { return strings.Compare(a.Table, b.Table) })
		header, records, err := Read(bytes.NewReader(written(want)))
		if err != nil || header.Release != "v1" {
			t.Fatal(header, err)
		}
		err = records(func(r store.Record) error {
			if len(want) == 0 || r.Table != want[0].Table || r.Key != want[0].Key || !bytes.Equal(r.Data, want[0].Data) {
				return fmt.Errorf("%q of %q was not written so", r.Key, r.Table)
			}
			want = want[1:]
			return nil
		})
		if err != nil || len(want) > 0 {
			t.Fatalf("%d records were not read: %v", len(want), err)
		}
	})
}

func TestEveryCutEveryFlippedBitAndAnyTailIsFound(t *testing.T) {
	whole := written([]store.Record{
		{Table: "a", Key: "x", Data: []byte("one")}, {Table: "a", Key: "y"}, {Table: "b", Key: "x", Data: []byte("two")},
	})
	var copied bytes.Buffer
	if _, err := Copy(&copied, bytes.NewReader(whole)); err != nil || !bytes.Equal(copied.Bytes(), whole) {
		t.Fatalf("a whole snapshot was not copied: %v", err)
	}
	broken := [][]byte{append(slices.Clone(whole), 0)}
	for i := range whole {
		broken = append(broken, whole[:i])
		for bit := range 8 {
			flipped := slices.Clone(whole)
			flipped[i] ^= 1 << bit
			broken = append(broken, flipped)
		}
	}
	for _, data := range broken {
		if _, err := Copy(io.Discard, bytes.NewReader(data)); err == nil {
			t.Errorf("%q passed", data)
		}
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"": "no snapshot", "PK\x03\x04": "cfy-go adopt cloudify", "cfy-go snapshot 2\n{}\n": "use a newer release",
		strings.Repeat("x", 1<<20): "no snapshot",
	} {
		if _, _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gave %v, not %q", text, err, want)
		}
	}
}
