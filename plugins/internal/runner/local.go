package runner

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runfolder"
)

// Base is the folder in which runs on this machine have theirs.
func Base() string { return cmp.Or(os.Getenv("CFY_EXEC_TEMP"), os.TempDir()) }

// RunHere runs script on this machine and returns the operation's outcome.
func (s *Session) RunHere(ctx context.Context, script *Script) (any, error) {
	if err := s.call.Confinement.Refuse("run code on the manager"); err != nil {
		return nil, err
	}
	base := Base()
	tools, err := installTools(base, script.Python)
	if err != nil {
		return nil, err
	}
	folder, err := runfolder.New(base)
	if err != nil {
		return nil, err
	}
	defer folder.Remove()
	dir := folder.Path
	file, err := script.write(dir)
	if err != nil {
		return nil, err
	}
	env, err := script.localEnvironment(tools, dir)
	if err != nil {
		return nil, err
	}
	env = append(env, "CTX_DOWNLOAD_PREFIX="+downloadPrefix(s.call.DeploymentUID))
	stop, err := s.listen(ctx, dir)
	if err != nil {
		return nil, err
	}
	words := script.Command(file)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env, cmd.Dir = env, script.Cwd
	code, err := execute(ctx, folder, cmd, s.Output)
	stop()
	if err != nil {
		s.Output.Flush()
		return nil, fmt.Errorf("%s: %w", script.Name, err)
	}
	return s.Outcome(script.Name, code)
}

// PathIn returns where the script goes in a run's folder, clear of the names
// that the folder has already.
func (s *Script) PathIn(dir string) string {
	if s.File == "calls" || s.File == "tools" || strings.HasPrefix(s.File, ".") {
		return dir + "/_" + s.File
	}
	return dir + "/" + s.File
}

func (s *Script) write(dir string) (string, error) {
	file := s.PathIn(dir)
	if s.Package != nil {
		return file, os.CopyFS(file, s.Package)
	}
	return file, os.WriteFile(file, s.Content, 0o755)
}

func (s *Script) localEnvironment(tools, dir string) ([]string, error) {
	variables, err := s.Environment()
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"PATH", "PYTHONPATH"} {
		rest := cmp.Or(variables[name], os.Getenv(name))
		variables[name] = tools
		if rest != "" {
			variables[name] += ":" + rest
		}
	}
	variables["CTX_SOCKET_URL"] = "file://" + dir
	variables["CTX_OWNER"] = strconv.Itoa(os.Getpid())
	env := os.Environ()
	for name, text := range variables {
		env = append(env, name+"="+text)
	}
	return env, nil
}

var toolsVersion = sync.OnceValue(func() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%s", Tools())))
})

// installTools keeps the tools in a folder that all runs of this user and
// version share, and puts back what a cleaner of temporary files has removed.
func installTools(base string, python bool) (string, error) {
	dir := filepath.Join(base, fmt.Sprintf("cfy-tools-%d-%s", os.Getuid(), toolsVersion()))
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			info, err = os.Lstat(dir)
		}
	}
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm() != 0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", plugins.Fatalf("%s is not this user's private folder: remove it, or set CFY_EXEC_TEMP", dir)
	}
	if _, err := os.Stat(filepath.Join(dir, "ctx")); err == nil && !python {
		return dir, nil
	}
	tools := Tools()
	for name, content := range tools {
		if name != "ctx" {
			err = errors.Join(err, writeIfMissing(filepath.Join(dir, name), content))
		}
	}
	if err != nil {
		return "", err
	}
	return dir, writeIfMissing(filepath.Join(dir, "ctx"), tools["ctx"]) // last, as it stands for all
}

func writeIfMissing(file string, content []byte) error {
	if _, err := os.Stat(file); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	// A child forked meanwhile would hold the file open, and so make it busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	draft, err := os.CreateTemp(filepath.Dir(file), "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Chmod(0o755), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}

// RequestID matches the names that clients give their requests.
var RequestID = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

// listen answers the requests made in dir until stop is called.
func (s *Session) listen(ctx context.Context, dir string) (stop func(), err error) {
	name := filepath.Join(dir, "calls")
	if err := syscall.Mkfifo(name, 0o600); err != nil {
		return nil, fmt.Errorf("making %s: %w", name, err)
	}
	calls, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		for ids := bufio.NewScanner(calls); ids.Scan() && ctx.Err() == nil; {
			if id := ids.Text(); RequestID.MatchString(id) {
				serving.Go(func() { s.serveFile(ctx, dir, id) })
			}
		}
	})
	return func() {
		cancel()
		_, _ = calls.WriteString("\n") // Close does not interrupt a read of a named pipe everywhere
		serving.Wait()
		calls.Close()
	}, nil
}

// serveFile answers one request. If it cannot, the client sees its pipe close.
func (s *Session) serveFile(ctx context.Context, dir, id string) {
	question, answer := filepath.Join(dir, "q."+id), filepath.Join(dir, "a."+id)
	pipe, err := openWhenRead(ctx, answer)
	if err != nil {
		return
	}
	defer pipe.Close()
	defer context.AfterFunc(ctx, func() { pipe.Close() })()
	file, err := os.Open(question)
	if err != nil {
		return
	}
	defer file.Close()
	request, err := io.ReadAll(io.LimitReader(file, MaxRequest+1))
	if errors.Join(err, os.Remove(question), os.Remove(answer)) != nil {
		return
	}
	_, _ = pipe.WriteString(s.Answer(ctx, request, func(_ context.Context, content io.Reader) (string, error) {
		staged, err := os.CreateTemp(dir, "file-")
		if err != nil {
			return "", err
		}
		_, err = io.Copy(staged, content)
		return staged.Name(), errors.Join(err, staged.Close())
	}))
}

// openWhenRead opens a named pipe for writing without blocking for good on a
// client that has died.
func openWhenRead(ctx context.Context, name string) (*os.File, error) {
	for pause := 100 * time.Microsecond; ; pause = min(pause*3/2, 100*time.Millisecond) {
		pipe, err := os.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if !errors.Is(err, syscall.ENXIO) || ctx.Err() != nil {
			return pipe, err
		}
		time.Sleep(pause)
	}
}
