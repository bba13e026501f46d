package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

const defaultSettleTime = 30 * time.Second

// Credentials say which cloud to reach, and as whom. Equal ones share a session.
type Credentials struct {
	authURL, region, availability      string
	userName, userID, password, token  string
	userDomainName, userDomainID       string
	projectName, projectID             string
	projectDomainName, projectDomainID string
	appID, appName, appSecret          string
	caCert, clientCert, clientKey      string
	novaURL, neutronURL                string
	insecure                           bool
	settleTime                         time.Duration
	confinement                        plugins.Confinement
}

// Secrets returns what must be concealed.
func (c Credentials) Secrets() []string {
	var secrets []string
	for _, secret := range []string{c.password, c.token, c.appSecret} {
		if secret != "" {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// settings hold credentials under the names that clouds.yaml gives them.
type settings map[string]string

var synonyms = map[string]string{
	"tenant_name": "project_name", "tenant_id": "project_id", "region": "region_name",
	"ca_cert": "cacert", "endpoint_type": "interface", "auth_token": "token",
}

var authTypes = []string{"", "password", "token", "applicationcredential"}

// rivals say the same thing in another way. A setting voids its rivals from
// lower layers: a blueprint's project_name must beat OS_PROJECT_ID.
var rivals = [][]string{
	{"username", "user_id"},
	{"project_name", "project_id"},
	{"user_domain_name", "user_domain_id"},
	{"project_domain_name", "project_domain_id"},
	{"application_credential_name", "application_credential_id"},
	{"password", "token", "application_credential_secret"},
}

// Resolve merges, from lowest to highest: the OS_* variables, the entry of
// clouds.yaml that OS_CLOUD names, openstack_config.json, and each of configs
// in turn. An empty value overrides nothing.
func Resolve(configs ...Object) (Credentials, error) {
	merged := settings{}
	if err := merged.overlay(environment()); err != nil {
		return Credentials{}, plugins.Fatal(err)
	}
	file, err := readConfigFile()
	if err != nil {
		return Credentials{}, plugins.Fatal(err)
	}
	for _, config := range append([]Object{file}, configs...) {
		if err := merged.overlay(config); err != nil {
			return Credentials{}, plugins.Fatal(err)
		}
	}
	return merged.credentials()
}

// TenantSecret holds a tenant's own credentials, as an entry of clouds.yaml does.
const TenantSecret = "openstack_config"

// ResolveFor is Resolve for a call. The tenant's secret, if it has one, stands in
// for the manager's own credentials, which a confined tenant never gets.
func ResolveFor(call *plugins.Call, configs ...Object) (Credentials, error) {
	text, err := call.Engine.Secrets().Get(context.Background(), TenantSecret)
	switch {
	case err == nil:
		own, _ := yaml.Decode(TenantSecret, []byte(text)) // its error might quote the secret
		if AsObject(own) == nil {
			return Credentials{}, plugins.Fatalf("the secret %s must hold a mapping, in JSON or YAML", TenantSecret)
		}
		configs = append([]Object{AsObject(own)}, configs...)
	case !errors.Is(err, fs.ErrNotExist):
		return Credentials{}, err
	case !call.Confinement.Confined():
		return Resolve(configs...)
	}
	merged := settings{"settle_time": os.Getenv("CFY_GO_SETTLE_TIME")}
	for _, config := range configs {
		layer := settings{}
		if layer.flatten(config); layer["cloud"] != "" && call.Confinement.Confined() {
			return Credentials{}, call.Confinement.Refuse("name an entry of the manager's clouds.yaml")
		}
		if err := merged.overlay(config); err != nil {
			return Credentials{}, plugins.Fatal(err)
		}
	}
	credentials, err := merged.credentials()
	credentials.confinement = call.Confinement
	return credentials, err
}

func environment() Object {
	variables := Object{"settle_time": os.Getenv("CFY_GO_SETTLE_TIME")}
	for _, variable := range os.Environ() {
		name, text, _ := strings.Cut(variable, "=")
		if name, ok := strings.CutPrefix(name, "OS_"); ok {
			variables[strings.ToLower(name)] = text
		}
	}
	return variables
}

// overlay adds one layer, and above it or below it the cloud that it names.
func (s settings) overlay(config Object) error {
	layer := settings{}
	layer.flatten(config)
	name := layer["cloud"]
	if name == "" {
		s.merge(layer)
		return nil
	}
	entry, err := readCloud(name)
	if err != nil {
		return err
	}
	// The variables of a sourced openrc only fill the entry's gaps, whereas a
	// blueprint's keys refine it.
	if len(s) == 0 && name == os.Getenv("OS_CLOUD") {
		entry, layer = layer, entry
	}
	s.merge(entry)
	s.merge(layer)
	return nil
}

func (s settings) flatten(config Object) {
	for key, item := range config {
		switch item.(type) {
		case string, int64, float64, bool:
		default:
			continue
		}
		text := config.Text(key)
		switch canonical, isSynonym := synonyms[key]; {
		case text == "":
		case key == "verify":
			s["insecure"] = strconv.FormatBool(strings.EqualFold(text, "false"))
		case key == "insecure" && item == false: // the types' default, not a choice
		case !isSynonym:
			s[key] = text
		case config.Text(canonical) == "":
			s[canonical] = text
		}
	}
	for _, nested := range []string{"auth", "kwargs"} {
		if inner := config.Object(nested); inner != nil {
			s.flatten(inner)
		}
	}
	custom := config.Object("custom_configuration")
	for _, client := range []string{"keystone_client", "nova_client", "neutron_client", "cinder_client", "glance_client"} {
		if custom.Object(client).Flag("insecure") {
			s["insecure"] = "true"
		}
		for _, key := range []string{"cacert", "ca_cert", "endpoint_type", "interface"} {
			if text := custom.Object(client).Text(key); text != "" {
				s[cmp.Or(synonyms[key], key)] = text
			}
		}
	}
}

func (s settings) merge(layer settings) {
	for _, group := range rivals {
		for _, key := range group {
			if layer[key] != "" {
				for _, rival := range group {
					delete(s, rival)
				}
			}
		}
	}
	if layer["password"] != "" {
		delete(s, "auth_type")
	}
	maps.Copy(s, layer)
}

func (s settings) credentials() (Credentials, error) {
	if method := strings.TrimPrefix(strings.TrimPrefix(s["auth_type"], "v2"), "v3"); !slices.Contains(authTypes, method) {
		return Credentials{}, plugins.Fatalf("auth_type %s is not supported: use a password, a token or an application credential", s["auth_type"])
	}
	insecure, _ := strconv.ParseBool(s["insecure"])
	c := Credentials{
		authURL: s["auth_url"], region: s["region_name"],
		availability: cmp.Or(strings.TrimSuffix(s["interface"], "URL"), "public"),
		userName:     s["username"], userID: s["user_id"], password: s["password"], token: s["token"],
		projectName: s["project_name"], projectID: s["project_id"],
		appID: s["application_credential_id"], appName: s["application_credential_name"],
		appSecret: s["application_credential_secret"],
		caCert:    s["cacert"], clientCert: s["cert"], clientKey: s["key"], insecure: insecure,
		novaURL: s["nova_url"], neutronURL: s["neutron_url"], settleTime: defaultSettleTime,
	}
	c.userDomainID, c.userDomainName = s.domain("user_domain", "domain", "project_domain")
	c.projectDomainID, c.projectDomainName = s.domain("project_domain", "domain", "user_domain")
	if text := s["settle_time"]; text != "" {
		var err error
		if c.settleTime, err = time.ParseDuration(text); err != nil || c.settleTime < 0 {
			return Credentials{}, plugins.Fatalf("the settling time must be a duration such as 30s, not %q", text)
		}
	}
	return c, nil
}

// domain returns the id or the name of the first domain that is set. Blueprints
// from the days of Keystone v2 set none, and their users are in the default one.
func (s settings) domain(prefixes ...string) (id, name string) {
	for _, prefix := range prefixes {
		if id := s[prefix+"_id"]; id != "" {
			return id, ""
		}
		if name := s[prefix+"_name"]; name != "" {
			return "", name
		}
	}
	return "default", ""
}

func (c Credentials) authOptions() (gophercloud.AuthOptions, error) {
	where := "set it in the blueprint, in the OS_* variables, or in the clouds.yaml entry that OS_CLOUD names"
	if c.confinement.Confined() {
		where = "set it in the blueprint, or in the secret " + TenantSecret
	}
	options := gophercloud.AuthOptions{IdentityEndpoint: c.authURL, AllowReauth: true, UserID: c.userID}
	if c.userID == "" {
		options.Username, options.DomainID, options.DomainName = c.userName, c.userDomainID, c.userDomainName
	}
	switch {
	case c.authURL == "":
		return options, errors.New("the OpenStack credentials lack auth_url: " + where)
	case c.appSecret != "":
		options.ApplicationCredentialID, options.ApplicationCredentialName = c.appID, c.appName
		options.ApplicationCredentialSecret = c.appSecret
		options.Scope = &gophercloud.AuthScope{}
		return options, nil
	case c.password == "" && c.token != "":
		options = gophercloud.AuthOptions{IdentityEndpoint: c.authURL, TokenID: c.token}
	case c.userName == "" && c.userID == "":
		return options, errors.New("the OpenStack credentials lack username: " + where)
	case c.password == "":
		return options, errors.New("the OpenStack credentials lack password: " + where)
	}
	options.Password = c.password
	switch {
	case c.projectID != "":
		options.TenantID, options.Scope = c.projectID, &gophercloud.AuthScope{ProjectID: c.projectID}
	case c.projectName != "":
		options.TenantName = c.projectName
		options.Scope = &gophercloud.AuthScope{ProjectName: c.projectName, DomainID: c.projectDomainID, DomainName: c.projectDomainName}
	}
	return options, nil
}

func (c Credentials) String() string {
	who := fmt.Sprintf("user %q of project %q", cmp.Or(c.userID, c.userName), cmp.Or(c.projectID, c.projectName))
	if c.appSecret != "" {
		who = fmt.Sprintf("application credential %q", cmp.Or(c.appID, c.appName))
	}
	return who + " at " + c.authURL
}

// readConfigFile reads the file in which the 1.x and 2.x plugins keep
// credentials. Only one that is named outright has to exist.
func readConfigFile() (Object, error) {
	named := os.Getenv("OPENSTACK_CONFIG_PATH")
	config, err := readMapping(given.Path(cmp.Or(named, "~/openstack_config.json")))
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return config, err
}

// readCloud reads an entry of clouds.yaml, with its part of secure.yaml.
func readCloud(name string) (settings, error) {
	clouds, path, err := readFirst("OS_CLIENT_CONFIG_FILE", "clouds.yaml")
	if err != nil {
		return nil, err
	}
	entry := clouds.Object("clouds").Object(name)
	switch {
	case path == "":
		return nil, fmt.Errorf("cloud %q is named, but there is no clouds.yaml", name)
	case entry == nil:
		return nil, fmt.Errorf("%s has no cloud %q", path, name)
	}
	secure, _, err := readFirst("OS_CLIENT_SECURE_FILE", "secure.yaml")
	found := settings{}
	found.flatten(entry)
	found.flatten(secure.Object("clouds").Object(name))
	return found, err
}

// readFirst looks for a file where OpenStack's own clients do.
func readFirst(variable, name string) (Object, string, error) {
	if path := os.Getenv(variable); path != "" {
		mapping, err := readMapping(path)
		return mapping, path, err
	}
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), given.Path("~/.config"))
	for _, folder := range []string{".", filepath.Join(config, "openstack"), "/etc/openstack"} {
		path := filepath.Join(folder, name)
		if mapping, err := readMapping(path); !errors.Is(err, fs.ErrNotExist) {
			return mapping, path, err
		}
	}
	return nil, "", nil
}

func readMapping(path string) (Object, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoded, err := yaml.Decode(path, data)
	if err != nil {
		return nil, err
	}
	if decoded != nil && AsObject(decoded) == nil {
		return nil, fmt.Errorf("%s must hold a mapping", path)
	}
	return AsObject(decoded), nil
}
