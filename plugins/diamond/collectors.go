package diamond

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/net"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// measure leaves out what the host does not tell.
type measure func(context.Context, *reading)

// kinds are the collectors by Diamond's names, with the paths that lead their metrics.
var kinds = map[string]struct {
	path string
	open func(config value.Map) (measure, error)
}{
	"CPUCollector":              {"cpu", processors},
	"MemoryCollector":           {"memory", fixed(memory)},
	"LoadAverageCollector":      {"loadavg", fixed(loadAverage)},
	"DiskUsageCollector":        {"iostat", diskTraffic},
	"DiskSpaceCollector":        {"diskspace", fixed(diskSpace)},
	"NetworkCollector":          {"network", network},
	"ProcessResourcesCollector": {"process", processes},
}

func fixed(m measure) func(value.Map) (measure, error) {
	return func(value.Map) (measure, error) { return m, nil }
}

// list reads a setting that is a list, or text with commas.
func list(setting any) (items []string) {
	for _, text := range value.Strings(setting) {
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// processors gives percentages of one core, so a total may pass 100 unless
// normalize is set.
func processors(config value.Map) (measure, error) {
	perCore, normalize := runner.Flag(config["percore"], true), runner.Flag(config["normalize"], false)
	return func(ctx context.Context, r *reading) {
		times, _ := cpu.TimesWithContext(ctx, false)
		cores, _ := cpu.TimesWithContext(ctx, true)
		if perCore {
			times = append(times, cores...)
		}
		for _, t := range times {
			name, scale := strings.TrimPrefix(t.CPU, "cpu-"), 100.0
			if name == "total" && normalize {
				scale /= float64(len(cores))
			}
			for state, seconds := range map[string]float64{
				"user": t.User, "nice": t.Nice, "system": t.System, "idle": t.Idle, "iowait": t.Iowait,
				"irq": t.Irq, "softirq": t.Softirq, "steal": t.Steal, "guest": t.Guest, "guest_nice": t.GuestNice,
			} {
				r.gauge(name+"."+state, scale*r.growth(name+"."+state, seconds))
			}
		}
	}, nil
}

func memory(ctx context.Context, r *reading) {
	m, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return
	}
	for name, bytes := range map[string]uint64{
		"MemTotal":     m.Total,
		"MemFree":      m.Free,
		"MemAvailable": m.Available,
		"Buffers":      m.Buffers,
		"Cached":       m.Cached - m.Sreclaimable,
		"Active":       m.Active,
		"Inactive":     m.Inactive,
		"Dirty":        m.Dirty,
		"Shmem":        m.Shared,
		"Committed_AS": m.CommittedAS,
		"SwapTotal":    m.SwapTotal,
		"SwapFree":     m.SwapFree,
		"SwapCached":   m.SwapCached,
		"VmallocTotal": m.VmallocTotal,
		"VmallocUsed":  m.VmallocUsed,
		"VmallocChunk": m.VmallocChunk,
	} {
		r.gauge(name, float64(bytes))
	}
}

func loadAverage(ctx context.Context, r *reading) {
	if average, err := load.AvgWithContext(ctx); err == nil {
		cores, _ := cpu.CountsWithContext(ctx, true)
		for minutes, v := range map[string]float64{"01": average.Load1, "05": average.Load5, "15": average.Load15} {
			r.gauge(minutes, v)
			r.gauge(minutes+"_normalized", v/float64(cores))
		}
	}
	if counts, err := load.MiscWithContext(ctx); err == nil {
		r.gauge("processes_running", float64(counts.ProcsRunning))
		r.gauge("processes_total", float64(counts.ProcsTotal))
	}
}

func diskTraffic(config value.Map) (measure, error) {
	devices, err := regexp.Compile(`^(?:` +
		cmp.Or(runner.Text(config["devices"]), `(md\d+|dm-\d+|(s|x?v)d[a-z]+\d*|nvme\d+n\d+(p\d+)?)$`) + `)`)
	return func(ctx context.Context, r *reading) {
		disks, _ := disk.IOCountersWithContext(ctx)
		for name, d := range disks {
			if !devices.MatchString(name) {
				continue
			}
			r.rate(name+".reads_per_second", d.ReadCount)
			r.rate(name+".writes_per_second", d.WriteCount)
			r.rate(name+".read_byte_per_second", d.ReadBytes)
			r.rate(name+".write_byte_per_second", d.WriteBytes)
			r.rate(name+".iops", d.ReadCount+d.WriteCount)
			r.gauge(name+".io_in_progress", float64(d.IopsInProgress))
			r.gauge(name+".util_percentage", r.growth(name+".busy", float64(d.IoTime))/10)
		}
	}, err
}

func diskSpace(ctx context.Context, r *reading) {
	partitions, _ := disk.PartitionsWithContext(ctx, false)
	for _, partition := range partitions {
		usage, err := disk.UsageWithContext(ctx, partition.Mountpoint)
		if err != nil {
			continue
		}
		name := strings.NewReplacer("/", "_", ".", "_").Replace(partition.Mountpoint)
		if name == "_" {
			name = "root"
		}
		free := float64(usage.Total - usage.Used)
		r.gauge(name+".byte_used", float64(usage.Used))
		r.gauge(name+".byte_free", free)
		r.gauge(name+".byte_avail", float64(usage.Free))
		r.gauge(name+".byte_percentfree", 100*free/float64(usage.Total))
		r.gauge(name+".inodes_used", float64(usage.InodesUsed))
		r.gauge(name+".inodes_free", float64(usage.InodesFree))
	}
}

// network gives each counter's rise since the round before, as Diamond does.
func network(config value.Map) (measure, error) {
	prefixes := list(config["interfaces"])
	if len(prefixes) == 0 {
		prefixes = []string{"eth", "bond", "em", "p1p", "en"}
	}
	return func(ctx context.Context, r *reading) {
		interfaces, _ := net.IOCountersWithContext(ctx, true)
		for _, n := range interfaces {
			if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(n.Name, prefix) }) {
				continue
			}
			for name, counter := range map[string]uint64{
				"rx_byte":    n.BytesRecv,
				"rx_bit":     8 * n.BytesRecv,
				"rx_packets": n.PacketsRecv,
				"rx_errors":  n.Errin,
				"rx_drop":    n.Dropin,
				"tx_byte":    n.BytesSent,
				"tx_bit":     8 * n.BytesSent,
				"tx_packets": n.PacketsSent,
				"tx_errors":  n.Errout,
				"tx_drop":    n.Dropout,
			} {
				r.gauge(n.Name+"."+name, r.seconds*r.growth(n.Name+"."+name, float64(counter)))
			}
		}
	}, nil
}
