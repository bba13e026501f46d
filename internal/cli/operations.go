package cli

import (
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/internal/daemon"
	"github.com/cfy-go/cfy-go/internal/manager/retention"
)

// operationFlags are those of serve for its log and its retention.
type operationFlags struct {
	jsonLog   bool
	level     slog.Level
	retention retention.Policy
}

func (o *operationFlags) register(command *cobra.Command, endpoint *daemon.Endpoint) {
	flags := command.Flags()
	flags.StringVar(&endpoint.Metrics, "metrics-listen", "", "a `HOST:PORT` at which anyone can read /metrics")
	flags.Func("log-format", "the log's `format`: text or json (default text)", func(format string) error {
		if o.jsonLog = format == "json"; !o.jsonLog && format != "text" {
			return errors.New("give text or json")
		}
		return nil
	})
	flags.Func("log-level", "the least `level` to log: debug, info, warn or error (default info)",
		func(level string) error {
			if o.level.UnmarshalText([]byte(level)) != nil {
				return errors.New("give debug, info, warn or error")
			}
			return nil
		})
	flags.Func("keep-events", "the `age`, such as 30d, at which an execution's events are deleted (default forever)",
		setAge(&o.retention.Events))
	flags.Func("keep-executions",
		"the `age` at which executions, and the files of old revisions, are deleted (default forever)",
		setAge(&o.retention.Executions))
	flags.Func("keep-audit", "the `age` at which entries of the audit log are deleted (default forever)",
		setAge(&o.retention.Audit))
}

func setAge(age *time.Duration) func(string) error {
	return func(text string) (err error) {
		if text == "forever" {
			*age = 0
			return nil
		}
		if count, inDays := strings.CutSuffix(text, "d"); inDays {
			var days uint64
			days, err = strconv.ParseUint(count, 10, 16) // more would overflow
			*age = time.Duration(days) * 24 * time.Hour
		} else {
			*age, err = time.ParseDuration(text)
		}
		if err != nil || *age <= 0 {
			return errors.New("give an age such as 12h or 30d, or forever")
		}
		return nil
	}
}

func (o *operationFlags) apply(a *app, config *daemon.Config) {
	options := &slog.HandlerOptions{Level: o.level}
	if a.verbosity > 0 {
		options.Level = slog.LevelDebug
	}
	config.Retention, config.Logger = o.retention, slog.New(slog.NewTextHandler(a.Err, options))
	if o.jsonLog {
		config.Logger = slog.New(slog.NewJSONHandler(a.Err, options))
	}
}
