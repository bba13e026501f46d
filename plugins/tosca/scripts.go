package tosca

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// What a run's folder holds.
const (
	// treeFolder is the working directory of a step that has no lasting one.
	treeFolder  = "files"
	inputsFile  = "inputs"
	outputsFile = "outputs"
)

//go:embed guest/run.py
var pythonLauncher string

// maxVariable is the kernel's limit on one environment variable.
const maxVariable = 128<<10 - 1

func environment(inputs map[string]any) (map[string]string, error) {
	variables := map[string]string{}
	for name, v := range inputs {
		switch v.(type) {
		case nil:
			continue
		case bool, []any, map[string]any:
			variables[name] = value.SpacedJSON(v)
		default:
			variables[name] = value.Text(v)
		}
		if strings.Contains(name, "=") || strings.Contains(name+variables[name], "\x00") ||
			len(name)+1+len(variables[name]) > maxVariable {
			return nil, plugins.Fatalf("the input %s cannot be an environment variable: "+
				"it has = in its name, or a NUL, or is larger than 128 KiB", name)
		}
	}
	return variables, nil
}

func (j *job) runScript(ctx context.Context, s step, h host) (map[string]any, error) {
	work, err := j.workFolder(ctx, s, h)
	if err != nil {
		return nil, err
	}
	inputs, script, err := copier{j.call, h}.prepare(ctx, s, work)
	if err != nil {
		return nil, err
	}
	variables, err := environment(inputs)
	if err != nil {
		return nil, err
	}
	r := launch{
		script: path.Join(work, s.primary.place()), text: script, variables: variables,
		inputsFile: path.Join(h.folder(), inputsFile), outputsFile: path.Join(h.folder(), outputsFile),
		outputs: slices.Sorted(maps.Keys(s.outputs)),
	}
	command, given := r.ofShell()
	if s.language == "python" {
		command, given = r.ofPython()
	}
	if err := h.write(ctx, inputsFile, strings.NewReader(given)); err != nil {
		return nil, err
	}
	command = "cd " + shell.Quote(work) + " || exit\n" + command
	if err := h.execute(ctx, s.primary.file, command); err != nil || len(s.outputs) == 0 {
		return nil, err
	}
	return readOutputs(ctx, s, h)
}

// readOutputs takes JSON, or names and values that each end in a NUL.
func readOutputs(ctx context.Context, s step, h host) (map[string]any, error) {
	text, err := h.read(ctx, outputsFile)
	if err != nil {
		return nil, err
	} else if len(text) > maxOutputs {
		return nil, plugins.Fatalf("the outputs of %s are larger than %d MiB", s.primary.file, maxOutputs>>20)
	}
	outputs := map[string]any{}
	if bytes.HasPrefix(text, []byte("{")) {
		parsed, err := value.ParseJSON(text)
		outputs, _ = parsed.(map[string]any)
		return outputs, plugins.Fatal(err)
	}
	for fields := strings.Split(string(text), "\x00"); len(fields) > 2; fields = fields[2:] {
		outputs[fields[0]] = strings.ToValidUTF8(fields[1], "\ufffd")
	}
	return outputs, nil
}

// launch says how a script is started. Each language returns shell text, and what that expects in the inputs file.
type launch struct {
	script                  string
	text                    []byte
	variables               map[string]string
	inputsFile, outputsFile string
	outputs                 []string
}

// isShell tells an interpreter that can read a script into itself.
func isShell(interpreter []string) bool {
	return slices.ContainsFunc(strings.Fields(strings.Join(interpreter, " ")), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, path.Base(word))
	})
}

// variableName gives "_" for each character that a shell does not allow there.
func variableName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, name)
	if name == "" || unicode.IsDigit(rune(name[0])) {
		return "_" + name
	}
	return name
}

// ofShell has the shell read a script that has outputs, so that they can be taken however it ends.
func (l launch) ofShell() (command, inputs string) {
	variables := map[string]string{}
	for name, text := range l.variables {
		if _, taken := l.variables[variableName(name)]; !taken || variableName(name) == name {
			variables[variableName(name)] = text
		}
	}
	inputs, _ = shell.Exports(variables)
	interpreter := `"$(command -v bash || command -v sh)"`
	if bytes.HasPrefix(l.text, []byte("#!")) {
		interpreter = shell.Quote(runner.Interpreter(l.text)...)
	}
	// The interpreter is found first, as an input may be called PATH.
	command = fmt.Sprintf("set -- %s\n. %s\nexec \"$@\" ", interpreter, shell.Quote(l.inputsFile))
	if len(l.outputs) == 0 || !isShell(runner.Interpreter(l.text)) {
		return command + shell.Quote(l.script), inputs
	}
	var keep strings.Builder
	for _, name := range l.outputs {
		fmt.Fprintf(&keep, `[ -z "${%[1]s+set}" ] || printf '%%s\000%%s\000' %[2]s "$%[1]s"; `,
			variableName(name), shell.Quote(name))
	}
	// A script may set a trap of its own, and then still run to its end.
	wrapper := fmt.Sprintf(`cfy_keep() { { %s:; } >%s; } 2>/dev/null; trap cfy_keep EXIT; . "$0"; `+
		`cfy_code=$?; cfy_keep; exit $cfy_code`, keep.String(), shell.Quote(l.outputsFile))
	return command + shell.Quote("-c", wrapper, l.script), inputs
}

func (l launch) ofPython() (command, inputs string) {
	variables := map[string]any{}
	for name, text := range l.variables {
		variables[name] = text
	}
	interpreter := `"$(command -v python3 || command -v python)"`
	if stated := strings.Join(runner.Interpreter(l.text), " "); strings.Contains(stated, "python") {
		// Many say "python", which few hosts still have.
		interpreter = fmt.Sprintf(`"$(%s -c 'import sys; print(sys.executable)' 2>/dev/null || %s`,
			shell.Quote(strings.Fields(stated)...), strings.TrimPrefix(interpreter, `"$(`))
	}
	arguments := append([]string{"-u", "-c", pythonLauncher, l.script, l.inputsFile, l.outputsFile}, l.outputs...)
	return fmt.Sprintf("python=%s || { echo \"$(uname -n) has no Python\" >&2; exit 127; }\nexec \"$python\" %s",
		interpreter, shell.Quote(arguments...)), value.SpacedJSON(variables)
}
