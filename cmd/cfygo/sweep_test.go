package cfygo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/client"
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
		if methods["get"] == nil {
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
