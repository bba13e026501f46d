package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/jinja"
)

// Variables returns what a template knows as ctx.
func Variables(ctx context.Context, call *plugins.Call) map[string]any {
	return plain((&Session{call: call}).root(ctx)).(map[string]any)
}

// root builds the tree that ctx shows.
func (s *Session) root(ctx context.Context) object {
	call := s.call
	root := object{
		"type":       "node-instance",
		"blueprint":  object{"id": call.Blueprint},
		"deployment": object{"id": call.Deployment, "display_name": call.Deployment, "resource_tags": map[string]any{}},
		"plugin": object{
			"name": call.Plugin.Name, "package_name": call.Plugin.Package, "package_version": call.Plugin.Version,
		},
		"execution_id": call.Execution, "workflow_id": call.Workflow, "tenant_name": call.Tenant,
		"task_id": call.ID, "task_name": call.Function,
		"operation": object{
			"name": call.Operation, "retry_number": int64(call.Retry), "max_retries": int64(call.MaxRetries),
			"retry": retryFunction(func(retry error) error { s.retry = retry; return nil }),
		},
		"logger":          s.logger(),
		"send_event":      s.logFunction(slog.LevelInfo),
		"retry_operation": retryFunction(func(retry error) error { return s.decide(nil, retry) }),
		"abort_operation": function{params: []string{"message"}, call: func(args value.Map) (any, error) {
			return nil, s.decide(nil,
				plugins.Fatal(errors.New(cmp.Or(Text(args["message"]), "the script aborted the operation"))))
		}},
		"returns": function{params: []string{"_value"}, required: 1, call: func(args value.Map) (any, error) {
			return nil, s.decide(args["_value"], nil)
		}},
		"download_resource":            s.downloadFunction(ctx, false),
		"download_resource_and_render": s.downloadFunction(ctx, true),
		"get_resource":                 s.getFunction(ctx, false),
		"get_resource_and_render":      s.getFunction(ctx, true),
	}
	if call.Source == nil {
		self := s.subject(ctx, call.Self)
		root["node"], root["instance"] = self["node"], self["instance"]
		root["source"] = errors.New("ctx source and ctx target exist only in a relationship operation")
		root["target"] = root["source"]
		return root
	}
	root["type"] = "relationship-instance"
	root["source"], root["target"] = s.subject(ctx, call.Source), s.subject(ctx, call.Target)
	root["node"] = errors.New("in a relationship operation, put source or target before node and instance")
	root["instance"] = root["node"]
	return root
}

func (s *Session) subject(ctx context.Context, of *plugins.Instance) object {
	var hostIP any = of.HostIP
	if ip := Text(of.Runtime["ip"]); ip != "" && of.Host == of.ID {
		hostIP = ip
	} else if of.HostIP == "" {
		hostIP = fmt.Errorf("%s has no host with a property or runtime property ip", of.ID)
	}
	update := function{call: func(value.Map) (any, error) { return nil, s.checkpoint(ctx) }}
	refresh := function{params: []string{"force"}, call: func(args value.Map) (any, error) {
		return nil, s.refresh(ctx, of, Flag(args["force"], false))
	}}
	return object{
		"node": object{
			"id": string(of.Node), "name": string(of.Node), "type": of.Types.Type(),
			"type_hierarchy": names(of.Types), "properties": mapping{entries: of.Properties},
		},
		"instance": object{
			"id": string(of.ID), "index": int64(of.Index), "host_ip": hostIP,
			"runtime_properties": mapping{entries: of.Runtime, writable: true},
			"update":             update,
			"refresh":            refresh,
			"relationships":      lazy(func() (any, error) { return s.relationships(ctx, of.ID) }),
		},
	}
}

func (s *Session) relationships(ctx context.Context, of plan.InstanceID) (any, error) {
	links, err := s.call.Engine.Relationships(ctx, of)
	list := make([]any, len(links))
	for i, link := range links {
		list[i] = map[string]any{
			"type": link.Types.Type(), "type_hierarchy": names(link.Types),
			"target": plain(s.subject(ctx, link.Target)),
		}
	}
	return list, err
}

