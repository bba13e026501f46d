package pep440_test

import (
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/internal/pep440"
)

func versions(t *testing.T, list string) (all []pep440.Version) {
	t.Helper()
	for text := range strings.FieldsSeq(list) {
		v, err := pep440.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, v)
	}
	return all
}

func TestVersionsAreOrderedAsPipOrdersThem(t *testing.T) {
	rising := versions(t, "0.9 1.dev0 1.0.dev456 1.0a1 1.0a2.dev456 1.0a12 1.0b2 1.0b2.post345 1.0rc1 1.0 1.0+abc "+
		"1.0.post456.dev34 1.0.post456 1.0.15 1.2 1.10 1!0.1")
	for i := 1; i < len(rising); i++ {
		if rising[i-1].Compare(rising[i]) >= 0 || rising[i].Compare(rising[i-1]) <= 0 {
			t.Errorf("%s is not before %s", rising[i-1], rising[i])
		}
	}
}

func TestARangeChoosesTheNewestThatItAllows(t *testing.T) {
	all := versions(t, "1.2 1.10.0 1.10.3 2.0rc1 2.0 2.0.post1 2.5.1 3.0.dev1")
	for text, want := range map[string]string{
		"": "2.5.1", "1.10": "1.10.0", "=1.2.0": "1.2", ">= 1.2, <2": "1.10.3", "<=2": "2.0", "~=1.10.0": "1.10.3",
		"~=2.0": "2.5.1", "==1.*": "1.10.3", "!=2.*,<3": "1.10.3", ">2.5.1": "3.0.dev1", ">=2.0rc1": "3.0.dev1",
		">2,<2.5": "none", "4": "none",
	} {
		r, err := pep440.ParseRange(text)
		if err != nil {
			t.Fatal(err)
		}
		got := "none"
		if i := r.Newest(all); i >= 0 {
			got = all[i].String()
		}
		if got != want {
			t.Errorf("%q chose %s, want %s", text, got, want)
		}
	}
}

func TestWhatIsNoRangeIsRefused(t *testing.T) {
	for _, text := range []string{"latest", ">=", "~=1", ">1.*", "1.0 2.0", "=>1"} {
		if _, err := pep440.ParseRange(text); err == nil {
			t.Errorf("%q was taken for a range", text)
		}
	}
}
