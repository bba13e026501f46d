package cloudify

import (
	"context"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/filter"
)

type search struct {
	Rules []client.FilterRule `json:"filter_rules"`
}

// addSearch lets a listing be asked with rules too.
func addSearch[T any](s *router, path string, page pager[T]) {
	s.audited["POST "+client.BasePath+"/searches"+path] = false
	route(s, auth.View, "POST /searches"+path, http.StatusOK,
		func(ctx context.Context, c caller, in *bodyOnly[search]) (client.List[T], error) {
			c.rules = rulesOf(in.Body.Rules)
			return page(ctx, c)
		})
}

// unlabelled answers a search of items that have no labels, and whose attributes are their fields.
func unlabelled[T any](page pager[T]) pager[T] {
	return func(ctx context.Context, c caller) (none client.List[T], _ error) {
		rules := c.rules
		if len(rules) == 0 {
			return page(ctx, c)
		} else if slices.ContainsFunc(rules, func(r filter.Rule) bool { return r.Type == filter.Label }) {
			return none, fault.New(fault.Invalid, "these have no labels: filter them by an attribute")
		}
		subjectOf := func(item T) filter.Subject {
			subject := filter.Subject{Attributes: map[string]string{}}
			for _, r := range rules {
				if f, err := lookUp[T](strings.ToLower(r.Key)); err == nil {
					subject.Attributes[strings.ToLower(r.Key)] = textOf(&item, f)
				}
			}
			return subject
		}
		example := filter.Subject{Attributes: map[string]string{}}
		for name := range fieldsOf(reflect.TypeFor[T]()) {
			example.Attributes[name] = ""
		}
		if err := filter.Check(rules, example); err != nil {
			return none, fault.New(fault.Invalid, "%v", err)
		}
		paging := url.Values{}
		for _, name := range []string{"_offset", "_size", "_get_all_results"} {
			if values := c.take(name); len(values) > 0 {
				paging[name] = values
			}
		}
		c.query.Set("_get_all_results", "true")
		all, err := page(ctx, c)
		if err != nil {
			return none, err
		}
		return selectPage(slices.DeleteFunc(all.Items, func(item T) bool {
			return !filter.Keeps(rules, subjectOf(item))
		}), paging)
	}
}

// like reads patterns of SQL, in which % stands for any text and _ for a character.
func like(patterns []string) (*regexp.Regexp, error) {
	alternatives := make([]string, len(patterns))
	for i, pattern := range patterns {
		alternatives[i] = strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(pattern))
	}
	compiled, err := regexp.Compile(`(?is)^(` + strings.Join(alternatives, "|") + `)$`)
	if err != nil {
		return nil, fault.New(fault.Invalid, "message must be UTF-8 text")
	}
	return compiled, nil
}
