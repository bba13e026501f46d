package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Method answers one kind of request from Python code.
type Method func(ctx context.Context, args value.Map) (any, error)

func pythonAnswer(result any, err error) string {
	if err == nil {
		return value.SpacedJSON(value.Map{"result": result})
	}
	if conflict, conflicts := errors.AsType[*plugins.ConflictError](err); conflicts {
		return value.SpacedJSON(value.Map{"error": err.Error(), "kind": "conflict", "instance": string(conflict.Instance)})
	}
	kind := "recoverable"
	if _, fatal := errors.AsType[*plugins.FatalError](err); fatal {
		kind = "fatal"
	} else if errors.Is(err, fs.ErrNotExist) {
		kind = "missing"
	}
	return value.SpacedJSON(value.Map{"error": err.Error(), "kind": kind})
}

func (s *Session) servePython(ctx context.Context, body []byte) (any, error) {
	parsed, err := value.ParseJSON(body)
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	args, _ := parsed.(map[string]any)
	engine, key := s.call.Engine, Text(args["key"])
	switch name := Text(args["method"]); name {
	case "context":
		return value.Map{"ctx": Variables(ctx, s.call), "inputs": s.inputs}, nil
	case "log":
		level, _ := args["level"].(int64)
		s.Output.log(pythonLevel(level), "", []byte(Text(args["message"])))
		return nil, nil
	case "change":
		return nil, s.change(args)
	case "runtime":
		instance, err := s.own(args)
		if err != nil {
			return nil, err
		}
		return instance.Runtime, nil
	case "retry":
		after, _ := Seconds(args["retry_after"]) // a bad interval gives the usual one
		s.retry = plugins.RetryAfter(after, cmp.Or(Text(args["message"]), "the script asked for a retry"))
		return nil, nil
	case "checkpoint":
		return nil, s.checkpoint(ctx)
	case "refresh":
		instance, err := s.own(args)
		if err != nil {
			return nil, err
		}
		return nil, s.refresh(ctx, instance, args["force"] == true)
	case "relationships":
		return s.relationships(ctx, instanceID(args))
	case "resource":
		return s.stageResource(ctx, args, args["render"] == true)
	case "list":
		return listFiles(engine.Files(), Text(args["resource_path"]))
	case "secret.get":
		return engine.Secrets().Get(ctx, key)
	case "secret.set":
		return nil, engine.Secrets().Set(ctx, key, Text(args["value"]))
	case "secret.delete":
		return nil, engine.Secrets().Delete(ctx, key)
	case "finish":
		s.finish(args)
		return nil, nil
	default:
		if method := s.Methods[name]; method != nil {
			return method(ctx, args)
		}
		return nil, plugins.Fatalf("%s is not available in this kind of operation", name)
	}
}

// pythonLevel maps 10, 20, 30 and 40 to debug, info, warn and error.
func pythonLevel(level int64) slog.Level {
	return slog.Level((min(max(level, 10), 40)/10 - 2) * 4)
}

// change applies the top-level runtime properties that Python code has set and
// removed.
func (s *Session) change(args value.Map) error {
	instance, err := s.own(args)
	if err != nil {
		return err
	}
	set, _ := args["set"].(map[string]any)
	maps.Copy(instance.Runtime, set)
	removed, _ := args["removed"].([]any)
	for _, key := range removed {
		delete(instance.Runtime, Text(key))
	}
	return nil
}

func (s *Session) own(args value.Map) (*plugins.Instance, error) {
	for _, instance := range []*plugins.Instance{s.call.Self, s.call.Source, s.call.Target} {
		if instance != nil && instance.ID == instanceID(args) {
			return instance, nil
		}
	}
	return nil, plugins.Fatalf("the runtime properties of %s can be changed or refreshed only by its own operations",
		instanceID(args))
}

// finish records how Python code ended.
func (s *Session) finish(args value.Map) {
	message := Text(args["message"])
	switch args["kind"] {
	case "result":
		s.result = args["result"]
	case "fatal":
		s.verdict = plugins.Fatal(errors.New(message))
	case "retry":
		after, _ := Seconds(args["retry_after"]) // a bad interval gives the usual one
		s.verdict = plugins.RetryAfter(after, message)
	default:
		s.verdict = errors.New(message)
	}
}

func listFiles(files fs.FS, folder string) (any, error) {
	names := []any{}
	err := fs.WalkDir(files, path.Clean(folder), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the blueprint's folder %s: %w", folder, err)
	}
	return names, nil
}

func instanceID(args value.Map) plan.InstanceID { return plan.InstanceID(Text(args["instance"])) }
