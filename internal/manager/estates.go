package manager

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
)

// Estates takes over what a Cloudify manager holds.
//
// An adoption is first tried on an overlay of the store, which finds all that is refused. Only then is it made.
// Each record arrives in a transaction of its own and is known again by its source, so a repeat goes on from there.
type Estates struct {
	records
	executions *Executions
	config     Config
	// engine is what the manager's executor was made with.
	engine workflow.Config
	// turn lets one adoption run at a time.
	turn chan struct{}
}

// EstateAdoption asks for a snapshot's records.
type EstateAdoption struct {
	Snapshot *io.SectionReader
	Scope    estate.Scope
	// HashSalt is the source's, without which its hashes of passwords are of no use.
	HashSalt string
	Preview  bool
	// SkipRefused takes the rest where a refusal would stop all.
	SkipRefused bool
}

// Outcome is what a Finding says of a record.
type Outcome string

// Each record is Taken, Refreshed, Kept, Left or Refused. The other outcomes add to that.
const (
	Taken     Outcome = "taken"
	Refreshed Outcome = "refreshed"
	Kept      Outcome = "kept"
	Left      Outcome = "left"
	Refused   Outcome = "refused"
	Blocked   Outcome = "blocked"
	Drifted   Outcome = "drifted"
	Noted     Outcome = "noted"
)

// Finding is one thing that an adoption has to say of a record.
type Finding struct {
	Outcome Outcome
	Kind    string
	estate.Key
	Reason string
}

// EstateReport tells what an adoption has done, or unless it was Applied, what it would do.
type EstateReport struct {
	Version  string
	Applied  bool
	Findings []Finding
}

// Adopt brings a snapshot's records here, with the deployments held. What is refused is in the report.
func (s *Estates) Adopt(ctx context.Context, who auth.Principal, request EstateAdoption) (EstateReport, error) {
	if err := who.Require(auth.Administer); err != nil {
		return EstateReport{}, err
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return EstateReport{}, ctx.Err()
	}
	source, err := estate.Open(ctx, request.Snapshot)
	if err != nil {
		return EstateReport{}, fault.New(fault.Invalid, "the snapshot cannot be read: %v", err)
	}
	if request.Scope.Deployment != "" {
		request.Scope.Tenant = cmp.Or(request.Scope.Tenant, estate.DefaultTenant)
	}
	if err := source.Narrow(request.Scope); err != nil {
		return EstateReport{}, fault.New(fault.NotFound, "%v", err)
	}
	found, verdicts, err := s.try(ctx, source, request.HashSalt)
	report := EstateReport{Version: source.Version, Findings: found}
	refused := slices.ContainsFunc(found, func(f Finding) bool { return f.Outcome == Refused })
	if err != nil || request.Preview || refused && !request.SkipRefused {
		return report, err
	}
	in := s.newIntake(s.records, source, request.HashSalt)
	in.blueprintOwners = verdicts.blueprintOwners
	if err := in.bringShared(ctx); err != nil {
		return report, err
	}
	report.Applied = true
	return report, in.bringDeployments(ctx, verdicts)
}

// try changes nothing.
func (s *Estates) try(ctx context.Context, source *estate.Estate, hashSalt string) ([]Finding, *verdicts, error) {
	scratch := &archive.Spool{Folder: s.config.Scratch}
	defer scratch.Close()
	engine := s.engine
	engine.Store = s.store.Overlay(scratch)
	executor := workflow.New(engine)
	defer executor.Close()
	in := s.newIntake(records{engine.Store, executor}, source, hashSalt)
	if err := in.bringShared(ctx); err != nil {
		return nil, nil, err
	}
	verdicts, err := in.judgeDeployments(ctx, s.store)
	for tenant, kinds := range source.Unread {
		for kind := range kinds {
			reason := "no adoption brings these"
			if kind == estate.UnreadWorkdirs {
				reason = "a manager before 6.3 does not give them out: if plugins keep state there, upgrade it first"
			}
			in.add(Left, "records", estate.Key{Tenant: tenant, ID: kind}, reason)
		}
	}
	return in.sorted(), verdicts, err
}

