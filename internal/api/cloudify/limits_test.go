package cloudify

import (
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// stalled is a body that tells when it is first read, and then waits.
type stalled struct {
	read    func()
	release chan struct{}
}

func (s stalled) Read([]byte) (int, error) {
	s.read()
	<-s.release
	return 0, io.ErrUnexpectedEOF
}

func TestAUsersBodiesTakeOnlySoMuchMemory(t *testing.T) {
	r := newTeam(t)
	var decided, served sync.WaitGroup
	var admitted atomic.Int32
	release := make(chan struct{})
	for range 50 {
		decided.Add(1)
		decide, request := sync.OnceFunc(decided.Done), r.request("loner", "POST /tokens", "")
		request.Body = io.NopCloser(stalled{func() { admitted.Add(1); decide() }, release})
		request.ContentLength = maxBodySize
		served.Go(func() { r.serve(request); decide() })
	}
	decided.Wait()
	r.expect(200, "viewer", "POST /tokens", "{}")
	close(release)
	served.Wait()
	if most := int32(bodyBytes/maxBodySize + largeBodies); admitted.Load() != most {
		t.Errorf("%d bodies were read at once, and not %d", admitted.Load(), most)
	}
	r.expect(200, "loner", "POST /tokens", "{}")
}

// A back end would refuse the key only as it commits, and so fail others' transactions too.
func TestANameTooLongForAKeyIsRefused(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/b",
		r.zip(plainBlueprint+"  ? "+strings.Repeat("n", 40_000)+"\n  : {type: cloudify.nodes.Root}\n"))
	r.expect(400, "user", "PUT /deployments/d", `{"blueprint_id": "b"}`, "too long")
}
