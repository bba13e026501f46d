package runner

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runfolder"
)

// execute runs a folder's script and returns its exit code. What a script leaves running when
// it exits lives on, but not what it was running when it was killed or cancelled.
func execute(ctx context.Context, folder *runfolder.Folder, cmd *exec.Cmd, output *Output) (int, error) {
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	if cmd.Dir != "" {
		if _, err := os.Stat(cmd.Dir); err != nil {
			return 0, plugins.Fatalf("process.cwd: %w", err)
		}
	}
	stdout, err := newPump(output.Stdout)
	if err != nil {
		return 0, err
	}
	defer stdout.finish()
	stderr, err := newPump(output.Stderr)
	if err != nil {
		return 0, err
	}
	defer stderr.finish()

	cmd.Stdout, cmd.Stderr = stdout.inlet, stderr.inlet
	if err := folder.Start(cmd); errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
		return 0, plugins.Fatalf("its interpreter %s is not installed", cmd.Args[0])
	} else if err != nil {
		return 0, err
	}
	ended := make(chan struct{})
	spare := context.AfterFunc(ctx, func() { folder.End(); close(ended) })
	err = cmd.Wait()
	if !spare() {
		<-ended
		return 0, context.Cause(ctx)
	}
	if cmd.ProcessState == nil {
		return 0, err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		folder.End()
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// pump copies a pipe to a writer.
type pump struct {
	inlet, outlet *os.File
	to            io.Writer
	buffer        *[32 << 10]byte
	done          chan struct{}
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func newPump(to io.Writer) (*pump, error) {
	outlet, inlet, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pump{inlet: inlet, outlet: outlet, to: to, buffer: buffers.Get().(*[32 << 10]byte), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		_, _ = io.CopyBuffer(to, struct{ io.Reader }{outlet}, p.buffer[:])
	}()
	return p, nil
}

// finish copies what is in the pipe now. If a background process still holds
// the pipe, a wc takes over our end: that process must not get SIGPIPE, even
// after we have exited.
func (p *pump) finish() {
	defer buffers.Put(p.buffer)
	defer p.outlet.Close()
	p.inlet.Close()
	// Another script that is just being started holds the pipe too, for a moment.
	_ = p.outlet.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
	<-p.done
	if p.drain() {
		return
	}
	_ = p.control(func(fd int) { _ = syscall.SetNonblock(fd, false) })
	sink := exec.Command("wc", "-c")
	sink.Stdout, sink.Stderr = io.Discard, io.Discard
	sink.Stdin, sink.Dir, sink.SysProcAttr = p.outlet, "/", &syscall.SysProcAttr{Setsid: true}
	if sink.Start() == nil {
		go func() { _ = sink.Wait() }()
	}
}

// drain reads no more than a pipe can hold, and tells whether it saw the end.
func (p *pump) drain() (ended bool) {
	const pipeCapacity = 1 << 20
	_ = p.control(func(fd int) {
		for total := 0; total <= pipeCapacity; {
			n, err := syscall.Read(fd, p.buffer[:])
			if n <= 0 {
				ended = err == nil
				return
			}
			_, _ = p.to.Write(p.buffer[:n])
			total += n
		}
	})
	return ended
}

func (p *pump) control(use func(fd int)) error {
	raw, err := p.outlet.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) { use(int(fd)) })
}
