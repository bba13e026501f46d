package diamond

import (
	"context"
	"fmt"
	"math"
	"os"
	"regexp"

	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// group is the processes whose figures are added up under one name.
type group struct {
	name     string
	agent    bool
	patterns map[string][]*regexp.Regexp
}

var traits = map[string]func(*process.Process, context.Context) (string, error){
	"name":    (*process.Process).NameWithContext,
	"exe":     (*process.Process).ExeWithContext,
	"cmdline": (*process.Process).CmdlineWithContext,
}

func processes(config value.Map) (measure, error) {
	declared, err := runner.Mapping(config, "process")
	var groups []group
	for name, entry := range declared {
		rules, _ := entry.(map[string]any)
		g := group{name: name, agent: runner.Flag(rules["selfmon"], false), patterns: map[string][]*regexp.Regexp{}}
		for trait := range traits {
			for _, text := range list(rules[trait]) {
				pattern, err := regexp.Compile(text)
				if err != nil {
					return nil, fmt.Errorf("process.%s.%s: %w", name, trait, err)
				}
				g.patterns[trait] = append(g.patterns[trait], pattern)
			}
		}
		groups = append(groups, g)
	}
	return func(ctx context.Context, r *reading) {
		pids, _ := process.PidsWithContext(ctx)
		for _, g := range groups {
			g.measure(ctx, r, pids)
		}
	}, err
}

func (g group) has(ctx context.Context, p *process.Process) bool {
	for trait, patterns := range g.patterns {
		text, _ := traits[trait](p, ctx)
		for _, pattern := range patterns {
			if pattern.MatchString(text) {
				return true
			}
		}
	}
	return g.agent && int(p.Pid) == os.Getpid()
}

// measure gives zeros for a group with no process, so that a policy sees the
// load end.
func (g group) measure(ctx context.Context, r *reading, pids []int32) {
	sums := map[string]float64{"workers_count": 0, "cpu_percent": 0, "memory_info.rss": 0}
	for _, pid := range pids {
		p := &process.Process{Pid: pid}
		if !g.has(ctx, p) {
			continue
		}
		sums["workers_count"]++
		if times, err := p.TimesWithContext(ctx); err == nil {
			sums["cpu_times.user"] += times.User
			sums["cpu_times.system"] += times.System
			if busy := r.growth(fmt.Sprint(g.name, " ", pid), times.User+times.System); !math.IsNaN(busy) {
				sums["cpu_percent"] += 100 * busy
			}
		}
		if used, err := p.MemoryInfoWithContext(ctx); err == nil {
			sums["memory_info.rss"] += float64(used.RSS)
			sums["memory_info.vms"] += float64(used.VMS)
		}
		threads, _ := p.NumThreadsWithContext(ctx)
		sums["num_threads"] += float64(threads)
	}
	if all, err := mem.VirtualMemoryWithContext(ctx); err == nil {
		sums["memory_percent"] = 100 * sums["memory_info.rss"] / float64(all.Total)
	}
	for name, sum := range sums {
		r.gauge(g.name+"."+name, sum)
	}
}
