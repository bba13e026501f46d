package runner

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/plugins"
)

// Limits on what one run adds to the events.
const (
	maxLine      = 16 << 10
	maxLines     = 10_000
	maxLogged    = 4 << 20
	tailLines    = 10
	maxTailBytes = 4 << 10
)

// Output turns what a script prints into events, in bounded memory.
type Output struct {
	Stdout, Stderr *Stream
	*budget
}

// budget is what a run may still log.
type budget struct {
	engine plugins.Engine

	mu           sync.Mutex // guards the counts
	lines, bytes int
	dropped      int
}

// newOutput returns an output that logs to engine.
func newOutput(engine plugins.Engine) *Output {
	return (&Output{budget: &budget{engine: engine}}).Fork()
}

// Fork returns two more streams that count against the same limits.
func (o *Output) Fork() *Output {
	o = &Output{budget: o.budget}
	o.Stdout = &Stream{output: o, prefix: "<out> "}
	o.Stderr = &Stream{output: o, prefix: "<err> "}
	return o
}

func (o *budget) log(level slog.Level, prefix string, line []byte) {
	if !o.admit(min(len(line), maxLine)) {
		return
	}
	o.engine.Log(level, prefix+shown(line))
}

func (o *budget) admit(size int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.lines < maxLines && o.bytes < maxLogged {
		o.lines++
		o.bytes += size
		return true
	}
	o.dropped++
	if o.dropped == 1 {
		o.engine.Log(slog.LevelWarn,
			fmt.Sprintf("output passed %d lines or %d MiB: the rest is not logged", maxLines, maxLogged>>20))
	}
	return false
}

// Flush logs the lines that were never ended. Nothing may be writing.
func (o *Output) Flush() {
	for _, stream := range []*Stream{o.Stdout, o.Stderr} {
		if len(stream.line) > 0 {
			stream.endLine()
		}
	}
}

// Failure describes an exit code, with the last lines of stderr or else of
// stdout.
func (o *Output) Failure(name string, code int) error {
	tail := o.Stderr.tail()
	if tail == "" {
		tail = o.Stdout.tail()
	}
	return &ExitError{Name: name, Code: code, Tail: tail}
}

// Stream is an io.Writer for one goroutine.
type Stream struct {
	// Quiet keeps the lines out of the events.
	Quiet bool

	output *Output
	prefix string
	line   []byte
	last   [tailLines][]byte // a ring
	count  int
}

func (s *Stream) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		part, after, ended := bytes.Cut(rest, []byte{'\n'})
		s.line = append(s.line, part[:min(len(part), maxLine+1-len(s.line))]...)
		if ended {
			s.endLine()
		}
		rest = after
	}
	return len(p), nil
}

func (s *Stream) endLine() {
	line := s.line
	if len(line) <= maxLine { // else its length tells that it was cut
		line = bytes.TrimRight(line, "\r")
	}
	if !s.Quiet {
		s.output.log(slog.LevelInfo, s.prefix, line)
	}
	slot := &s.last[s.count%tailLines]
	*slot, s.line = line, (*slot)[:0]
	s.count++
}

// tail returns as many of the last lines as fit. It takes whole lines, as half
// of a secret would not be recognised and redacted.
func (s *Stream) tail() string {
	text := ""
	for i := s.count - 1; i >= max(0, s.count-tailLines); i-- {
		line := s.last[i%tailLines]
		if text != "" && len(text)+len(line) > maxTailBytes {
			break
		}
		text = shown(line) + "\n" + text
	}
	return strings.TrimSpace(text)
}

func shown(line []byte) string {
	return printable([]byte(plugins.Cut(string(line[:min(len(line), maxLine+1)]), maxLine)))
}

func printable(line []byte) string {
	return strings.ToValidUTF8(strings.ReplaceAll(string(line), "\x00", ""), "\ufffd")
}

// Forget keeps the lines so far out of the next Failure.
func (o *Output) Forget() { o.Stdout.count, o.Stderr.count = 0, 0 }