// intake brings an estate into one store: the real one, or its overlay.
type intake struct {
	records
	*findings
	compiler *compiler
	uploads  *Plugins
	// builtIn are the plugins that need no upload.
	builtIn  plugins.Set
	source   *estate.Estate
	hashSalt string
	// blueprintOwners has the mark of the Component that uploaded each, where one did.
	blueprintOwners map[estate.Key]string
	// unusable tells why each blueprint that was left could not be taken.
	unusable map[estate.Key]string
	// undecided has the tenants that run deployments, and have been neither trusted nor confined.
	undecided map[string]bool
	// sitesHere has the source's sites that are here, the global ones under no tenant.
	sitesHere map[estate.Key]bool
	// groupsOf has the groups that each deployment arrives in.
	groupsOf map[estate.Key][]string
}

func (s *Estates) newIntake(into records, source *estate.Estate, hashSalt string) *intake {
	scratch, logger := s.config.Scratch, s.config.Logger
	return &intake{
		records: into, findings: &findings{}, source: source, hashSalt: hashSalt, builtIn: s.engine.Plugins,
		compiler: &compiler{records: into, options: s.config.Compiler, scratch: scratch, logger: logger},
		uploads:  &Plugins{records: into, builtIn: s.config.Plugins, scratch: scratch, logger: logger},
		unusable: map[estate.Key]string{}, undecided: map[string]bool{},
		sitesHere: map[estate.Key]bool{}, groupsOf: map[estate.Key][]string{},
	}
}

// bringShared brings all that deployments need, each kind after those that it needs itself.
func (in *intake) bringShared(ctx context.Context) error {
	tenants := slices.SortedFunc(maps.Keys(in.source.Tenants), estate.CompareTenants)
	steps := []func() error{
		func() error { return in.accounts().findUndecided(ctx) },
		func() error { return forEach(ctx, tenants, in.accounts().bringTenant) },
		func() error {
			return forEach(ctx, slices.Collect(maps.Values(in.source.UserGroups)), in.accounts().bringUserGroup)
		},
		func() error {
			return forEach(ctx, slices.Collect(maps.Values(in.source.Users)), in.accounts().bringUser)
		},
		func() error {
			return forEach(ctx, slices.Collect(maps.Values(in.source.Secrets)), in.accounts().bringSecret)
		},
		func() error { return in.library().bringPlugins(ctx) },
		func() error { return in.library().bringBlueprints(ctx) },
		func() error { return in.fleets().bring(ctx) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// actingFor is an administrator who makes things in the name of a record's creator.
func (in *intake) actingFor(o estate.Origin) auth.Principal {
	return auth.Principal{Tenant: o.Tenant, User: in.accounts().idOf(o.CreatedBy), Admin: true}
}

func visibilityOf(o estate.Origin) store.Visibility {
	if v := store.Visibility(o.Visibility); v == store.Global || v == store.Shared {
		return v
	} else if v == "" {
		return store.Shared
	}
	return store.Private
}

// findings is safe for concurrent use.
type findings struct {
	mu  sync.Mutex // guards all
	all []Finding
}

func (f *findings) add(outcome Outcome, kind string, key estate.Key, reason string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.all = append(f.all, Finding{outcome, kind, key, reason})
}

// leaveIfRefused notes a refusal as the reason why a record stays behind, and returns any other error.
func (f *findings) leaveIfRefused(kind string, key estate.Key, err error) error {
	if !fault.IsRefusal(err) {
		return err
	}
	f.add(Left, kind, key, err.Error())
	return nil
}

func (f *findings) sorted() []Finding {
	outcomes := []Outcome{Taken, Refreshed, Kept, Noted, Drifted, Blocked, Left, Refused}
	kinds := []string{
		"tenant", "user group", "user", "secret", "plugin", "blueprint",
		"site", "blueprint filter", "deployment filter", "group", "deployment", "schedule", "agent", "records",
	}
	slices.SortFunc(f.all, func(a, b Finding) int {
		return cmp.Or(
			slices.Index(outcomes, a.Outcome)-slices.Index(outcomes, b.Outcome),
			slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind),
			strings.Compare(a.Reason, b.Reason), strings.Compare(a.Tenant, b.Tenant), strings.Compare(a.ID, b.ID))
	})
	return slices.Compact(f.all)
}
