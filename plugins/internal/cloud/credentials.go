package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

const defaultSettleTime = 30 * time.Second

// Credentials say which cloud to reach, and as whom. Equal ones share a session.
type Credentials struct {
	authURL                            string
	userName, userID, password, token  string
	userDomainName, userDomainID       string
	projectName, projectID             string
	projectDomainName, projectDomainID string
	appID, appName, appSecret          string
	caCert, clientCert, clientKey      string
	// tokenProject is that of a granted token.
	tokenProject string
	// otherScope is for credentials that name no project.
	otherScope  gophercloud.AuthScope
	endpoints   [len(services)]endpoint
	insecure    bool
	settleTime  time.Duration
	confinement plugins.Confinement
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
	"ca_cert": "cacert", "endpoint_type": "interface", "auth_token": "token", "auth_plugin": "auth_type",
	"nova_url": "compute_endpoint_override", "neutron_url": "network_endpoint_override",
}

// authTypes gives the secret of each way to log in.
var authTypes = map[string]string{
	"password": "password", "token": "token", "applicationcredential": "application_credential_secret",
}

// rivals say the same thing in another way. A setting voids its rivals from
// lower layers: a blueprint's project_name must beat OS_PROJECT_ID.
var rivals = [][]string{
	{"username", "user_id"},
	{"project_name", "project_id", "trust_id", "system_scope"},
	{"user_domain_name", "user_domain_id"},
	{"project_domain_name", "project_domain_id"},
	{"application_credential_name", "application_credential_id"},
	{"password", "token", "application_credential_secret"},
}

// Resolve merges, from lowest to highest: the OS_* variables, the entry of
// clouds.yaml that OS_CLOUD names, openstack_config.json, and each of configs
// in turn. An empty value overrides nothing.
func Resolve(configs ...Object) (Credentials, error) {
	file, err := readConfigFile()
	if err != nil {
		return Credentials{}, plugins.Fatal(err)
	}
	variables, layers := flattened(environment()), flattenedAll(append([]Object{file}, configs...))
	named := settings{"cloud": variables["cloud"]}
	if !variables.leadToCloud() && !slices.ContainsFunc(layers, settings.leadToCloud) {
		clouds, err := readClouds()
		if err != nil {
			return Credentials{}, plugins.Fatal(err)
		}
		named["cloud"] = clouds.onlyCloud()
	}
	// The variables of a sourced openrc only fill an entry's gaps, whereas a blueprint's keys refine it.
	return variables.beneath(append([]settings{named}, layers...))
}

// tenantSecret holds a tenant's own credentials, as an entry of clouds.yaml does.
const tenantSecret = "openstack_config"

