package cloudify

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// rule is one of Cloudify's filter rules.
type rule struct {
	// Type is "label" or "attribute".
	Type     string   `json:"type"`
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

type search struct {
	Rules []rule `json:"filter_rules"`
	// Constraints is refused unless it is empty.
	Constraints map[string]any `json:"constraints"`
}

// ruleParameter carries a search's rules, as JSON, to a listing's query.
const ruleParameter = "_rule"

// addSearch lets a listing be asked with rules too.
func addSearch[T any](s *router, path string, page pager[T]) {
	s.audited["POST "+client.BasePath+"/searches"+path] = false
	route(s, auth.View, "POST /searches"+path, http.StatusOK,
		func(ctx context.Context, c caller, in *bodyOnly[search]) (client.List[T], error) {
			const maxRules = 100
			if len(in.Body.Constraints) > 0 || len(in.Body.Rules) > maxRules {
				return client.List[T]{}, fault.New(fault.Invalid, "give at most %d filter_rules: constraints are not supported",
					maxRules)
			}
			for _, r := range in.Body.Rules {
				if r.Type == "label" && r.Operator == "any_of" && len(r.Values) == 1 {
					c.query.Add("_label", r.Key+":"+r.Values[0])
				} else {
					text, _ := json.Marshal(r) // it has only texts
					c.query.Add(ruleParameter, string(text))
				}
			}
			return page(ctx, c)
		})
}

func ruleTest[T any](text string) (func(*T) bool, error) {
	var r rule
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return nil, fault.New(fault.Invalid, "a filter rule is not valid: %v", err)
	}
	if r.Type == "label" {
		return labelTest[T](r)
	}
	f, err := lookUp[T](r.Key)
	if err != nil {
		return nil, err
	}
	operator, negated := strings.CutPrefix(r.Operator, "not_")
	if r.Operator == "is_not_empty" {
		operator, negated, r.Values = "any_of", true, []string{""}
	}
	holds := map[string]func(text, value string) bool{
		"any_of":      func(a, b string) bool { return a == b },
		"contains":    strings.Contains,
		"starts_with": strings.HasPrefix,
		"ends_with":   strings.HasSuffix,
	}[operator]
	if holds == nil || r.Type != "attribute" {
		return nil, fault.New(fault.Invalid, "there is no filter rule of type %q with the operator %q", r.Type, r.Operator)
	}
	return func(item *T) bool {
		return negated != slices.ContainsFunc(r.Values, func(value string) bool { return holds(textOf(item, f), value) })
	}, nil
}

func labelTest[T any](r rule) (func(*T) bool, error) {
	f, err := lookUp[T]("labels")
	passes := map[string]func(hasKey, hasValue bool) bool{
		"any_of":      func(_, hasValue bool) bool { return hasValue },
		"not_any_of":  func(hasKey, hasValue bool) bool { return hasKey && !hasValue },
		"is_not":      func(_, hasValue bool) bool { return !hasValue },
		"is_null":     func(hasKey, _ bool) bool { return !hasKey },
		"is_not_null": func(hasKey, _ bool) bool { return hasKey },
	}[r.Operator]
	if passes == nil {
		err = fault.New(fault.Invalid, "there is no filter rule for labels with the operator %q", r.Operator)
	}
	return func(item *T) bool {
		var hasKey, hasValue bool
		for _, label := range valueOf(item, f).([]client.Label) {
			if strings.EqualFold(label.Key, r.Key) {
				hasKey, hasValue = true, hasValue || slices.Contains(r.Values, label.Value)
			}
		}
		return passes(hasKey, hasValue)
	}, err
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
