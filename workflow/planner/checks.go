package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

func planCheckStatus(b *builder, p *parameters) error {
	return b.sweeper().checkAndReport(p, lifecycle.CheckStatus, graph.ReportBroken)
}

func planCheckDrift(b *builder, p *parameters) error {
	return b.sweeper().checkAndReport(p, lifecycle.CheckDrift, graph.ReportDrift)
}

func (b sweeper) checkAndReport(p *parameters, operation string, report graph.ContinuationKind) error {
	selected, err := filter(b.topology, p)
	if err == nil {
		b.check(selected, operation, p.flag("run_by_dependency_order", false))
	}
	if err == nil && p.flag("report", true) {
		b.then(report, graph.Continuation{Instances: slices.Sorted(maps.Keys(selected))})
	}
	return err
}

// check looks only at started instances: the others are known to be amiss.
func (b sweeper) check(selected selection, operation string, ordered bool) {
	records, chains := b.topology.Records(), map[plan.InstanceID]*chain{}
	for _, record := range records {
		if !selected[record.ID] || record.State != lifecycle.Started {
			continue
		}
		c := b.begin(record, "")
		c.step(graph.Task{Operation: operation, Check: true})
		for i := 0; operation == lifecycle.CheckDrift && i < len(record.Links); i++ {
			c.step(graph.Task{Operation: lifecycle.CheckLink, Check: true, Link: &graph.Link{Link: record.Links[i]}})
			c.step(
				graph.Task{Operation: lifecycle.CheckLink, Check: true, Link: &graph.Link{Link: record.Links[i], OnTarget: true}})
		}
		chains[record.ID] = c.end("")
	}
	if ordered {
		b.orderAfterTargets(records, chains)
	}
}

func describeBroken(record *model.Instance) []string {
	switch {
	case record.State != lifecycle.Started:
		return []string{"it is " + string(record.State)}
	case record.Broken != "":
		return []string{record.Broken}
	}
	return nil
}

func describeDrift(record *model.Instance) (lines []string) {
	for _, drift := range record.Drift {
		if drift.Field == "" {
			lines = append(lines, drift.Actual)
		} else {
			lines = append(lines, fmt.Sprintf("%s is %s, and should be %s", drift.Field, drift.Actual, drift.Wanted))
		}
	}
	return lines
}

// report fails if there are findings, so that an exit code can tell.
func (b sweeper) report(ids []plan.InstanceID, verdict string, describe func(*model.Instance) []string) error {
	const shown = 50
	var lines []string
	count := 0
	for _, id := range ids {
		findings := describe(b.topology.Record(id))
		count += min(len(findings), 1)
		for _, finding := range findings {
			lines = append(lines, fmt.Sprintf("  %s: %s", id, finding))
		}
	}
	if count == 0 {
		return nil
	}
	if len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("  and %d more", len(lines)-shown))
	}
	return errors.New(fmt.Sprintf("%s: %d of %d instances\n", verdict, count, len(ids)) + strings.Join(lines, "\n"))
}
