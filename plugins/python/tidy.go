package python

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/cfy-go/cfy-go/plugins/internal/runfolder"
)

// idleLife is how long an interpreter, and the copy of a working folder, are kept after their last use.
const idleLife = 5 * time.Minute

// Recover has what an earlier runtime left behind cleared away, as soon as no execution wants it.
func (r *Runtime) Recover() {
	if exists(r.config.Dir) {
		r.wakeJanitor()
	}
}

// Forget clears away the folders of a deployment that has been deleted, without waiting for them to be idle.
func (r *Runtime) Forget(ctx context.Context, tenant, id string) {
	if d := (deployment{tenant, id}); exists(r.temp(d)) {
		r.used.Delete(d)
		r.tidy(ctx, idleLife)
	}
}

func (r *Runtime) keepTidy(ctx context.Context) {
	for ticks := time.Tick(idleLife / 10); ; {
		r.tidy(ctx, idleLife)
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// tidy ends the processes that nobody will collect, and clears away what has been idle for a time.
func (r *Runtime) tidy(ctx context.Context, idle time.Duration) {
	r.interpreters.endIdle(idle)
	r.tidying.Lock()
	defer r.tidying.Unlock()
	busy, err := r.endAbandoned(ctx)
	err = errors.Join(err, r.dropFolders(ctx, busy, idle), r.environments.removeUnused())
	if err != nil && ctx.Err() == nil {
		r.config.Logger.Warn("the folder of Python plugins was not tidied", "error", err)
	}
}

// endAbandoned returns the deployments that still have a process.
func (r *Runtime) endAbandoned(ctx context.Context) (busy map[deployment]bool, err error) {
	busy = map[deployment]bool{}
	var abandoned []runfolder.Session
	entries, _ := os.ReadDir(r.processes())
	for _, entry := range entries {
		p, unread := readProcess(filepath.Join(r.processes(), entry.Name()))
		_, taken := r.taken.Load(p.folder)
		if taken || unread == nil && r.config.Unfinished != nil && r.config.Unfinished(ctx, p.Execution) {
			busy[p.deployment] = true
			continue
		}
		abandoned = append(abandoned, p.session())
		err = errors.Join(err, p.remove())
	}
	runfolder.EndSessions(abandoned...)
	return busy, err
}

// dropFolders removes local copies, which may hold secrets in clear.
func (r *Runtime) dropFolders(ctx context.Context, busy map[deployment]bool, idle time.Duration) (err error) {
	names, _ := fs.Glob(os.DirFS(r.temp(deployment{})), "*/*")
	for _, name := range names {
		d := deployment{path.Dir(name), path.Base(name)}
		if used, known := r.used.Load(d); busy[d] || known && time.Since(used.(time.Time)) < idle {
			continue
		}
		if r.config.Workdirs != nil {
			if kept := r.config.Workdirs.Drop(ctx, d.Tenant, d.ID, r.workdir(d)); kept != nil {
				err = errors.Join(err, kept)
				continue
			}
		}
		r.used.Delete(d)
		err = errors.Join(err, os.RemoveAll(r.temp(d)))
	}
	return err
}
