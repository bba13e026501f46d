package runner

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

//go:embed tools/ctx tools/ctx-sh tools/*.py tools/*/*.py
var embedded embed.FS

// Tools returns the files that must be on a script's PATH and PYTHONPATH.
var Tools = sync.OnceValue(func() map[string][]byte {
	files := map[string][]byte{}
	_ = fs.WalkDir(embedded, "tools", func(name string, entry fs.DirEntry, err error) error {
		if !entry.IsDir() {
			files[strings.TrimPrefix(name, "tools/")], err = embedded.ReadFile(name)
		}
		return err
	})
	return files
})

// Script is a program with all that is needed to start it.
type Script struct {
	// Name is what messages call it, and File its name once it is written.
	Name, File string
	Content    []byte
	Env        map[string]string
	Cwd        string
	// Python has it evaluated with our cloudify package. Function, if set, is
	// called afterwards.
	Python   bool
	Function string
	// Package, if set, is unpacked on the import path, and Function begins with
	// the name of a module.
	Package fs.FS

	prefix      string
	args        []string
	mergeStderr bool
}

// Dialect is how a plugin maps its inputs to a script's environment.
type Dialect struct {
	// Inputs and Process name the inputs and process keys that are the plugin's own.
	Inputs, Process []string
	True, False     string
	// AsProgram starts a Python file as its #! line or command_prefix says.
	AsProgram bool
}

var (
	commonInputs = []string{"script_path", "script_source", "process", "ssl_cert_content", "ctx"}
	processKeys  = []string{
		"env", "cwd", "args", "command_prefix", "eval_python", "ctx_proxy_type",
		"log_stdout", "log_stderr", "stderr_to_stdout",
	}
	// pythonText recognises inline Python by a first-column import or use of ctx.
	pythonText = regexp.MustCompile(`(?m)\A#!.*python|^(from [\w.]+ import |import [\w.]+(, *[\w.]+)*( as \w+)?\s*$|` +
		`ctx\.\w|print\(|raise \w+\(|def \w+\(.*:)`)
	pythonShebang = regexp.MustCompile(`\A#!.*python`)
	// shellText recognises a shell script, which may hold Python in a here-document.
	shellText = regexp.MustCompile(`(?m)\A#!.*sh\b|<<-? *['"]?[A-Za-z_]+['"]?\s*$|\bpython[\d.]* -c`)
)

// Load reads the script that the call's inputs describe.
func (s *Session) Load(ctx context.Context, dialect Dialect) (*Script, error) {
	inputs := s.call.Inputs
	process, err := Mapping(inputs, "process")
	if err != nil {
		return nil, err
	}
	script, err := s.loadContent(ctx)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(process)) {
		if !slices.Contains(processKeys, key) && !slices.Contains(dialect.Process, key) {
			s.call.Engine.Log(slog.LevelWarn, fmt.Sprintf("process.%s is not a known setting and has no effect", key))
		}
	}
	script.Cwd, script.prefix = Text(process["cwd"]), Text(process["command_prefix"])
	if dialect.AsProgram {
		script.Function = "program"
		script.Python = script.prefix == "" && (script.Python || pythonShebang.Match(script.Content))
	}
	script.Python = Flag(process["eval_python"], script.Python)
	for _, name := range dialect.Inputs {
		delete(s.inputs, name)
	}
	script.mergeStderr = Flag(process["stderr_to_stdout"], false)
	s.Output.Stdout.Quiet = !Flag(process["log_stdout"], true)
	s.Output.Stderr.Quiet = !Flag(process["log_stderr"], true)
	if path.Ext(script.File) == ".ps1" {
		script.prefix = cmp.Or(script.prefix, "powershell")
	}
	args, isList := process["args"].([]any)
	if !isList && process["args"] != nil {
		return nil, plugins.Fatalf("process.args must be a list")
	}
	for _, arg := range args {
		script.args = append(script.args, value.Text(arg))
	}
	script.Env, err = dialect.environment(inputs, process)
	return script, err
}

