//go:build !cloud

package kubernetes_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func object(apiVersion, kind string) string {
	return `
  object:
    type: cloudify.kubernetes.resources.CustomBlueprintDefinedResource
    properties: {definition: {apiVersion: ` + apiVersion + `, kind: ` + kind +
		`, metadata: {name: web}, spec: {replicas: 1}}}
    relationships: *managed`
}

func TestAnObjectOutlivesItsAPIVersion(t *testing.T) {
	for _, move := range [][2]string{
		{"extensions/v1beta1", "apps/v1"}, {"example.com/v1alpha1", "example.com/v2"}, {"example.com/v1", ""},
	} {
		s, f := newFake(t)
		f.MoveVersion("apps/v1", move[0])
		d := s.install(latest, object(move[0], "Deployment"))
		f.MoveVersion(move[0], move[1])
		must(t, d.Uninstall())
		if left := f.Paths(); len(left) > 0 {
			t.Errorf("%s: left %q", move, left)
		}
	}
}

func TestAnUpdateFollowsAKindToItsNewGroup(t *testing.T) {
	s, f := newFake(t)
	f.MoveVersion("apps/v1", "extensions/v1beta1")
	d := s.install(latest, object("extensions/v1beta1", "Deployment"))
	f.MoveVersion("extensions/v1beta1", "apps/v1")
	_, err := d.Execute("object", "lifecycle.update", nil)
	must(t, err)
	if paths := f.Paths(); !slices.Equal(paths, []string{"/apis/apps/v1/namespaces/default/deployments/web"}) {
		t.Errorf("the cluster holds %q", paths)
	}
}

func TestAnAPIThatIsDownIsNamedAndNotTakenForEmpty(t *testing.T) {
	s, f := newFake(t)
	f.MoveVersion("apps/v1", "example.com/v1")
	d := s.install(latest, object("example.com/v1", "Deployment"))
	f.CutOff("example.com/v1")
	d.CrashIf = func() bool { // which is asked after each poll
		if strings.Contains(strings.Join(d.Logs(), "\n"), "mend or delete its APIService") {
			f.CutOff("")
		}
		return false
	}
	must(t, d.Uninstall())
	expectLog(t, d, "the API example.com/v1, without which Deployment default/web cannot be deleted")
}

func (f *fake) withUser(user string) string {
	config := strings.Replace(f.kubeconfig("insecure-skip-tls-verify: true"), "{token: "+token+"}", user, 1)
	return "{configuration: {file_content: " + config + "}}"
}

func TestAnExecCommandsTokenIsRenewedAfterA401(t *testing.T) {
	s, f := newFake(t)
	script := filepath.Join(t.TempDir(), "token.sh")
	must(t, os.WriteFile(script, []byte(`token=revoked; [ -e "$0.ran" ] && token=`+token+`; : >"$0.ran"
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'$token'"}}'`),
		0o600))
	must(t, s.configured(f.withUser(fmt.Sprintf(
		"{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: sh, args: [%q]}}",
		script))).Install())
}

func TestEachOIDCUserSendsTheirOwnToken(t *testing.T) {
	s, f := newFake(t)
	user := func(signature string) string {
		claims := base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 99999999999}`))
		return f.withUser("{auth-provider: {name: oidc, config: {idp-issuer-url: '" + f.URL + "', client-id: c, " +
			"id-token: e30." + claims + "." + signature + "}}}")
	}
	must(t, s.configured(user(token)).Install())
	mustFail(t, s.configured(user("forged")).Preflight(), "credentials")
}

func TestAnObjectIsNotGoneBecauseAnotherClusterLacksIt(t *testing.T) {
	s, first := newFake(t)
	_, second := newFake(t)
	lead := func(to *fake, host string) {
		config := strings.Replace(to.kubeconfig("insecure-skip-tls-verify: true"), "127.0.0.1", host, 1)
		must(t, os.WriteFile(s.inputs["kubeconfig"].(string), []byte(config), 0o600))
	}
	d := s.install(latest, object("apps/v1", "Deployment"))
	lead(second, "127.0.0.1")
	mustFail(t, d.Uninstall(), "was made at "+first.URL)
	lead(first, "localhost")
	must(t, d.Uninstall())
}
