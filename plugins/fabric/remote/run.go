package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// stopLimit is how long the host gets to end a command: 5 s from TERM to KILL,
// and some slack.
const stopLimit = 7 * time.Second

// ErrOutcomeUnknown tells that the link died while a command was running.
var ErrOutcomeUnknown = errors.New("outcome unknown")

// Command is shell text to run with an empty standard input.
type Command struct {
	Text string
	// Sudo runs it as SudoUser, or as root.
	Sudo     bool
	SudoUser string
	// Terminal gives it a terminal, which some sudo set-ups demand. Stderr then
	// goes to Stdout.
	Terminal bool
	// Stdout and Stderr may be nil.
	Stdout, Stderr io.Writer
}

// supervisor runs a command, and ends the process groups of its session if standard input
// closes first: that is both a cancellation and a link that died. The end of the
// command is marked in its output, as a process left in the background keeps
// the channel open. Each second cat then takes that process's output.
const supervisor = `exec 4<&0 5>&2 </dev/null 2>/dev/null
others() { cat /proc/[0-9]*/stat | sed -n "/) . [0-9]* $$ /d; s/.*) . [0-9]* \([0-9]*\) $$ .*/-\1/p"; }
stop() { for group in $(others) "-$$"; do %[3]s kill -s "$1" -- "$group"; done; kill -s "$1" 0; }
(trap '' TERM HUP; read -r _ <&4; stop TERM; sleep 5; stop KILL) >/dev/null 5>&- &
watcher=$!
exec 4<&-
pump() { trap '' TERM HUP; cat; cat >/dev/null; }
{ {
	(exec 3>&- 5>&-; %[1]s) %[4]s
	code=$?
	kill -s KILL "$watcher" 2>/dev/null
	printf '%[2]s%%03d' "$code"
	printf '%[2]s%%03d' "$code" >&2
} 2>&1 >&3 | pump >%[5]s; } 3>&1 | pump
`

// Run returns the command's exit code as soon as it has ended, whatever it left
// running. If ctx ends first, its process group gets TERM, and KILL 5 s later.
func (c *Client) Run(ctx context.Context, command Command) (int, error) {
	marker := "\x01" + rand.Text()
	text, killer := "eval "+shell.Quote(command.Text), ""
	if command.Sudo {
		killer = c.sudo("")
		text = c.sudo(command.SudoUser) + " sh -c " + shell.Quote("exec </dev/null\n"+command.Text)
	}
	commandErrors, pumpedErrors := "", "&5"
	if command.Terminal { // which has one stream, and so can carry only one mark
		commandErrors, pumpedErrors = "2>&1", "/dev/null"
	}
	process, err := c.start(fmt.Sprintf(supervisor, text, marker, killer, commandErrors, pumpedErrors), command.Terminal)
	if err != nil {
		return 0, err
	}
	defer process.Close()
	defer context.AfterFunc(ctx, func() {
		_, _ = io.WriteString(process.Stdin, "\n")
		time.AfterFunc(stopLimit, func() { process.Close() })
	})()

	complaint := make(chan string, 1)
	go func() {
		var head prefix
		if !command.Terminal {
			_, _ = copyToMark(io.MultiWriter(&head, cmp.Or(command.Stderr, io.Discard)), process.Stderr, marker)
		}
		complaint <- head.String()
	}()
	code, ended := copyToMark(cmp.Or(command.Stdout, io.Discard), process.Stdout, marker)
	said := <-complaint
	switch {
	case ended:
		return code, nil
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*ssh.ExitError](process.session.Wait()); ok && exit.Signal() == "" {
		return 0, fmt.Errorf("%w: the shell of %s ended early, with code %d: %s",
			ErrOutcomeUnknown, c.target, exit.ExitStatus(), said)
	}
	return 0, fmt.Errorf("%w: the connection to %s was lost before the command ended", ErrOutcomeUnknown, c.target)
}

// sudo returns the words that go before a command. The password comes from a
// built-in, and so is in no process's arguments.
func (c *Client) sudo(user string) string {
	words := "sudo -n -H"
	if password := cmp.Or(c.target.SudoPassword, c.target.Password); password != "" {
		words = `printf '%s\n' ` + shell.Quote(password) + " | sudo -S -p '' -H"
	}
	if user != "" {
		words += " -u " + shell.Quote(user)
	}
	return words
}

