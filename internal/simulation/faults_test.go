package simulation

import (
	"fmt"
	"net/http"
	"time"
)

// moment is a commit or a request, just before it happens.
type moment struct {
	commit, writes bool
	name           string
}

type faultKind string

const (
	// These strike one commit or request.
	crashBefore   faultKind = "crash before"
	crashAfter    faultKind = "crash after"
	crashInFlight faultKind = "crash in flight"

	// These strike one request.
	lostReply        faultKind = "lost reply"
	landsLate        faultKind = "lands late"
	failsAfterActing faultKind = "504 after acting"
	conflict         faultKind = "409"
	rateLimit        faultKind = "429"
	serverError      faultKind = "500"
	unavailable      faultKind = "503"
	overQuota        faultKind = "over quota"

	// These begin at a moment and change the world.
	tokensExpire faultKind = "401"
	listingsPage faultKind = "listings page"
	listingsLag  faultKind = "listings lag"
	buildsStick  faultKind = "builds stick"
	serversFail  faultKind = "servers fail"
	diskFills    faultKind = "disk fills"
	othersDelete faultKind = "another user deletes"

	// These are what operators do meanwhile.
	cancel       faultKind = "cancel"
	forceCancel  faultKind = "force-cancel"
	rivalRequest faultKind = "rival request"
)

func (k faultKind) crashes() bool { return k == crashBefore || k == crashAfter || k == crashInFlight }

var refusals = map[faultKind]struct {
	status  int
	message string
}{
	conflict:    {http.StatusConflict, "The resource is being changed by another request."},
	rateLimit:   {http.StatusTooManyRequests, "Too many requests."},
	serverError: {http.StatusInternalServerError, "Unexpected API error."},
	unavailable: {http.StatusServiceUnavailable, "The service is unavailable."},
	overQuota:   {http.StatusForbidden, "Quota exceeded."},
}

// fault is what happens at a moment. The zero one is nothing.
type fault struct {
	kind faultKind
	// lasts is how late a request lands, or how long a state of the world holds.
	lasts time.Duration
}

func (f fault) String() string {
	if f.lasts == 0 {
		return string(f.kind)
	}
	return fmt.Sprintf("%s (%s)", f.kind, f.lasts)
}

// weather holds when each lasting fault ends.
type weather struct{ diskFull, lagging, stuckFrom, stuck time.Time }

func (w *world) forecast() weather {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.weather
}

func (w *world) setFate(fate func(moment) fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fate = fate
}

// meet returns a moment's fault, having done what that does to the world.
func (l *life) meet(m moment) (f fault) {
	l.mu.Lock()
	if l.fate != nil && l.alive() {
		f = l.fate(m)
	}
	now := time.Now()
	switch f.kind {
	case diskFills:
		l.weather.diskFull = now.Add(f.lasts)
	case listingsLag:
		l.weather.lagging = now.Add(f.lasts)
	case buildsStick:
		l.weather.stuckFrom, l.weather.stuck = now, now.Add(f.lasts)
	}
	l.mu.Unlock()
	switch f.kind {
	case "":
		return f
	case tokensExpire:
		l.cloud.ExpireTokens()
	case listingsPage:
		l.cloud.LimitPages(1)
	case serversFail:
		l.cloud.FailServers("No valid host was found.")
		l.background.Go(func() {
			time.Sleep(f.lasts)
			l.cloud.FailServers("")
		})
	case othersDelete:
		l.deleteBehindItsBack(int(f.lasts / time.Second))
	case cancel, forceCancel, rivalRequest:
		l.background.Go(func() { l.interfere(f.kind) })
	}
	l.note("%s: %s", m.name, f)
	return f
}