func names(types plan.Hierarchy) []any {
	list := make([]any, len(types))
	for i, name := range types {
		list[i] = name
	}
	return list
}

func retryFunction(record func(retry error) error) function {
	return function{params: []string{"message", "retry_after"}, call: func(args value.Map) (any, error) {
		after, err := Seconds(args["retry_after"])
		if err != nil {
			return nil, fmt.Errorf("retry_after: %w", err)
		}
		return nil, record(plugins.RetryAfter(after, cmp.Or(Text(args["message"]), "the script asked for a retry")))
	}}
}

func (s *Session) logger() object {
	return object{
		"debug": s.logFunction(slog.LevelDebug), "info": s.logFunction(slog.LevelInfo),
		"warn": s.logFunction(slog.LevelWarn), "warning": s.logFunction(slog.LevelWarn),
		"error": s.logFunction(slog.LevelError), "critical": s.logFunction(slog.LevelError),
	}
}

// logFunction fills each %s from the further words, and appends those left.
func (s *Session) logFunction(level slog.Level) function {
	return function{params: []string{"msg", "..."}, required: 1, call: func(args value.Map) (any, error) {
		var line []byte
		format := value.Text(args["msg"])
		rest, _ := args["..."].([]any)
		for _, word := range rest {
			before, after, found := strings.Cut(format, "%s")
			if !found {
				before += " "
			}
			line, format = append(line, before+value.Text(word)...), after
		}
		s.Output.log(level, "", append(line, format...))
		return nil, nil
	}}
}

func (s *Session) downloadFunction(ctx context.Context, render bool) function {
	params := []string{"resource_path", "target_path", "template_variables"}
	return function{params: params, required: 1, call: func(args value.Map) (any, error) {
		staged, err := s.stageResource(ctx, args, render)
		return download{
			staged: staged, name: path.Base(Text(args["resource_path"])),
			target: strings.ReplaceAll(Text(args["target_path"]), "\x00", ""),
		}, err
	}}
}

func (s *Session) getFunction(ctx context.Context, render bool) function {
	return function{
		params: []string{"resource_path", "template_variables"}, required: 1, call: func(args value.Map) (any, error) {
			content, err := s.resource(ctx, args, render)
			if err != nil {
				return nil, err
			}
			defer content.Close()
			text, err := readAtMost(content, MaxRequest)
			return string(text), err
		},
	}
}

func (s *Session) stageResource(ctx context.Context, args value.Map, render bool) (string, error) {
	content, err := s.resource(ctx, args, render)
	if err != nil {
		return "", err
	}
	defer content.Close()
	return s.stage(ctx, content)
}

func (s *Session) resource(ctx context.Context, args value.Map, render bool) (io.ReadCloser, error) {
	name := Text(args["resource_path"])
	file, err := openResource(s.call.Engine.Files(), name)
	if err != nil || !render {
		return file, err
	}
	defer file.Close()
	source, err := readAtMost(file, MaxRequest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	given, _ := args["template_variables"].(map[string]any)
	variables := value.CloneMap(given)
	variables["ctx"] = Variables(ctx, s.call)
	text, err := jinja.Render(ctx, s.call.Confinement, s.call.Engine.Files(), name, string(source), variables)
	return io.NopCloser(strings.NewReader(text)), err
}

// Text is value.Text, but empty for null.
func Text(v any) string {
	if v == nil {
		return ""
	}
	return value.Text(v)
}

// Seconds reads a number of seconds, which may be written as text. Null is 0.
func Seconds(v any) (time.Duration, error) {
	const century = 100 * 365 * 24 * 3600
	seconds, err := strconv.ParseFloat(cmp.Or(Text(v), "0"), 64)
	if inRange := seconds >= 0 && seconds < century; err != nil || !inRange {
		return 0, fmt.Errorf("%q is not a number of seconds", Text(v))
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
