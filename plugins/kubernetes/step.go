package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

// step is one invocation of an operation.
type step struct {
	definition
	cluster *cluster.Cluster
}

func newStep(call *plugins.Call, f form) *step { return &step{definition: definition{call, f}} }

func (s *step) ledger() ledger { return ledger{s.Self} }

// say logs a line once, however often the operation is called.
func (s *step) say(level slog.Level, format string, args ...any) {
	if line := fmt.Sprintf(format, args...); s.Memo[line] == nil {
		s.Memo[line] = true
		s.Engine.Log(level, line)
	}
}

// connect takes the settings of the related master, else the node's own client_config.
func (s *step) connect(ctx context.Context) error {
	relationships, err := s.Engine.Relationships(ctx, s.Self.ID)
	if err != nil {
		return err
	}
	layers := []any{s.setting("client_config"), s.Self.Runtime}
	for _, r := range relationships {
		if isManagement(r.Types) {
			layers = []any{r.Target.Properties, r.Target.Runtime}
		}
	}
	merged := map[string]map[string]any{"configuration": {}, "authentication": {}}
	for _, layer := range layers {
		for key, section := range merged {
			part := mapping(layer)[key]
			if given.Pending(part) {
				return errors.New("the cluster's settings are not known yet")
			}
			if mapping(part) == nil && value.Truthy(part) {
				return plugins.Fatalf("the cluster's %s must be a mapping", key)
			}
			maps.Copy(section, mapping(part))
		}
	}
	var settings cluster.Settings
	if err := decode("the cluster's settings", merged, &settings); err != nil {
		return err
	}
	s.cluster, err = cluster.Connect(settings, s.Engine, s.Confinement)
	return err
}

func mapping(v any) map[string]any {
	if m, ok := v.(value.Map); ok {
		return m
	}
	m, _ := v.(map[string]any)
	return m
}

// decode fills a struct from a value.
func decode(what string, v, into any) error {
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return plugins.Fatalf("%s: %s cannot be a %s", what, wrong.Field, wrong.Value)
	}
	return plugins.Fatal(err)
}
