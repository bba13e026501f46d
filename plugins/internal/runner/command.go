package runner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

const usage = "usage: ctx [-j|--json-output] [-t|--timeout SECONDS] [--json-arg-prefix @] WORD..."

// command is a parsed ctx command line.
type command struct {
	words  []string
	json   bool
	prefix string
}

var negativeNumber = regexp.MustCompile(`^-(\d+|\d*\.\d+)$`)

func parseCommand(args []string) (command, error) {
	c := command{prefix: "@"}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, setting, inline := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			c.words = append(c.words, args[i+1:]...)
			return c, nil
		case arg == "-j" || arg == "--json-output":
			c.json = true
		case name == "-t" || name == "--timeout" || name == "--socket-url" || name == "--json-arg-prefix":
			if !inline {
				i++
				if i == len(args) {
					return c, fmt.Errorf("%s needs a value\n%s", name, usage)
				}
				setting = args[i]
			}
			if name == "--json-arg-prefix" {
				c.prefix = setting
			}
		case len(arg) > 1 && arg[0] == '-' && !negativeNumber.MatchString(arg) && !strings.Contains(arg, " "):
			return c, fmt.Errorf("unknown option %s (put -- before a word that begins with a dash)\n%s", arg, usage)
		default:
			c.words = append(c.words, arg)
		}
	}
	return c, nil
}

func (c command) values() ([]any, error) {
	values := make([]any, len(c.words))
	for i, word := range c.words {
		values[i] = word
		if text, isJSON := strings.CutPrefix(word, c.prefix); isJSON {
			parsed, err := value.ParseJSON([]byte(text))
			if err != nil {
				return nil, fmt.Errorf("word %d begins with %s but is not JSON: %w", i+1, c.prefix, err)
			}
			values[i] = parsed
		}
	}
	return values, nil
}

// serveWords returns the shell text that the ctx command is to evaluate.
func (s *Session) serveWords(ctx context.Context, args []string) string {
	c, err := parseCommand(args)
	if err != nil {
		return shellFailure(2, err)
	}
	words, err := c.values()
	if err != nil {
		return shellFailure(1, err)
	}
	result, err := walk(s.root(ctx), words)
	if err != nil {
		return shellFailure(1, err)
	}
	if file, ok := result.(download); ok {
		return file.shell(c.json)
	}
	text := ""
	if c.json {
		text = value.SpacedJSON(result)
	} else if value.Truthy(result) {
		text = value.Text(result)
	}
	if strings.Contains(text, "\x00") {
		return shellFailure(1, errors.New("the value holds a NUL: read it with -j"))
	}
	return "printf %s " + shell.Quote(text)
}

func shellFailure(code int, err error) string {
	return fmt.Sprintf("printf '%%s\\n' %s >&2; exit %d", shell.Quote(printable([]byte(err.Error()))), code)
}

// download is a staged file that the ctx command copies itself, so that the
// copy has the script's user and working directory.
type download struct{ staged, name, target string }

func (d download) shell(asJSON bool) string {
	target := shell.Quote(d.target)
	if d.target == "" {
		target = `$(mktemp -d "${CTX_DOWNLOADS:-${TMPDIR:-/tmp}}/${CTX_DOWNLOAD_PREFIX:-cfy-}XXXXXXXX")/` +
			shell.Quote(d.name)
	}
	show := `printf %s "$to"`
	if asJSON {
		show = `printf '"%s"' "$(printf %s "$to" | sed 's/["\\]/\\&/g')"`
	}
	return fmt.Sprintf(`to=%s && cat %s >"$to" && rm -f %[2]s && %s || exit 1`, target, shell.Quote(d.staged), show)
}
