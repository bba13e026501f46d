package tosca

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func (c *choice) pickImage(ctx context.Context) (cloud.Object, error) {
	wanted := c.Properties.Object("image")
	var image cloud.Object
	var err error
	if name := wanted.Text("name"); name != "" {
		image, err = c.Describe(ctx, cloud.Image, name)
	} else {
		var all []cloud.Object
		if all, err = c.List(ctx, cloud.Image, nil); err == nil {
			image, err = bestImage(all, wanted)
		}
	}
	kept := only(image, "id", "name", "min_ram", "min_disk")
	kept.Set("user", userOf(image))
	return kept, err
}

// usualUsers are those of the distributions' own cloud images.
var usualUsers = []struct{ distribution, user string }{
	{"ubuntu", "ubuntu"}, {"debian", "debian"}, {"fedora", "fedora"}, {"rocky", "rocky"}, {"almalinux", "almalinux"},
	{"rhel", "cloud-user"}, {"cirros", "cirros"},
}

// userOf returns "" for an image that does not tell.
func userOf(image cloud.Object) string {
	if user := image.Text("os_admin_user"); user != "" {
		return user
	}
	described := strings.ToLower(cmp.Or(image.Text("os_distro"), image.Text("name")))
	for _, usual := range usualUsers {
		if strings.Contains(described, usual.distribution) {
			return usual.user
		}
	}
	return ""
}

// trait is a property of the os capability, with the one that Glance has for it.
type trait struct {
	name, field string
	// inName tells that an image which lacks the field must have the value in its name. Else it passes.
	inName bool
}

var traits = []trait{
	{"distribution", "os_distro", true}, {"version", "os_version", true},
	{"architecture", "architecture", false}, {"type", "os_type", false},
}

var architectures = strings.NewReplacer("amd64", "x86_64", "x86-64", "x86_64", "arm64", "aarch64")

// judge returns why an image lacks the trait, or else whether its field says that it has it.
func (t trait) judge(image cloud.Object, wanted string) (why string, stated bool) {
	spell := func(text string) string { return architectures.Replace(strings.ToLower(text)) }
	has, name := spell(image.Text(t.field)), spell(image.Text("name"))
	wanted = spell(wanted)
	bounds := "[^a-z]"
	if t.name == "version" {
		bounds = "[^0-9]"
		wanted = strings.TrimSuffix(wanted, ".0")
	}
	word := regexp.MustCompile(`(^|[^0-9.]|[a-z]\.)` + regexp.QuoteMeta(wanted) + "($|" + bounds + ")")
	switch {
	case has == wanted, t.name == "version" && strings.HasPrefix(has, wanted+"."):
		return "", true
	case has != "":
		return fmt.Sprintf("its %s is %s, not %s", t.field, has, wanted), false
	case t.inName && !word.MatchString(name):
		return fmt.Sprintf("it has no %s, and no %s in its name", t.field, wanted), false
	case t.name == "architecture" && !strings.Contains(name, wanted) &&
		(strings.Contains(name, "x86_64") || strings.Contains(name, "aarch64")):
		return "its name has another architecture than " + wanted, false
	}
	return "", false
}

// bestImage prefers an image whose properties say that it fits to one of which only the name does.
func bestImage(all []cloud.Object, wanted cloud.Object) (cloud.Object, error) {
	slices.SortStableFunc(all, func(a, b cloud.Object) int { return cmp.Compare(a.Text("name"), b.Text("name")) })
	flaws, ranks, best := map[string]string{}, map[string]int{}, 0
	for _, image := range all {
		id := image.ID()
		if image.Text("status") != "active" {
			flaws[id] = "it is " + image.Text("status")
		} else if image.Text("image_type") == "snapshot" {
			flaws[id] = "it is a snapshot of a server"
		}
		for _, t := range traits {
			if wanted[t.name] != nil {
				why, stated := t.judge(image, wanted.Text(t.name))
				if flaws[id] = cmp.Or(flaws[id], why); stated {
					ranks[id]++
				}
			}
		}
		if flaws[id] == "" {
			best = max(best, ranks[id])
		}
	}
	return single(all, "image", func(image cloud.Object) string { return flaws[image.ID()] },
		func(image cloud.Object) bool { return ranks[image.ID()] == best })
}
