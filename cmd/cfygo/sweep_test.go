package cfygo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/snapshot"
	"github.com/cfy-go/cfy-go/internal/store"
)

// sweepAPI is the command
//
//	sweep-api URL DEPLOYMENT MARKER
//
// It reads each route of the OpenAPI document with $TOKEN, for each id that a
// listing gives. It fails if a reply has the marker, and prints what it has read.
func sweepAPI(ts *testscript.TestScript, _ bool, args []string) {
	read := func(path string, into any) {
		request, err := http.NewRequest(http.MethodGet, args[0]+client.BasePath+path, nil)
		ts.Check(err)
		request.Header.Set("Authentication-Token", ts.Getenv("TOKEN"))
		reply, err := http.DefaultClient.Do(request)
		ts.Check(err)
		body, err := io.ReadAll(reply.Body)
		ts.Check(errors.Join(err, reply.Body.Close()))
		if strings.Contains(string(body), args[2]) {
			ts.Fatalf("GET %s gave %s", path, body)
		}
		if reply.StatusCode == http.StatusOK {
			fmt.Fprintln(ts.Stdout(), "GET", path)
			_ = json.Unmarshal(body, into) // not all are listings
		}
	}
	var document struct{ Paths map[string]map[string]any }
	read("/openapi.json", &document)
	for path, methods := range document.Paths {
		if methods["get"] == nil || path == "/audit/stream" { // which has what /audit has, and no end
			continue
		}
		listing, _, byID := strings.Cut(path, "/{id}")
		var page client.List[struct{ ID, Key string }]
		read(listing, &page)
		read(listing+"?deployment_id="+args[1], new(any))
		for i := 0; byID && i < len(page.Items); i++ {
			read(strings.Replace(path, "{id}", page.Items[i].ID+page.Items[i].Key, 1), new(any))
		}
	}
}

// sweepSnapshot is the command
//
//	sweep-snapshot FILE MARKER
//
// It fails if the file has the marker, or a record has it once it is unpacked in
// any way that the store packs. It prints the table of each record.
func sweepSnapshot(ts *testscript.TestScript, _ bool, args []string) {
	whole := []byte(ts.ReadFile(args[0]))
	look := func(where string, data []byte) {
		if bytes.Contains(data, []byte(args[1])) {
			ts.Fatalf("%s has %q", where, args[1])
		}
	}
	look(args[0], whole)
	_, records, err := snapshot.Read(bytes.NewReader(whole))
	ts.Check(err)
	ts.Check(records(func(r store.Record) error {
		where := fmt.Sprintf("the record %q of %s", r.Key, r.Table)
		// A sealed record is neither, so these fail unless one is left open.
		if packed, found := bytes.CutPrefix(r.Data, []byte{0}); found {
			if size, err := s2.DecodedLen(packed); err == nil && size < archive.MaxSize {
				plain, _ := s2.Decode(nil, packed)
				look(where, plain)
			}
		}
		files, _ := archive.Unpack(r.Data)
		for _, content := range files {
			look(where, content)
		}
		_, err := fmt.Fprintln(ts.Stdout(), r.Table)
		return err
	}))
}