// copyToMark copies what precedes the marker, and returns the three digits that
// follow it.
func copyToMark(to io.Writer, from io.Reader, marker string) (code int, found bool) {
	whole := len(marker) + 3
	buffer, held := make([]byte, 32<<10), 0
	for {
		n, err := from.Read(buffer[held:])
		data := buffer[:held+n]
		safe := bytes.Index(data, []byte(marker))
		if safe >= 0 && len(data) >= safe+whole {
			_, _ = to.Write(data[:safe])
			code, err := strconv.Atoi(string(data[safe+len(marker) : safe+whole]))
			return code, err == nil
		}
		if safe < 0 {
			if safe = bytes.LastIndexByte(data, marker[0]); safe < 0 || !strings.HasPrefix(marker, string(data[safe:])) {
				safe = len(data)
			}
		}
		_, _ = to.Write(data[:safe])
		held = copy(buffer, data[safe:])
		if err != nil {
			return 0, false
		}
	}
}

// prefix keeps the start of what is written to it, for a message.
type prefix struct{ kept []byte }

func (p *prefix) Write(data []byte) (int, error) {
	p.kept = append(p.kept, data[:min(len(data), 2000-len(p.kept))]...)
	return len(data), nil
}

func (p *prefix) String() string { return strings.TrimSpace(string(p.kept)) }

// Process is a shell program to talk to.
type Process struct {
	Stdin          io.WriteCloser
	Stdout, Stderr io.Reader

	session *ssh.Session
}

// Close closes the program's input and output.
func (p *Process) Close() { p.session.Close() }

// Start starts a shell program. Nothing may be sent to it before it has said
// something, or the reader of the program's text may swallow that too.
func (c *Client) Start(program string) (*Process, error) { return c.start(program, false) }

func (c *Client) start(program string, terminal bool) (*Process, error) {
	session, err := c.conn.NewSession()
	if err != nil {
		return nil, fmt.Errorf("SSH to %s: %w", c.target, err)
	}
	process := &Process{session: session}
	// These fail only on a session that has started.
	process.Stdin, _ = session.StdinPipe()
	process.Stdout, _ = session.StdoutPipe()
	process.Stderr, _ = session.StderrPipe()
	if terminal {
		raw := ssh.TerminalModes{
			ssh.ECHO: 0, ssh.ICANON: 0, ssh.ISIG: 0, ssh.ICRNL: 0, ssh.IXON: 0, ssh.IEXTEN: 0, ssh.OPOST: 0,
		}
		err = session.RequestPty("dumb", 24, 200, raw)
	}
	if err == nil {
		err = session.Start(fmt.Sprintf(`exec sh -c 'eval "$(head -c %d)"'`, len(program)))
	}
	if err == nil {
		// An end of file here means that the shell has gone; its output says why.
		if _, err = io.WriteString(process.Stdin, program); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if err != nil {
		session.Close()
		return nil, fmt.Errorf("SSH to %s: %w", c.target, err)
	}
	return process, nil
}

// Write creates or replaces a file on the host.
func (c *Client) Write(ctx context.Context, name string, mode fs.FileMode, content io.Reader) error {
	session, err := c.conn.NewSession()
	if err != nil {
		return fmt.Errorf("SSH to %s: %w", c.target, err)
	}
	defer session.Close()
	defer context.AfterFunc(ctx, func() { session.Close() })()
	var complaint prefix
	session.Stdin, session.Stderr = content, &complaint
	err = session.Run("exec sh -c " + shell.Quote(fmt.Sprintf(`umask 077; cat >"$0" && chmod %o "$0"`, mode.Perm()), name))
	if err != nil {
		return fmt.Errorf("writing %s on %s: %s", name, c.target.Host, cmp.Or(complaint.String(), err.Error()))
	}
	return nil
}

// Quote returns shell text in which each word stays as it is.
func Quote(words ...string) string { return shell.Quote(words...) }
