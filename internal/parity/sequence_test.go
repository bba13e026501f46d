//go:build cloud

package parity

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"text/template"
)

// design says what one revision of testdata/stack.yaml.tmpl is like.
type design struct {
	NetworkTag, Resolver, OpenPort, SpareAddress, BackRange int
	WebLabel, AppLabel, VolumeLabel                         int
	WebScript, AppScript, DBScript                          int
	OtherImage, Large, PublicOnSpare                        bool
	AdminFirewall, Public, TwoApps, Attached                bool
	// Fails has the update fail after all its other work, and be rolled back.
	Fails bool
}

var firstDesign = design{Resolver: 2, OpenPort: 8000, SpareAddress: 20, Public: true, Attached: true}

func (d design) template(t *testing.T) string {
	parsed, err := template.ParseFiles("testdata/stack.yaml.tmpl")
	check(t, err)
	var text strings.Builder
	check(t, parsed.Execute(&text, d))
	return text.String()
}

type change struct {
	name  string
	apply func(*design)
}

var (
	replacements = []change{
		{"web's user data", func(d *design) { d.WebScript++ }},
		{"app's user data", func(d *design) { d.AppScript++ }},
		{"db's user data", func(d *design) { d.DBScript++ }},
		{"back_subnet's range", func(d *design) { d.BackRange++ }},
	}
	otherChanges = []change{
		{"network's tags", func(d *design) { d.NetworkTag++ }},
		{"subnet's resolver", func(d *design) { d.Resolver++ }},
		{"firewall's rule", func(d *design) { d.OpenPort++ }},
		{"spare_port's address", func(d *design) { d.SpareAddress++ }},
		{"web's metadata", func(d *design) { d.WebLabel++ }},
		{"web's image", func(d *design) { d.OtherImage = !d.OtherImage }},
		{"web's flavor", func(d *design) { d.Large = !d.Large }},
		{"app's metadata", func(d *design) { d.AppLabel++ }},
		{"volume's description", func(d *design) { d.VolumeLabel++ }},
		{"public's port", func(d *design) { d.PublicOnSpare = !d.PublicOnSpare }},
		{"admin_firewall comes or goes", func(d *design) { d.AdminFirewall = !d.AdminFirewall }},
		{"public comes or goes", func(d *design) { d.Public = !d.Public }},
		{"a member comes or goes", func(d *design) { d.TwoApps = !d.TwoApps }},
		{"attachment comes or goes", func(d *design) { d.Attached = !d.Attached }},
	}
)

// update leads from one design to another. One that fails leaves the first.
type update struct {
	from, to design
	changes  []string
}

func (u update) String() string {
	if u.to.Fails {
		return strings.Join(u.changes, ", ") + ", and then a failure"
	}
	return strings.Join(u.changes, ", ")
}

func TestTheSeedsPlayEachChangeAndRollBackEachReplacement(t *testing.T) {
	kept, undone := map[string]bool{}, map[string]bool{}
	for seed := range uint64(seeds) {
		updates, _ := sequenceOf(seed+1, firstDesign)
		for _, u := range updates {
			for _, name := range u.changes {
				kept[name], undone[name] = kept[name] || !u.to.Fails, undone[name] || u.to.Fails
			}
		}
	}
	for i, c := range slices.Concat(replacements, otherChanges) {
		if !kept[c.name] || i < len(replacements) && !undone[c.name] {
			t.Errorf("%s: kept %t, rolled back %t", c.name, kept[c.name], undone[c.name])
		}
	}
}

// sequenceOf returns a seed's updates, and the design that they leave.
func sequenceOf(seed uint64, start design) (updates []update, end design) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range 2 + random.IntN(8)/7 {
		u := update{from: start, to: start}
		choose := func(among []change, count int) {
			for _, i := range random.Perm(len(among))[:count] {
				among[i].apply(&u.to)
				u.changes = append(u.changes, among[i].name)
			}
		}
		if u.to.Fails = random.IntN(4) == 0; u.to.Fails {
			choose(replacements, 1+random.IntN(2))
		} else {
			choose(replacements, min(random.IntN(3), 1))
		}
		choose(otherChanges, 1+random.IntN(3))
		updates = append(updates, u)
		if !u.to.Fails {
			start = u.to
		}
	}
	return updates, start
}
