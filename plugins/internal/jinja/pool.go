package jinja

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cfy-go/cfy-go/plugins/internal/self"
)

const (
	maxRenderers = 8
	// tenantShare leaves renderers for the others while one tenant's run into their limits.
	tenantShare = 2
	idleLife    = 10 * time.Second
)

// pool keeps renderers for a while, as starting one costs many times what most templates do.
// A renderer serves one confined tenant, or else the trusted ones.
type pool struct {
	all    *semaphore.Weighted
	shares sync.Map // of *semaphore.Weighted, by tenant

	mu   sync.Mutex // guards idle
	idle []*rest
}

// rest is one spell in which a renderer is idle.
type rest struct{ renderer *renderer }

type renderer struct {
	tenant  string
	process *exec.Cmd
	to      *gob.Encoder
	from    *gob.Decoder
}

var renderers = pool{all: semaphore.NewWeighted(maxRenderers)}

func (p *pool) render(ctx context.Context, tenant string, read readFile, o order) (string, error) {
	share, _ := p.shares.LoadOrStore(tenant, semaphore.NewWeighted(tenantShare))
	for _, slots := range []*semaphore.Weighted{share.(*semaphore.Weighted), p.all} {
		if err := slots.Acquire(ctx, 1); err != nil {
			return "", context.Cause(ctx)
		}
		defer slots.Release(1)
	}
	r, err := p.place(tenant, o)
	if err != nil {
		return "", err
	}
	spare := context.AfterFunc(ctx, func() { _ = r.process.Process.Kill() })
	result, err := r.follow(read)
	if cancelled := !spare(); cancelled {
		r.stop()
		return "", context.Cause(ctx)
	} else if err != nil {
		r.stop()
		return "", fmt.Errorf("it takes more than %d MiB of memory or %s", maxMemory>>20, maxTime)
	}
	p.put(r)
	text, err := result.open()
	return string(text), err
}

// place returns the renderer that has taken an order.
func (p *pool) place(tenant string, o order) (*renderer, error) {
	if r := p.take(func(idle *rest) bool { return idle.renderer.tenant == tenant }); r != nil {
		if r.to.Encode(o) == nil {
			return r, nil
		}
		r.stop() // someone has killed it meanwhile
	}
	process := self.Command(rendererName)
	in, badIn := process.StdinPipe()
	out, badOut := process.StdoutPipe()
	// What it says as it dies goes nowhere, and not to /dev/null, which a host may close to the agent's user.
	process.Stderr, _ = process.Stdin.(*os.File)
	if err := errors.Join(badIn, badOut, process.Start()); err != nil {
		return nil, fmt.Errorf("starting a renderer: %w", err)
	}
	r := &renderer{tenant: tenant, process: process, to: gob.NewEncoder(in), from: gob.NewDecoder(out)}
	if err := r.to.Encode(o); err != nil {
		r.stop()
		return nil, fmt.Errorf("starting a renderer: %w", err)
	}
	return r, nil
}

func (p *pool) take(suits func(*rest) bool) *renderer {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.idle, suits)
	if at < 0 {
		return nil
	}
	r := p.idle[at].renderer
	p.idle = slices.Delete(p.idle, at, at+1)
	return r
}

func (p *pool) put(r *renderer) {
	spell := &rest{r}
	p.mu.Lock()
	p.idle = append(p.idle, spell)
	surplus := len(p.idle) > maxRenderers
	p.mu.Unlock()
	if surplus {
		p.take(func(*rest) bool { return true }).stop()
	}
	time.AfterFunc(idleLife, func() { p.take(func(idle *rest) bool { return idle == spell }).stop() })
}

// follow serves the renderer's requests for files, up to its outcome. It fails if the renderer dies.
func (r *renderer) follow(read readFile) (message, error) {
	for {
		var m message
		if err := r.from.Decode(&m); err != nil || m.Wanted == "" {
			return m, err
		}
		if err := r.to.Encode(outcome(read(m.Wanted))); err != nil {
			return m, err
		}
	}
}

// stop does nothing for nil.
func (r *renderer) stop() {
	if r != nil {
		_ = r.process.Process.Kill()
		_ = r.process.Wait() // which tells of the signal
	}
}
