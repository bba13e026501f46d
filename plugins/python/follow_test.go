package python

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// manager notes what an operation asks of it.
type manager struct {
	plugins.Engine
	Workdirs
	asked               []string
	checkpoint, unsaved error
}

func (m *manager) Checkpoint(context.Context) error { return m.checkpoint }

func (m *manager) Log(_ slog.Level, text string) { m.asked = append(m.asked, text) }

func (m *manager) Request(_ context.Context, r plugins.Request) (plugins.Response, error) {
	m.asked = append(m.asked, r.Method)
	return plugins.Response{}, nil
}

func (m *manager) Save(ctx context.Context, _, _, _ string) error {
	if ctx.Err() == nil && m.unsaved == nil {
		m.asked = append(m.asked, "save")
	}
	return m.unsaved
}

func (m *manager) operation(t *testing.T) *operation {
	return &operation{
		Runtime: New(Config{Dir: t.TempDir(), Workdirs: m}), api: m, process: &process{folder: t.TempDir()},
		call: &plugins.Call{Engine: m, Memo: value.Map{}},
	}
}

func TestOnlyAFailureMayBeRepeated(t *testing.T) {
	for kind, want := range map[outcomeKind][]string{returned: {"save"}, retried: {"save", http.MethodDelete}} {
		m := &manager{}
		_, err := m.operation(t).conclude(t.Context(), fmt.Appendf(nil, `{"kind": %q}`, kind))
		if err != nil || !slices.Equal(m.asked, want) {
			t.Errorf("%s: asked %q, and got %v", kind, m.asked, err)
		}
	}
}

func TestAnOutcomeThatCannotBeRecordedStillEnds(t *testing.T) {
	m := &manager{checkpoint: plugins.Fatalf("too large")}
	if o, err := m.operation(t).conclude(t.Context(), []byte(`{"kind": "fatal"}`)); err != nil || o.Kind != fatal {
		t.Errorf("got %v, %v", o, err)
	}
}

func TestAWaitForTheFolderIsToldOnce(t *testing.T) {
	m := &manager{unsaved: errors.New("the disk is full")}
	op := m.operation(t)
	for range 2 {
		if _, err := op.conclude(t.Context(), []byte(`{"kind": "returned"}`)); err == nil {
			t.Error("the outcome was taken")
		}
	}
	if len(m.asked) != 1 {
		t.Errorf("logged %q", m.asked)
	}
}

func TestAManagerThatStopsSavesTheFolder(t *testing.T) {
	m := &manager{}
	ctx, stop := context.WithCancelCause(t.Context())
	stop(plugins.ErrShutdown)
	_, err := m.operation(t).follow(ctx, nil)
	if !errors.Is(err, plugins.ErrShutdown) || !slices.Equal(m.asked, []string{"save"}) {
		t.Errorf("asked %q, and got %v", m.asked, err)
	}
}

// Python's client reads the answer only once it has sent all.
func TestARequestPastTheLimitIsAnswered(t *testing.T) {
	server := httptest.NewServer(&socket{})
	defer server.Close()
	connection, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	const size = MaxBody + 32<<20
	fmt.Fprintf(connection, "PUT / HTTP/1.1\r\nHost: cfy-go\r\nContent-Length: %d\r\n\r\n", size)
	if _, err := io.CopyN(connection, anyBytes{}, size); err != nil {
		t.Fatal(err)
	}
	status, _ := bufio.NewReader(connection).ReadString('\r')
	if status != "HTTP/1.1 413 Request Entity Too Large\r" {
		t.Errorf("got %q", status)
	}
}

type anyBytes struct{}

func (anyBytes) Read(into []byte) (int, error) { return len(into), nil }
