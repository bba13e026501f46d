// Package python runs the operations of Cloudify's own Python plugins, with upstream's SDK.
//
// Each plugin has an environment, and in it an interpreter that is kept warm and forked for each call.
// The forked process owes nothing to this one: it asks for its work over a socket, sends the SDK's
// requests the same way, and reports its outcome. If this process dies it goes on, and waits for the next.
//
// Its Go names are not promised to users.
package python

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
)

// Name is that of the plugin which runs all Python plugins.
const Name = "python"

// Config is what a Runtime works with.
type Config struct {
	// Dir is the runtime's own folder. It is made when the first operation runs.
	Dir string
	// Workdirs is nil if the working folders are kept on this machine alone.
	Workdirs Workdirs
	// Unfinished tells whether an execution may still collect an operation's outcome. It is nil if none may.
	Unfinished func(ctx context.Context, execution string) bool
	Logger     *slog.Logger
}

// Workdirs makes deployments' working folders durable.
type Workdirs interface {
	// Restore brings the copy at path up to date. It returns the other paths that the folder has had.
	Restore(ctx context.Context, tenant, deployment, path string) (former []string, err error)
	// Save stores what has changed in that copy. An error that no retry can mend is plugins.Fatal.
	Save(ctx context.Context, tenant, deployment, path string) error
	// Drop removes the copy, unless that would lose something.
	Drop(ctx context.Context, tenant, deployment, path string) error
}

// Runtime runs operations. It starts nothing, and needs no Python, until it is given one.
type Runtime struct {
	config       Config
	environments *environments
	interpreters *interpreters
	socket       *socket

	// tidying is held for reading while an operation takes up its folders.
	tidying sync.RWMutex
	// taken holds the folders of the processes that an operation is following.
	taken sync.Map
	// used holds, for each deployment, the time at which its last operation ended.
	used sync.Map

	janitor     sync.WaitGroup
	wakeJanitor func()
	stopJanitor context.CancelFunc
}

// New returns a runtime, which the caller closes.
func New(config Config) *Runtime {
	if absolute, err := filepath.Abs(config.Dir); err == nil {
		config.Dir = absolute
	}
	launcher := &launcher{parent: filepath.Join(config.Dir, "launchers")}
	r := &Runtime{
		config:       config,
		environments: &environments{dir: filepath.Join(config.Dir, "environments"), launcher: launcher},
		interpreters: &interpreters{launcher: launcher, warm: map[interpreterKey]*interpreter{}},
		socket:       &socket{link: filepath.Join(config.Dir, "socket")},
	}
	ctx, stop := context.WithCancel(context.Background())
	r.wakeJanitor, r.stopJanitor = sync.OnceFunc(func() { r.janitor.Go(func() { r.keepTidy(ctx) }) }), stop
	return r
}

// Plugin returns the plugin that takes any function of a package. It belongs last in a set.
func (r *Runtime) Plugin() plugins.Plugin {
	resolve := func(declared plan.Plugin, function string) plugins.Operation {
		if !Packaged(declared) || !strings.Contains(function, ".") {
			return nil
		}
		return r.Run
	}
	// A confined tenant is given no code but what an administrator has allowed it.
	return plugins.Plugin{Name: Name, Confinable: true, Resolve: resolve, Workflow: r.resolveWorkflow}
}

// Packaged tells whether a declaration names code that is to be installed: a wagon's, or that at a URL.
func Packaged(declared plan.Plugin) bool {
	return declared.Package != "" || declared.Upload != "" || AtURL(declared)
}

// AtURL tells whether a declaration's source is to be downloaded.
func AtURL(declared plan.Plugin) bool { return strings.Contains(declared.Source, "://") }

// Close leaves running the operations that were cut off, and clears away all else.
func (r *Runtime) Close() {
	r.stopJanitor()
	r.janitor.Wait()
	r.socket.close()
	r.tidy(context.Background(), 0)
}
