package sdk

import (
	"log/slog"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow"
)

type entries struct {
	Events []entry `json:"events"`
	Logs   []entry `json:"logs"`
}

// entry is a line of a log, or with no level an event.
type entry struct {
	Level   string `json:"level"`
	Message struct {
		Text value.Box `json:"text"`
	} `json:"message"`
}

var levels = map[string]slog.Level{
	"debug": slog.LevelDebug, "warning": slog.LevelWarn, "error": slog.LevelError, "critical": slog.LevelError,
}

// addEvents gives each entry to the caller's own task, whatever it says of itself.
func addEvents(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	sent, err := read[entries](r.Body)
	if err != nil {
		return err
	}
	for _, e := range slices.Concat(sent.Events, sent.Logs) {
		c.Call().Engine.Log(levels[e.Level], value.Text(e.Message.Text.V))
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
