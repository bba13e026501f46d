// Package filter has Cloudify's filter rules, which select blueprints and deployments by labels and attributes.
package filter

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// One filter may have so many rules, and so many values among them.
const (
	MaxRules  = 100
	MaxValues = 1000
)

// The types of rules.
const (
	Label     = "label"
	Attribute = "attribute"
)

// Rule is one condition. A filter keeps what meets all of its rules.
type Rule struct {
	Type     string   `json:"type"`
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

// Subject is what rules are held against.
type Subject struct {
	// Labels has its keys in lower case.
	Labels     map[string][]string
	Attributes map[string]string
	// Choices has all the values of each attribute that has only a few. Only Check reads it.
	Choices map[string][]string
}

type operator struct {
	// spelling is how a command line writes it.
	spelling    string
	takesValues bool
	// holds is given the values that the subject has for the rule's key, and the rule's own.
	holds func(has, wanted []string) bool
}

func anyPair(relation func(has, wanted string) bool) func(has, wanted []string) bool {
	return func(has, wanted []string) bool {
		return slices.ContainsFunc(has, func(text string) bool {
			return slices.ContainsFunc(wanted, func(value string) bool { return relation(text, value) })
		})
	}
}

func not(holds func(has, wanted []string) bool) func(has, wanted []string) bool {
	return func(has, wanted []string) bool { return !holds(has, wanted) }
}

func overlap(has, wanted []string) bool {
	return slices.ContainsFunc(has, func(text string) bool { return slices.Contains(wanted, text) })
}

func present(has, _ []string) bool { return len(has) > 0 }

var operators = map[string]map[string]operator{
	Label: {
		"any_of":      {"=", true, overlap},
		"not_any_of":  {"!=", true, func(has, wanted []string) bool { return len(has) > 0 && !overlap(has, wanted) }},
		"is_not":      {" is-not ", true, not(overlap)},
		"is_null":     {" is null", false, not(present)},
		"is_not_null": {" is not null", false, present},
	},
	Attribute: {
		"any_of":       {"=", true, overlap},
		"not_any_of":   {"!=", true, not(overlap)},
		"contains":     {" contains ", true, anyPair(strings.Contains)},
		"not_contains": {" does-not-contain ", true, not(anyPair(strings.Contains))},
		"starts_with":  {" starts-with ", true, anyPair(strings.HasPrefix)},
		"ends_with":    {" ends-with ", true, anyPair(strings.HasSuffix)},
		"is_not_empty": {" is not empty", false, func(has, _ []string) bool { return has[0] != "" }},
	},
}

// Check refuses rules that cannot be held against subjects like example.
func Check(rules []Rule, example Subject) error {
	if len(rules) > MaxRules {
		return fmt.Errorf("there are %d filter rules, and the most is %d", len(rules), MaxRules)
	}
	values := 0
	for _, r := range rules {
		values += len(r.Values)
		op, known := operators[r.Type][r.Operator]
		_, hasAttribute := example.Attributes[strings.ToLower(r.Key)]
		switch {
		case values > MaxValues:
			return fmt.Errorf("the filter rules have more than %d values in all", MaxValues)
		case operators[r.Type] == nil:
			return fmt.Errorf("there is no filter rule of type %q: use %s", r.Type, namesOf(operators))
		case !known:
			return fmt.Errorf("there is no filter rule for a %s with the operator %q: use %s",
				r.Type, r.Operator, namesOf(operators[r.Type]))
		case r.Key == "":
			return fmt.Errorf("a filter rule with the operator %s has no key", r.Operator)
		case r.Type == Attribute && !hasAttribute:
			return fmt.Errorf("there is no attribute %q to filter by: use %s", r.Key, namesOf(example.Attributes))
		case op.takesValues && len(r.Values) == 0:
			return fmt.Errorf("the filter rule for %q needs a value, as its operator is %s", r.Key, r.Operator)
		case !op.takesValues && len(r.Values) > 0:
			return fmt.Errorf("the filter rule for %q takes no value, as its operator is %s", r.Key, r.Operator)
		}
		if err := checkChoices(r, example.Choices[strings.ToLower(r.Key)]); err != nil {
			return err
		}
	}
	return nil
}

// checkChoices refuses a value that no subject can have, with which a rule would keep nothing or everything.
func checkChoices(r Rule, choices []string) error {
	if r.Type != Attribute || choices == nil || r.Operator != "any_of" && r.Operator != "not_any_of" {
		return nil
	}
	for _, value := range r.Values {
		if value != "" && !slices.Contains(choices, value) {
			return fmt.Errorf("%s is never %q: use %s", r.Key, value, strings.Join(choices, ", "))
		}
	}
	return nil
}

func namesOf[T any](named map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(named)), ", ")
}

// Keeps tells whether a subject meets rules that have passed Check.
func Keeps(rules []Rule, s Subject) bool {
	for _, r := range rules {
		key := strings.ToLower(r.Key)
		has := s.Labels[key]
		if r.Type == Attribute {
			has = []string{s.Attributes[key]}
		}
		if !operators[r.Type][r.Operator].holds(has, r.Values) {
			return false
		}
	}
	return true
}
