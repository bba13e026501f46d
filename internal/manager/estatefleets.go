package manager

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/store"
)

// fleetIntake brings sites, filters and groups. Each deployment later arrives with its site and its groups.
type fleetIntake struct{ *intake }

func (in *intake) fleets() fleetIntake { return fleetIntake{in} }

func (in fleetIntake) bring(ctx context.Context) error {
	return cmp.Or(
		in.bringSites(ctx),
		in.bringFilters(ctx, "blueprint filter", in.source.BlueprintFilters, newBlueprintFilters(in.records)),
		in.bringFilters(ctx, "deployment filter", in.source.DeploymentFilters, newDeploymentFilters(in.records)),
		in.bringGroups(ctx))
}

// bringNamed leaves a record of that name as it is. It tells whether there is one now.
func bringNamed[T store.NamedRecord](
	ctx context.Context, in *intake, kind string, key estate.Key, from estate.Origin, table named[T],
	put func(*store.Tx, auth.Principal, store.Named) error,
) (there bool, err error) {
	who, outcome := in.actingFor(from), Taken
	err = in.store.Update(ctx, func(tx *store.Tx) error {
		if _, err := table.read(&tx.View, who, key.ID); !errors.Is(err, store.ErrNotFound) {
			outcome = Kept
			return err
		}
		head, err := table.newHead(&tx.View, who, key.ID)
		if err != nil {
			return err
		}
		head.CreatedAt, head.Visibility = cmp.Or(from.CreatedAt.Time, time.Now()), visibilityOf(from)
		return put(tx, who, head)
	})
	if err == nil {
		in.add(outcome, kind, key, "")
	}
	return err == nil, in.leaveIfRefused(kind, key, err)
}

func (in fleetIntake) bringSites(ctx context.Context) error {
	for key, s := range in.source.Sites {
		there, err := bringNamed(ctx, in.intake, "site", key, s.Origin, siteRecords,
			func(tx *store.Tx, who auth.Principal, head store.Named) error {
				_, err := putSite(tx, who, &store.Site{Named: head}, SiteChange{Location: &s.Location})
				return err
			})
		if err != nil {
			return err
		}
		if s.Global() {
			key.Tenant = ""
		}
		in.sitesHere[key] = there
	}
	return nil
}

func (in fleetIntake) bringFilters(
	ctx context.Context, kind string, all map[estate.Key]*estate.Filter, service *Filters,
) error {
	for key, f := range all {
		_, err := bringNamed(ctx, in.intake, kind, key, f.Origin, service.stored,
			func(tx *store.Tx, who auth.Principal, head store.Named) error {
				return service.put(tx, who, &store.StoredFilter{Named: head}, FilterChange{Rules: f.Rules})
			})
		if err != nil {
			return err
		}
	}
	return nil
}

func (in fleetIntake) bringGroups(ctx context.Context) error {
	for _, key := range estate.Keys(in.source.Groups) {
		g := in.source.Groups[key]
		inputs, badInputs := mappingOf(g.Inputs)
		change := GroupChange{Description: &g.Description, Labels: labelsFrom(g.Labels), Inputs: &dsl.Inputs{Values: inputs}}
		if g.Blueprint != "" && in.library().whyUnusable(g.Tenant, g.Blueprint) != "" {
			in.add(Noted, "group", key, "its default blueprint does not come along")
		} else {
			change.Blueprint = g.Blueprint
		}
		there, err := bringNamed(ctx, in.intake, "group", key, g.Origin, groupRecords,
			func(tx *store.Tx, who auth.Principal, head store.Named) error {
				if head.Visibility == store.Global {
					head.Visibility = store.Shared
				}
				record := &store.DeploymentGroup{Named: head, Made: g.Made}
				return cmp.Or(sourcesFault(badInputs), change.applyTo(&tx.View, who, record), groupRecords.put(tx, who, record, ""))
			})
		if err != nil {
			return err
		}
		for i := 0; there && i < len(g.Members); i++ {
			member := estate.Key{Tenant: key.Tenant, ID: g.Members[i]}
			in.groupsOf[member] = append(in.groupsOf[member], key.ID)
		}
	}
	return nil
}

// siteOf is "" unless the deployment's site is here.
func (in fleetIntake) siteOf(d *estate.Deployment) string {
	if in.sitesHere[estate.Key{Tenant: d.Tenant, ID: d.Site}] || in.sitesHere[estate.Key{ID: d.Site}] {
		return d.Site
	}
	return ""
}