func (s *Session) loadContent(ctx context.Context) (*Script, error) {
	if location := Text(s.call.Inputs["script_path"]); location != "" {
		content, err := Fetch(ctx, s.call, location)
		name, _, _ := strings.Cut(location, "?")
		return &Script{Name: name, File: path.Base(name), Content: content, Python: path.Ext(name) == ".py"}, err
	}
	source := UnixText([]byte(Text(s.call.Inputs["script_source"])))
	if len(source) == 0 {
		return nil, plugins.Fatalf("the input script_path is missing")
	}
	python := pythonText.Match(source) && !shellText.Match(source)
	return &Script{Name: "the inline script", File: "inline", Content: source, Python: python}, nil
}

func (d Dialect) environment(inputs, process value.Map) (map[string]string, error) {
	extra, err := Mapping(process, "env")
	if err != nil {
		return nil, err
	}
	variables := maps.Clone(inputs)
	for _, name := range slices.Concat(commonInputs, d.Inputs) {
		delete(variables, name)
	}
	maps.Copy(variables, extra)
	env := make(map[string]string, len(variables))
	for name, v := range variables {
		env[name] = d.text(v)
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(env[name], "\x00") {
			return nil, plugins.Fatalf("%q cannot be an environment variable: it has = in its name, or a NUL", name)
		}
	}
	return env, nil
}

func (d Dialect) text(v any) string {
	switch v := v.(type) {
	case bool:
		if v {
			return d.True
		}
		return d.False
	case []any, map[string]any:
		return value.SpacedJSON(v)
	}
	return value.Text(v)
}

// maxVariable is the kernel's limit on one environment variable.
const maxVariable = 128<<10 - 1

// Environment returns the variables to set. Python code has its inputs in
// ctx_parameters too, so there one that is too large is just left out.
func (s *Script) Environment() (map[string]string, error) {
	env := make(map[string]string, len(s.Env))
	for name, text := range s.Env {
		if len(name)+1+len(text) <= maxVariable {
			env[name] = text
		} else if !s.Python {
			return nil, plugins.Fatalf("the input %s is larger than the 128 KiB that an environment variable can hold", name)
		}
	}
	return env, nil
}

const startPython = `for python in python3 python2 python; do
	[ -n "$(command -v "$python")" ] && ` +
	`exec "$python" -u -c 'import sys; del sys.path[0]; import cfy_main; cfy_main.main()' "$@"
done
exec ctx abort-operation "$0 needs Python, but $(uname -n) has no python3, python2 or python on its PATH"`

// Command returns the words that start the script once it is written at file.
func (s *Script) Command(file string) []string {
	var words []string
	switch {
	case s.Python:
		words = []string{"/bin/sh", "-c", startPython, s.Name, s.Function}
	case s.prefix != "":
		words = []string{"/bin/sh", "-c", s.prefix + ` "$@"`, "sh"}
	default:
		words = Interpreter(s.Content)
	}
	words = append(append(words, file), s.args...)
	if s.mergeStderr {
		words = append([]string{"/bin/sh", "-c", `exec "$@" 2>&1`, "sh"}, words...)
	}
	return words
}

// Interpreter reads the #! line as the kernel would. Executing a file that was
// just written can fail as busy while another goroutine forks.
func Interpreter(content []byte) []string {
	first, _, _ := bytes.Cut(content, []byte("\n"))
	line, hasShebang := strings.CutPrefix(string(first), "#!")
	line = strings.TrimSpace(line)
	switch gap := strings.IndexAny(line, " \t"); {
	case strings.Contains(line, "\x00"):
		return nil // a compiled program
	case !hasShebang || line == "":
		return []string{"/bin/sh"}
	case gap < 0:
		return []string{line}
	default:
		return []string{line[:gap], strings.TrimSpace(line[gap:])}
	}
}

// Mapping returns the map at key, which may be missing, null or empty text.
func Mapping(parent map[string]any, key string) (map[string]any, error) {
	entries, ok := parent[key].(map[string]any)
	if !ok && value.Truthy(parent[key]) {
		return nil, plugins.Fatalf("%s must be a map", key)
	}
	return entries, nil
}

// Flag reads a boolean that may be missing or written as text.
func Flag(v any, fallback bool) bool {
	if v == nil {
		return fallback
	}
	return value.Truthy(v) && !strings.EqualFold(value.Text(v), "false")
}
