package cloud

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// isolate leaves only the given variables and files in the home folder to be found.
func isolate(t *testing.T, variables string, files map[string]string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Chdir(home)
	for _, variable := range append([]string{
		"HOME=" + home, "XDG_CONFIG_HOME=", "OPENSTACK_CONFIG_PATH=",
	}, strings.Split(variables, ";")...) {
		name, text, _ := strings.Cut(variable, "=")
		t.Setenv(name, text)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

const openrc = "OS_AUTH_URL=http://rc;OS_USERNAME=rc;OS_PASSWORD=rc-pass;OS_PROJECT_ID=123"

var cloudFiles = map[string]string{
	"clouds.yaml": "\ufeffclouds:\r\n  mine:\r\n    auth: {auth_url: 'http://file', username: " +
		"rené, project_name: 2024}\r\n" +
		"  sso: {auth_type: v3oidcpassword}\r\n" +
		"  app: {auth_type: v3applicationcredential, auth: {auth_url: 'http://app', application_credential_id: " +
		"a1, application_credential_secret: app-pass}}\r\n",
	"secure.yaml": "clouds: {mine: {auth: {password: file-pass}}}",
}

func TestWhereCredentialsComeFrom(t *testing.T) {
	for name, c := range map[string]struct {
		variables string
		files     map[string]string
		blueprint Object
		want      string
	}{
		"empty values override nothing": {
			openrc, nil, Object{"username": "", "tenant_name": "", "auth_url": ""},
			`user "rc" of project "123" at http://rc rc-pass`,
		},
		"a name beats a lower layer's id": {
			openrc, nil, Object{"tenant_name": "own"}, `user "rc" of project "own" at http://rc rc-pass`,
		},
		"the old plugin's file": {
			openrc, map[string]string{"openstack_config.json": `{"username": "json"}`}, nil,
			`user "json" of project "123" at http://rc rc-pass`,
		},
		"OS_CLOUD beats an openrc": {
			openrc + ";OS_CLOUD=mine", cloudFiles, nil, `user "rené" of project "2024" at http://file file-pass`,
		},
		"a blueprint refines the cloud that it names": {
			openrc, cloudFiles, Object{"kwargs": Object{"cloud": "mine"}, "project_name": "other"},
			`user "rené" of project "other" at http://file file-pass`,
		},
		"an application credential": {
			openrc + ";OS_CLOUD=app", cloudFiles, nil, `application credential "a1" at http://app app-pass`,
		},
		"an unknown cloud":  {"OS_CLOUD=yours", cloudFiles, nil, `clouds.yaml has no cloud "yours"`},
		"an unknown method": {"OS_CLOUD=sso", cloudFiles, nil, "auth_type v3oidcpassword is not supported"},
		"a broken file": {
			"OS_CLOUD=mine", map[string]string{"clouds.yaml": "clouds:\n\tmine: 1"}, nil, "clouds.yaml:2",
		},
		"no password": {
			"OS_AUTH_URL=http://rc;OS_USERNAME=rc", nil, nil, "the OpenStack credentials lack password",
		},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t, c.variables, c.files)
			credentials, err := Resolve(c.blueprint)
			if err == nil {
				_, err = credentials.authOptions()
			}
			got := credentials.String() + " " + strings.Join(credentials.Secrets(), " ")
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

const (
	login   = "auth: {auth_url: 'http://k', username: u, password: p, project_name: n}"
	regions = "clouds: {c: {" + login + ", regions: [{name: A, values: {interface: internal}}, " +
		"{name: B, values: {auth: {auth_url: 'http://{region_name}.k'}}}]}}"
)

func TestCloudsYAMLIsReadAsOpenStackSDKReadsIt(t *testing.T) {
	entry := func(more string) map[string]string {
		return map[string]string{"clouds.yaml": "clouds: {c: {" + login + ", " + more + "}}"}
	}
	for name, c := range map[string]struct {
		variables string
		files     map[string]string
		blueprint Object
		want      string
	}{
		"the first region": {
			"OS_CLOUD=c", map[string]string{"clouds.yml": regions}, nil, "http://k compute={ A internal}",
		},
		"a region by variable": {
			"OS_CLOUD=c;OS_REGION_NAME=B", map[string]string{"clouds.yml": regions}, nil, "http://B.k compute={ B public}",
		},
		"a region by blueprint": {
			"OS_CLOUD=c", map[string]string{"clouds.yml": regions}, Object{"region": "B"}, "http://B.k compute={ B public}",
		},
		"a region that it lacks": {
			"OS_CLOUD=c;OS_REGION_NAME=C", map[string]string{"clouds.yml": regions}, nil, `no region "C", only A, B`,
		},
		"the file's only cloud": {
			"OS_CLOUD=", map[string]string{"clouds.yml": regions}, nil, "http://k compute={ A internal}",
		},
		"a named file is missing": {
			"OS_CLOUD=c;OS_CLIENT_CONFIG_FILE=absent", entry("region_name: R"), nil, "compute={ R public}",
		},
		"regions with commas": {"OS_CLOUD=c", entry("region_name: 'R,S'"), nil, "compute={ R public}"},
		"dashes": {
			"OS_CLOUD=c", entry("region-name: R, endpoint-type: adminURL"), nil, "compute={ R admin}",
		},
		"insecure beats verify":     {"OS_CLOUD=c", entry("verify: true, insecure: true"), nil, "insecure=true"},
		"a trust":                   {openrc + ";OS_CLOUD=c", entry("trust_id: t1"), nil, "TrustID:t1"},
		"a token beside a password": {"OS_CLOUD=c", entry("auth_type: v3token, token: t0"), nil, "secrets=[t0]"},
		"one service elsewhere": {
			"OS_CLOUD=c", entry("region_name: R, volumev3_endpoint_override: 'http://v', compute_interface: [internal]"), nil,
			"compute={ R internal} volume={http://v R public}",
		},
		"another cloud's endpoints": {
			"OS_CLOUD=c", entry("compute_endpoint_override: 'http://v'"), Object{"auth_url": "http://own"}, "compute={  public}",
		},
		"JSON, and all in secure.json": {"OS_CLOUD=c", map[string]string{
			"secure.json": "{\n\t\"clouds\": {\"c\": {\"auth_url\": \"http://j\", \"token\": \"t0\"}}}",
		}, nil, "http://j compute"},
		"a profile": {"OS_CLOUD=c", map[string]string{
			"clouds.yaml":        "clouds: {c: {profile: v, auth: {username: u, password: p}}}",
			"clouds-public.yaml": "public-clouds: {v: {regions: [X, Z], auth: {auth_url: 'http://{region_name}.v'}}}",
		}, nil, "http://X.v compute={ X public}"},
		"an unknown profile": {"OS_CLOUD=c", entry("profile: v"), nil, `the profile "v" is in no clouds-public.yaml`},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t, c.variables, c.files)
			found, err := Resolve(c.blueprint)
			options, _ := found.authOptions()
			got := fmt.Sprintf("%v %s compute=%v volume=%v insecure=%t secrets=%v %+v", err, found.authURL,
				found.endpointOf(nova), found.endpointOf(cinder), found.insecure, found.Secrets(), options.Scope)
			if !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
