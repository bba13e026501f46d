package cfygo

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

// family is a folder of testdata/services. Its stack.yaml has each of its types, and its scripts test what is special.
type family struct {
	name string
	// needs lists types of the catalog.
	needs []string
	admin bool
	// creates lists the requests that make something, as the fake has them.
	creates []string
}

var families = []family{
	{name: "aodh", needs: []string{"alarming", "metric"}, creates: []string{"POST .*/alarms$"}},
	{name: "designate", needs: []string{"dns"}, creates: []string{"POST .*/zones$", "POST .*/recordsets$"}},
	{name: "encryption", admin: true, creates: []string{"POST .*/encryption$"}},
	{name: "keystone", admin: true, creates: []string{
		"POST .*/domains$", "POST .*/projects$", "POST .*/users$", "POST .*/groups$", "POST .*/roles$",
		"POST .*/regions$", "POST .*/services$", "POST .*/endpoints$", "PUT .*/roles/", "PUT .*/users/[^/]*$",
	}},
	{name: "swift", needs: []string{"object-store"}, creates: []string{"PUT .*/AUTH_"}},
}

// run runs a script of testdata/services, or with "", those of the family.
func (f family) run(t *testing.T, script string, setup func(*testing.T, *testscript.Env)) {
	folder, err := filepath.Abs(filepath.Join("testdata/services", f.name))
	if err != nil {
		t.Fatal(err)
	}
	scripts := folder
	if script != "" {
		scripts = filepath.Join(filepath.Dir(folder), script)
	}
	runScripts(t, scripts, func(t *testing.T, env *testscript.Env) {
		setup(t, env)
		env.Vars = append(env.Vars, "TEMPLATE="+filepath.Join(folder, "stack.yaml"), "STACK=hs-"+f.name)
	})
}

func TestServices(t *testing.T) {
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			f.run(t, "", useFakeCloud)
			f.run(t, "updates.txtar", useFakeCloud)
			// The first reply to each kind of create is lost.
			f.run(t, "../templates/lifecycle.txtar", func(t *testing.T, env *testscript.Env) {
				useFakeCloud(t, env)
				for _, request := range f.creates {
					env.Values["fakes"].(*fakes).cloud.Inject(openstacktest.Fault{
						Match: request, Effect: openstacktest.LoseReply, Status: 504,
					})
				}
			})
		})
	}
}
