package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// console is a command's dealings with its user.
type console struct {
	In          io.Reader
	Out, Err    io.Writer
	json, quiet bool
	verbosity   int
	// printedJSON tells that the one value of --json is out.
	printedJSON bool
}

func printJSON[T any](a *app, v T) error {
	a.printedJSON = true
	encoder := json.NewEncoder(a.Out)
	encoder.SetEscapeHTML(false)
	if isTerminal(a.Out) {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(v)
}

// conclude prints a command's result as JSON, or else a line about it.
func conclude[T any](a *app, result T, format string, args ...any) error {
	if a.json {
		return printJSON(a, result)
	}
	_, err := fmt.Fprintln(a.Out, inert(fmt.Sprintf(format, args...)))
	return err
}

// show prints one record whole, as JSON or else as YAML.
func show[T any](a *app, record T, err error) error {
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a, record)
	}
	data, err := value.From(record)
	if err != nil {
		return err
	}
	text, err := yaml.Encode(data)
	if err == nil {
		_, err = a.Out.Write(text)
	}
	return err
}

// progress is where the story of a command goes.
func (c *console) progress() io.Writer {
	switch {
	case c.quiet:
		return io.Discard
	case c.json:
		return c.Err
	}
	return c.Out
}

func (c *console) tell(format string, args ...any) {
	fmt.Fprintln(c.progress(), inert(fmt.Sprintf(format, args...)))
}

func (c *console) warn(format string, args ...any) {
	fmt.Fprintln(c.Err, "warning:", inert(fmt.Sprintf(format, args...)))
}

func (c *console) printDiagnostics(problems diag.List) {
	if len(problems) > 0 {
		fmt.Fprintln(c.Err, inert(problems.Error()))
	}
}

// report tells of the error that ended the command.
func (a *app) report(err error) {
	failure, ok := errors.AsType[*client.Error](err)
	if !ok {
		failure = &client.Error{Message: err.Error()}
		failure.Diagnostics, _ = errors.AsType[diag.List](err)
	}
	unreachable, _ := errors.AsType[*url.Error](err)
	switch {
	case len(failure.Diagnostics) > 0:
		a.printDiagnostics(failure.Diagnostics)
	case unreachable != nil && a.api != nil && a.failsOver():
		fmt.Fprintln(a.Err, "error:", inert(unreachable.Err.Error()))
	case unreachable != nil && a.api != nil && !a.inProcess():
		fmt.Fprintf(a.Err, "error: cannot reach the daemon at %s: %v\n", a.api.URL, unreachable.Err)
	default:
		fmt.Fprintln(a.Err, "error:", inert(strings.TrimSpace(err.Error()+"\n"+diag.InvisibleHint(err.Error()))))
	}
	if a.json && !a.printedJSON {
		_ = printJSON(a, failure) // the error is on standard error already
	}
}

// inert keeps users' text from steering a terminal.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r", ""))
}

// printValues prints outputs and their like, as cfy does.
func (c *console) printValues(values value.Map, declared map[string]plan.Output) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text, isText := values[name].(string)
		if !isText {
			text = value.Legible(values[name])
		}
		lines := fmt.Sprintf(" - %q:\n", name)
		if description := strings.TrimSpace(declared[name].Description); description != "" {
			lines += "     Description: " + description + "\n"
		}
		fmt.Fprintln(c.Out, inert(lines+"     Value: "+text))
	}
}
