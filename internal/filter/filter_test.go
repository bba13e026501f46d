package filter_test

import (
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/internal/filter"
)

var shop = filter.Subject{
	Labels:     map[string][]string{"env": {"prod"}, "team": {"a,b", "zoë"}},
	Attributes: map[string]string{"id": "shop-7", "site_name": ""},
}

func TestRulesAsTheyAreWritten(t *testing.T) {
	for ruleType, verdicts := range map[string]map[string]bool{
		filter.Label: {
			"env=prod": true, "env=[dev,prod]": true, "env=dev": false, `team=[a\,b,c]`: true, "team=zoë": true,
			"env!=dev": true, "env!=prod": false, "owner!=x": false, "owner is-not x": true, "env is-not prod": false,
			"owner is null": true, "env is null": false, "env is not null": true,
		},
		filter.Attribute: {
			"id=shop-7": true, "id!=[shop-7,x]": false, "id contains op": true, "id does-not-contain op": false,
			"id starts-with [x,shop]": true, "id ends-with 8": false, "id is not empty": true,
			"site_name is not empty": false, "site_name!=paris": true,
		},
	} {
		for text, want := range verdicts {
			rule, err := filter.Parse(ruleType, text)
			if err == nil {
				err = filter.Check([]filter.Rule{rule}, shop)
			}
			if err != nil {
				t.Errorf("%s: %v", text, err)
			} else if filter.Keeps([]filter.Rule{rule}, shop) != want || rule.String() != text {
				t.Errorf("%s is read as %s, and should give %v", text, rule, want)
			}
		}
	}
}

func TestBadRulesAreRefused(t *testing.T) {
	for _, text := range []string{"", "env", "env=", "env=[]", "=prod", "env is null x", "env contains p"} {
		if rule, err := filter.Parse(filter.Label, text); err == nil {
			t.Errorf("%q is read as %+v", text, rule)
		}
	}
	for want, rule := range map[string]filter.Rule{
		`type "tag"`:            {Type: "tag", Key: "a", Operator: "any_of"},
		`operator "like"`:       {Type: filter.Label, Key: "a", Operator: "like"},
		"has no key":            {Type: filter.Label, Operator: "is_null"},
		"use id, site_name":     {Type: filter.Attribute, Key: "colour", Operator: "is_not_empty"},
		`"a" needs a value`:     {Type: filter.Label, Key: "a", Operator: "is_not"},
		`"a" takes no value`:    {Type: filter.Label, Key: "a", Operator: "is_null", Values: []string{"b"}},
		"more than 1000 values": {Type: filter.Label, Key: "a", Operator: "any_of", Values: make([]string, 1001)},
	} {
		if err := filter.Check([]filter.Rule{rule}, shop); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", rule, err, want)
		}
	}
}
