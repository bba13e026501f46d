package fabric

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

var dialect = runner.Dialect{
	Inputs:  []string{"fabric_env", "use_sudo", "hide_output", "non_recoverable_error_exit_codes"},
	Process: []string{"base_dir", "ctx_server_port"},
	True:    "True", False: "False", AsProgram: true,
}

func runScript(ctx context.Context, j *job) (any, error) {
	script, err := j.session.Load(ctx, dialect)
	if err != nil {
		return nil, err
	}
	variables, err := script.Environment()
	if err != nil {
		return nil, err
	}
	if err := j.connect(ctx); err != nil {
		return nil, err
	}
	process, _ := runner.Mapping(j.call.Inputs, "process")
	relay, err := startRelay(ctx, j.client, runner.Text(process["base_dir"]), variables)
	if err != nil {
		return nil, err
	}
	file := script.PathIn(relay.dir)
	code, err := 0, j.client.Write(ctx, file, 0o755, bytes.NewReader(script.Content))
	if err == nil {
		stop := relay.serve(ctx, j.session)
		code, err = j.run(ctx, relay.command(script.Cwd, script.Command(file)))
		stop()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", script.Name, err)
	}
	if code != 0 && j.excuse(script.Name, code) {
		code = 0
	}
	return j.session.Outcome(script.Name, code)
}

// relayProgram makes a run's folder on the host, and carries requests from it
// and answers to it over the SSH session. The folder goes when the session ends,
// or else with the next run: its name holds the host's, as homes may be shared, and the relay's id.
// Its arguments are base_dir and the commands that fill the folder.
const relayProgram = `base=%s
base=${base:-$CFY_EXEC_TEMP}
case $base in "~/"*) base=$HOME${base#"~"} ;; esac
if [ -n "$base" ]; then base=$base/cloudify-ctx; else base=${TMPDIR:-/tmp}/cloudify-ctx-$(id -u); fi
mkdir -p "$base/work" && cd "$base" || exit
[ -O . ] || { echo "$base belongs to another user" >&2; exit 1; }
prefix=run-$(uname -n)-
for run in "$prefix"*.*; do
	owner=${run#"$prefix"}
	case ${owner%%.*} in *[!0-9]*) ;; *) kill -0 "${owner%%.*}" 2>/dev/null || rm -rf "$run" ;; esac
done
run=$(mktemp -d "$PWD/$prefix$$.XXXXXXXX") || exit
trap 'cd /; rm -rf "$run"; trap "" TERM; kill -s TERM 0' EXIT
trap exit HUP PIPE TERM
set -e
cd "$run"
mkfifo calls
mkdir tools tools/cloudify tools/cloudify_rest_client
%s
chmod +x tools/ctx
set +e
printf '\ncfy-ready %%s %%s\n' "$$" "$run"
exec 2>/dev/null
while read -r id; do
	size=$(wc -c <"q.$id") && echo "$id" $size && cat "q.$id"
done <>calls &
while read -r id answer; do
	{ rm -f "q.$id" "a.$id"; printf %%b "$answer"; } >"a.$id" &
done
`

type relay struct {
	client   *remote.Client
	process  *remote.Process
	requests *bufio.Reader
	dir, pid string
	// others are the variables that a shell cannot export.
	others []string
	staged int
}

func startRelay(ctx context.Context, client *remote.Client, base string, variables map[string]string) (*relay, error) {
	exports, others := shell.Exports(variables)
	var files strings.Builder
	fmt.Fprintf(&files, "printf %%s %s >tools/environment\n", shell.Quote(exports))
	for name, content := range runner.Tools() {
		fmt.Fprintf(&files, "printf %%s %s >tools/%s\n", shell.Quote(string(content)), name)
	}
	process, err := client.Start(fmt.Sprintf(relayProgram, shell.Quote(base), files.String()))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, process.Close)()
	r := &relay{client: client, process: process, requests: bufio.NewReader(process.Stdout), others: others}
	// Some hosts print a greeting first, and some print nothing else.
	for last := ""; ; {
		line, err := r.requests.ReadSlice('\n')
		if err != nil {
			complaint, _ := io.ReadAll(io.LimitReader(process.Stderr, 2000))
			return nil, fmt.Errorf("preparing a folder on the host: %s",
				cmp.Or(strings.TrimSpace(string(complaint)), last, err.Error()))
		}
		last = cmp.Or(strings.TrimSpace(string(line)), last)
		if rest, ready := strings.CutPrefix(last, "cfy-ready "); ready {
			r.pid, r.dir, _ = strings.Cut(rest, " ")
			return r, nil
		}
	}
}

// command returns shell text that runs words in the script's environment.
func (r *relay) command(cwd string, words []string) string {
	folder := `"$CTX_DOWNLOADS"`
	if rest, inHome := strings.CutPrefix(cwd+"/", "~/"); inHome {
		folder = `"$HOME"/` + shell.Quote(rest)
	} else if cwd != "" {
		folder = shell.Quote(cwd)
	}
	if len(r.others) > 0 {
		words = append(append([]string{"env"}, r.others...), words...)
	}
	return fmt.Sprintf(`set -- %s; . "$1/tools/environment"
export PATH="$1/tools:$PATH" PYTHONPATH="$1/tools${PYTHONPATH:+:$PYTHONPATH}" PYTHONDONTWRITEBYTECODE=1
export CTX_SOCKET_URL="file://$1" CTX_OWNER=%s CTX_DOWNLOADS="${1%%/*}/work"
cd %s && exec %s`, shell.Quote(r.dir), shell.Quote(r.pid), folder, shell.Quote(words...))
}

var oneLine = strings.NewReplacer(`\`, `\\`, "\n", `\n`)

// serve answers requests until stop is called, which also ends the relay.
func (r *relay) serve(ctx context.Context, session *runner.Session) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer r.process.Close()
		for {
			id, request, err := r.next()
			if err != nil {
				return
			}
			answer := session.Answer(ctx, request, r.stage)
			if _, err := io.WriteString(r.process.Stdin, id+" "+oneLine.Replace(answer)+"\n"); err != nil {
				return
			}
		}
	}()
	return func() {
		cancel()
		r.process.Stdin.Close()
		<-done
	}
}

// end is for a relay that is not being served. It returns when the folder has gone.
func (r *relay) end() {
	defer r.process.Close()
	r.process.Stdin.Close()
	_, _ = io.Copy(io.Discard, r.requests) // a link that fails ends the relay too
}

func (r *relay) next() (id string, request []byte, err error) {
	header, err := r.requests.ReadSlice('\n')
	if err != nil {
		return "", nil, err
	}
	var size int64
	if _, err := fmt.Sscan(string(header), &id, &size); err != nil || !runner.RequestID.MatchString(id) {
		return "", nil, plugins.Fatalf("a malformed request")
	}
	body := io.LimitReader(r.requests, size)
	if request, err = io.ReadAll(io.LimitReader(body, runner.MaxRequest+1)); err != nil {
		return "", nil, err
	}
	rest, err := io.Copy(io.Discard, body)
	if int64(len(request))+rest < size {
		err = io.ErrUnexpectedEOF
	}
	return id, request, err
}

func (r *relay) stage(ctx context.Context, content io.Reader) (string, error) {
	r.staged++
	name := fmt.Sprintf("%s/file-%d", r.dir, r.staged)
	return name, r.client.Write(ctx, name, 0o600, content)
}