// ResolveFor is Resolve for a call. The tenant's secret, if it has one, stands in
// for the manager's own credentials, which a confined tenant never gets.
func ResolveFor(call *plugins.Call, configs ...Object) (Credentials, error) {
	if grantee, knows := call.Engine.(plugins.Grantee); knows && grantee.Grant() != nil {
		return resolveGrant(*grantee.Grant(), configs)
	}
	text, err := call.Engine.Secrets().Get(context.Background(), tenantSecret)
	switch {
	case err == nil:
		own, _ := yaml.Decode(tenantSecret, []byte(text)) // its error might quote the secret
		if AsObject(own) == nil {
			return Credentials{}, plugins.Fatalf("the secret %s must hold a mapping, in JSON or YAML", tenantSecret)
		}
		configs = append([]Object{AsObject(own)}, configs...)
	case !errors.Is(err, fs.ErrNotExist):
		return Credentials{}, err
	case !call.Confinement.Confined():
		return Resolve(configs...)
	}
	layers := flattenedAll(configs)
	namesEntry := func(layer settings) bool { return layer["cloud"] != "" }
	if call.Confinement.Confined() && slices.ContainsFunc(layers, namesEntry) {
		return Credentials{}, call.Confinement.Refuse("name an entry of the manager's clouds.yaml")
	}
	credentials, err := settings{"settle_time": os.Getenv("CFY_GO_SETTLE_TIME")}.beneath(layers)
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

// beneath lays each layer over s, on top of the cloud that it names.
func (s settings) beneath(layers []settings) (Credentials, error) {
	chosenRegion := s["region_name"]
	for i, layer := range layers {
		if layer["cloud"] != "" {
			clouds, err := readClouds()
			if err != nil {
				return Credentials{}, plugins.Fatal(err)
			}
			entry, err := clouds.entry(layer["cloud"], regionAmong(layers[i:], chosenRegion))
			if err != nil && slices.ContainsFunc(layers[i+1:], settings.leadToCloud) {
				entry, err = clouds.entry(layer["cloud"], "") // the region may be one of the cloud that replaces it
			}
			if err != nil {
				return Credentials{}, plugins.Fatal(err)
			}
			s.merge(entry)
		}
		s.merge(layer)
		chosenRegion = cmp.Or(layer["region_name"], chosenRegion)
	}
	return s.credentials()
}

func (s settings) leadToCloud() bool { return s["cloud"] != "" || s["auth_url"] != "" }

// regionAmong returns the last region that layers name, or else the given one.
func regionAmong(layers []settings, region string) string {
	for _, layer := range layers {
		region = cmp.Or(layer["region_name"], region)
	}
	return region
}

func flattenedAll(configs []Object) (layers []settings) {
	for _, config := range configs {
		layers = append(layers, flattened(config))
	}
	return layers
}

func flattened(config Object) settings {
	s := settings{}
	s.flatten(config)
	return s
}

func (s settings) flatten(config Object) {
	for key, item := range config {
		text := ""
		switch item := item.(type) {
		case string, int64, float64, bool:
			text = config.Text(key)
		case []any:
			if strings.HasSuffix(key, "interface") { // in order of preference
				text = cmp.Or(value.Strings(item)...)
			}
		}
		switch canonical, isSynonym := synonyms[key]; {
		case text == "":
		case key == "verify":
			s["insecure"] = strconv.FormatBool(strings.EqualFold(text, "false") || config.Flag("insecure"))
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
	for _, secret := range authTypes {
		if layer[secret] != "" {
			delete(s, "auth_type")
		}
	}
	// One cloud's token must not go to another's services.
	if layer["auth_url"] != "" && s["auth_url"] != "" && layer["auth_url"] != s["auth_url"] {
		maps.DeleteFunc(s, func(key, _ string) bool { return endpointSetting.MatchString(key) })
	}
	maps.Copy(s, layer)
}

func (s settings) credentials() (Credentials, error) {
	method := strings.TrimPrefix(strings.TrimPrefix(s["auth_type"], "v2"), "v3")
	if method != "" && authTypes[method] == "" {
		return Credentials{}, plugins.Fatalf("auth_type %s is not supported: "+
			"use a password, a token or an application credential", s["auth_type"])
	}
	for other, secret := range authTypes {
		if s[authTypes[method]] != "" && other != method {
			delete(s, secret)
		}
	}
	insecure, _ := strconv.ParseBool(s["insecure"])
	c := Credentials{
		authURL: s.expand(s["auth_url"]), endpoints: s.endpoints(), otherScope: s.otherScope(),
		userName: s["username"], userID: s["user_id"], password: s["password"], token: s["token"],
		projectName: s["project_name"], projectID: s["project_id"],
		appID: s["application_credential_id"], appName: s["application_credential_name"],
		appSecret: s["application_credential_secret"],
		caCert:    s["cacert"], clientCert: s["cert"], clientKey: s["key"], insecure: insecure,
		settleTime: defaultSettleTime,
	}
	c.userDomainID, c.userDomainName = s.domain("user_domain", "domain", "default_domain", "project_domain")
	c.projectDomainID, c.projectDomainName = s.domain("project_domain", "domain", "default_domain", "user_domain")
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
	return cmp.Or(s["default_domain"], "default"), ""
}

func (s settings) otherScope() gophercloud.AuthScope {
	switch {
	case s["trust_id"] != "":
		return gophercloud.AuthScope{TrustID: s["trust_id"]}
	case s["system_scope"] != "":
		return gophercloud.AuthScope{System: true}
	case s["project_id"] != "" || s["project_name"] != "":
		return gophercloud.AuthScope{}
	case s["domain_id"] != "":
		return gophercloud.AuthScope{DomainID: s["domain_id"]}
	}
	return gophercloud.AuthScope{DomainName: s["domain_name"]}
}

// Complete passes on what Resolve has returned, or fails if that is not enough to log in with.
func Complete(c Credentials, err error) (Credentials, error) {
	if err == nil {
		_, lacking := c.authOptions()
		err = plugins.Fatal(lacking)
	}
	return c, err
}

func (c Credentials) authOptions() (gophercloud.AuthOptions, error) {
	where := "set it in the blueprint, in the OS_* variables, or in the clouds.yaml entry that OS_CLOUD names"
	if c.confinement.Confined() {
		where = "set it in the blueprint, or in the secret " + tenantSecret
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
	case c.otherScope != gophercloud.AuthScope{}:
		options.Scope = &c.otherScope
	case c.projectID != "":
		options.TenantID, options.Scope = c.projectID, &gophercloud.AuthScope{ProjectID: c.projectID}
	case c.projectName != "":
		options.TenantName = c.projectName
		options.Scope = &gophercloud.AuthScope{
			ProjectName: c.projectName, DomainID: c.projectDomainID, DomainName: c.projectDomainName,
		}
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
