package openstack

import (
	"context"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

var aggregate = &resource{
	kind: cloud.Aggregate, label: "aggregate",
	prepare: func(_ context.Context, _ *step, body cloud.Object) error {
		delete(body, "hosts")
		delete(body, "metadata")
		return nil
	},
	finish: func(ctx context.Context, s *step, _ cloud.Object) error {
		if s.dialect == modern {
			return nil // configure follows
		}
		return configureAggregate(ctx, s)
	},
	// Nova deletes only an aggregate that is empty.
	release: func(ctx context.Context, s *step) error {
		if s.retained() || s.id() == "" {
			return nil
		}
		return cloud.IgnoreGone(changeHosts(ctx, s, func([]string) []string { return nil }))
	},
	published: []string{"hosts"},
}

func configureAggregate(ctx context.Context, s *step) error {
	if isExternal(s.Call.Self) || s.Adopting() {
		return nil
	}
	given := cloud.Object{"hosts": s.Properties["hosts"], "metadata": s.Properties["metadata"]}
	for key := range given {
		if override := s.inputs.Object("args")[key]; override != nil {
			given[key] = override
		}
	}
	if err := setAggregateMetadata(ctx, s, given); err != nil {
		return err
	}
	return includeHosts(ctx, s, given)
}

func setAggregateMetadata(ctx context.Context, s *step, source cloud.Object) error {
	body := cloud.Object{"metadata": source["metadata"]}
	if err := textValues(body, "metadata"); err != nil || len(body.Object("metadata")) == 0 {
		return err
	}
	_, err := s.Do(ctx, cloud.Aggregate, s.id(), http.MethodPost, "action", cloud.Object{"set_metadata": body})
	return err
}

func updateAggregate(ctx context.Context, s *step) error {
	args := s.inputs.Object("args")
	if err := setAggregateMetadata(ctx, s, args); err != nil || len(args) == 1 && args["metadata"] != nil {
		return err
	}
	delete(args, "metadata")
	return aggregate.update(ctx, s)
}

func addHosts(ctx context.Context, s *step) error { return includeHosts(ctx, s, s.inputs) }

func includeHosts(ctx context.Context, s *step, source cloud.Object) error {
	return changeHosts(ctx, s, func(hosts []string) []string { return append(hosts, value.Strings(source["hosts"])...) })
}

func removeHosts(ctx context.Context, s *step) error {
	return changeHosts(ctx, s, func(hosts []string) []string {
		return slices.DeleteFunc(hosts, func(host string) bool {
			return slices.Contains(value.Strings(s.inputs["hosts"]), host)
		})
	})
}

// changeHosts gives an aggregate the hosts that edit returns for those that it has.
func changeHosts(ctx context.Context, s *step, edit func([]string) []string) error {
	found, err := s.Get(ctx, cloud.Aggregate, s.id())
	if err != nil {
		return err
	}
	has := value.Strings(found["hosts"])
	wants := slices.Compact(slices.Sorted(slices.Values(edit(slices.Clone(has)))))
	for _, host := range slices.Concat(has, wants) {
		action := "add_host"
		if !slices.Contains(wants, host) {
			action = "remove_host"
		} else if slices.Contains(has, host) {
			continue
		}
		_, err := s.Do(ctx, cloud.Aggregate, s.id(), http.MethodPost, "action",
			cloud.Object{action: cloud.Object{"host": host}})
		if err != nil {
			return err
		}
	}
	s.runtime()["hosts"] = listOf(wants)
	return nil
}
