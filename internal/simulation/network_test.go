package simulation

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"
)

// dial reaches the fakes and nothing else, whatever the address.
func (l *life) dial(context.Context, string, string) (net.Conn, error) {
	if !l.alive() {
		return nil, errKilled
	}
	near, far := net.Pipe()
	stop := context.AfterFunc(l.ctx, func() { far.Close() })
	go func() {
		defer stop()
		defer far.Close()
		for requests, open := bufio.NewReader(far), true; open; {
			open = l.answer(requests, far)
		}
	}()
	return near, nil
}

// answer returns false to break the connection.
func (l *life) answer(requests *bufio.Reader, replies io.Writer) bool {
	r, err := http.ReadRequest(requests)
	if err != nil {
		return false
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || !l.alive() {
		return false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := l.deliver(r)
	if reply == nil {
		return false
	}
	var wire bytes.Buffer
	fmt.Fprintf(&wire, "HTTP/1.1 %d -\r\nContent-Length: %d\r\n", reply.Code, reply.Body.Len())
	_ = reply.Header().Write(&wire) // a buffer does not fail
	wire.WriteString("\r\n")
	wire.Write(reply.Body.Bytes())
	_, err = wire.WriteTo(replies)
	return err == nil
}

// deliver returns nil if no reply comes.
func (l *life) deliver(r *http.Request) *httptest.ResponseRecorder {
	f := l.meet(moment{writes: r.Method != http.MethodGet, name: r.Method + " " + r.URL.Path})
	switch f.kind {
	case crashBefore:
	case crashAfter, lostReply:
		l.serve(r)
	case crashInFlight, landsLate:
		l.background.Go(func() {
			time.Sleep(f.lasts)
			l.note("%s %s lands: %d", r.Method, r.URL.Path, l.serve(r).Code)
		})
	case failsAfterActing:
		l.serve(r)
		return refusal(http.StatusGatewayTimeout, "The gateway timed out.")
	default:
		if canned, refused := refusals[f.kind]; refused {
			return refusal(canned.status, canned.message)
		}
		return l.distort(r, l.serve(r))
	}
	if f.kind.crashes() {
		l.kill()
	}
	return nil
}

func (w *world) serve(r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	switch r.Host {
	case clusterHost:
		w.cluster.ServeHTTP(reply, r)
	case heatHost:
		w.heat.ServeHTTP(reply, r)
	default:
		w.cloud.ServeHTTP(reply, r)
	}
	if *verbose {
		w.note("%s %s: %d", r.Method, r.URL, reply.Code)
	}
	return reply
}

func refusal(status int, message string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	reply.WriteHeader(status)
	fmt.Fprintf(reply, `{"error": {"message": %q}}`, message)
	return reply
}

// distort makes a reply what a cloud in bad weather would give.
func (w *world) distort(r *http.Request, reply *httptest.ResponseRecorder) *httptest.ResponseRecorder {
	weather, now := w.forecast(), time.Now()
	lags, stuck := weather.lagging.After(now), weather.stuck.After(now)
	var content map[string]any
	if r.Method != http.MethodGet || !lags && !stuck || json.Unmarshal(reply.Body.Bytes(), &content) != nil {
		return reply
	}
	for name, found := range content {
		switch found := found.(type) {
		case []any:
			content[name] = slices.DeleteFunc(found, func(item any) bool { return lags && age(item) < listingLag })
		case map[string]any:
			if status, builds := buildStatus[name]; builds && stuck && age(found) < now.Sub(weather.stuckFrom) {
				found["status"] = status
			}
		}
	}
	reply.Body.Reset()
	_ = json.NewEncoder(reply.Body).Encode(content) // it was JSON before
	return reply
}

const listingLag = 8 * time.Second

var buildStatus = map[string]string{"server": "BUILD", "volume": "creating"}

// age is the longest there is for what has no time of creation, or was there first.
func age(item any) time.Duration {
	resource, _ := item.(map[string]any)
	text, _ := resource["created_at"].(string)
	created, _ := time.Parse(time.RFC3339Nano, text)
	return time.Since(created)
}
