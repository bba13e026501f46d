package cloudify

import (
	"net/url"
	"testing"

	"github.com/cfy-go/cfy-go/client"
)

func TestAnAgentIsFoundByItsDeploymentAndAddress(t *testing.T) {
	for text, want := range map[string]int{"VM_": 2, "shop": 1, "10.0.0.7": 1, "started": 0} {
		page, err := selectPage([]client.Agent{
			{ID: "vm_a", Deployment: "Shop", IP: "10.0.0.6", State: "started"},
			{ID: "vm_b", Deployment: "blog", IP: "10.0.0.7", State: "started"},
		}, url.Values{mentionsParameter: {text}})
		if err != nil || len(page.Items) != want {
			t.Errorf("%q found %v, error %v; want %d", text, page.Items, err, want)
		}
	}
}

// BenchmarkMentions searches the names and labels of 10,000 deployments.
func BenchmarkMentions(b *testing.B) {
	r := newCrowd(b, 10_000)
	for _, text := range []string{"777", "env:live", "e"} {
		b.Run(text, func(b *testing.B) {
			r.TB = b
			defer reportCPU(b)()
			for b.Loop() {
				r.expect(200, "viewer", "GET /deployments?_sort=-created_at&_size=50&_mentions="+text, "", `!"items":[]`)
			}
		})
	}
}
