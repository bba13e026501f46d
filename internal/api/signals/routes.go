package signals

import (
	"cmp"
	"crypto/subtle"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
)

const maxSignalSize = 4 << 20

// statuses holds the kinds whose status is not 400.
var statuses = map[fault.Kind]int{
	fault.Forbidden:   http.StatusForbidden,
	fault.NotFound:    http.StatusNotFound,
	fault.Conflict:    http.StatusConflict,
	fault.Busy:        http.StatusConflict,
	fault.TooLarge:    http.StatusRequestEntityTooLarge,
	fault.Unavailable: http.StatusServiceUnavailable,
	fault.Internal:    http.StatusInternalServerError,
}

func routes(service *manager.Signals, logger *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut} {
		mux.Handle(method+" /signals/{tenant}/{deployment}/{mailbox}/{token}", route{service, logger, addressedByURL})
	}
	mux.Handle("GET "+workflow.SignedPath+"{$}", route{service, logger, addressedByKey})
	return mux
}

type route struct {
	service *manager.Signals
	logger  *slog.Logger
	// address says for which mailbox a request is, and how its sender is known.
	address func(r *http.Request, d *manager.Delivery) error
}

func addressedByURL(r *http.Request, d *manager.Delivery) error {
	d.Deployment = store.DeploymentKey{Tenant: r.PathValue("tenant"), ID: r.PathValue("deployment")}
	d.Mailbox = r.PathValue("mailbox")
	d.Knows = func(token string) bool {
		return subtle.ConstantTimeCompare([]byte(token), []byte(r.PathValue("token"))) == 1
	}
	return nil
}

func addressedByKey(r *http.Request, d *manager.Delivery) error {
	signed, err := parseSigned(r, d.Body, time.Now())
	d.Deployment, d.Mailbox = workflow.MailboxOfKey(signed.keyID)
	d.Knows = signed.madeWith
	return err
}

func (h route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := h.deliver(w, r)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if err != nil {
		failure := fault.Of(err)
		message := failure.Message
		if failure.Kind == fault.Internal {
			h.logger.Error("a signal failed", "error", err)
			message = "the manager's log has the reason"
		}
		answer.Body = map[string]any{"error": message}
		w.WriteHeader(cmp.Or(statuses[failure.Kind], http.StatusBadRequest))
	}
	_, _ = io.WriteString(w, value.SpacedJSON(answer.Body)+"\n") // it fails only if the sender has gone
}

func (h route) deliver(w http.ResponseWriter, r *http.Request) (plugins.Answer, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxSignalSize))
	if err != nil {
		return plugins.Answer{}, err
	}
	polls := r.Method == http.MethodGet || r.Method == http.MethodHead
	d := manager.Delivery{Signal: plugins.Signal{Poll: polls, Query: r.URL.Query(), Body: body}}
	if err := h.address(r, &d); err != nil {
		return plugins.Answer{}, err
	}
	return h.service.Deliver(r.Context(), d)
}
