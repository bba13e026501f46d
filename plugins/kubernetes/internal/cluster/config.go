package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

// Settings say which cluster to reach, and as whom, in a blueprint's words.
type Settings struct {
	Configuration struct {
		BlueprintFileName string     `json:"blueprint_file_name"`
		ManagerFilePath   string     `json:"manager_file_path"`
		FileContent       any        `json:"file_content"`
		APIOptions        apiOptions `json:"api_options"`
	} `json:"configuration"`
	Authentication struct {
		GoogleAccount any `json:"gcp_service_account"`
		AzureAccount  any `json:"azure_service_account"`
	} `json:"authentication"`
}

type apiOptions struct {
	Host      string `json:"host"`
	CACert    string `json:"ssl_ca_cert"`
	Cert      string `json:"cert_file"`
	Key       string `json:"key_file"`
	Token     string `json:"api_key"`
	VerifySSL any    `json:"verify_ssl"`
}

func (s Settings) restConfig(files fs.FS, confinement plugins.Confinement) (*rest.Config, error) {
	if value.Truthy(s.Authentication.AzureAccount) {
		return nil, errors.New("azure_service_account is not supported: give the cluster's kubeconfig")
	}
	config, err := s.firstForm(files, confinement)
	if err != nil || !value.Truthy(s.Authentication.GoogleAccount) {
		return config, err
	}
	tokens, err := googleTokens(confinement, document(s.Authentication.GoogleAccount))
	config.BearerToken, config.BearerTokenFile, config.AuthProvider, config.ExecProvider = "", "", nil, nil
	config.Wrap(func(base http.RoundTripper) http.RoundTripper { return &oauth2.Transport{Source: tokens, Base: base} })
	return config, err
}

func (s Settings) firstForm(files fs.FS, confinement plugins.Confinement) (*rest.Config, error) {
	var loaded *kubeconfig.Config
	var err error
	switch c := s.Configuration; {
	case c.BlueprintFileName != "":
		loaded, err = fromBlueprint(files, path.Clean(c.BlueprintFileName))
	case c.ManagerFilePath != "" && confinement.Confined():
		return nil, confinement.Refuse("use manager_file_path, but may give file_content")
	case c.ManagerFilePath != "":
		if loaded, err = clientcmd.LoadFromFile(given.Path(c.ManagerFilePath)); err == nil {
			err = clientcmd.ResolveLocalPaths(loaded)
		}
	case value.Truthy(c.FileContent):
		loaded, err = clientcmd.Load([]byte(document(c.FileContent)))
	case c.APIOptions.Host != "":
		return c.APIOptions.restConfig(confinement)
	default:
		return nil, errors.New("no cluster is named: its configuration needs blueprint_file_name, manager_file_path, " +
			"file_content or api_options.host")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if usesMachine(loaded) && confinement.Confined() {
		return nil, confinement.Refuse("use a kubeconfig that names files, an exec command or an auth-provider")
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if c := s.Configuration; err == nil && c.BlueprintFileName == "" && c.ManagerFilePath != "" {
		// An issuer may void a refresh token once it has given the next.
		file := &clientcmd.ClientConfigLoadingRules{ExplicitPath: given.Path(c.ManagerFilePath)}
		if current := loaded.Contexts[loaded.CurrentContext]; current != nil {
			config.AuthConfigPersister = clientcmd.PersisterForUser(file, current.AuthInfo)
		}
	}
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the kubeconfig has no current-context that leads to a cluster")
	}
	return config, err
}

// document returns the text of what may be given as text or as a mapping.
func document(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return value.SpacedJSON(v)
}

// fromBlueprint reads a kubeconfig, and the certificates that lie beside it.
func fromBlueprint(files fs.FS, name string) (*kubeconfig.Config, error) {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	loaded, err := clientcmd.Load(data)
	if err != nil {
		return nil, err
	}
	embed := func(file *string, data *[]byte) {
		if *file != "" && !filepath.IsAbs(*file) && err == nil {
			*data, err = fs.ReadFile(files, path.Join(path.Dir(name), *file))
			*file = ""
		}
	}
	for _, cluster := range loaded.Clusters {
		embed(&cluster.CertificateAuthority, &cluster.CertificateAuthorityData)
	}
	for _, user := range loaded.AuthInfos {
		embed(&user.ClientCertificate, &user.ClientCertificateData)
		embed(&user.ClientKey, &user.ClientKeyData)
	}
	return loaded, err
}

func (o apiOptions) restConfig(confinement plugins.Confinement) (*rest.Config, error) {
	config := &rest.Config{Host: o.Host, BearerToken: strings.TrimPrefix(strings.TrimSpace(o.Token), "Bearer ")}
	if !strings.Contains(o.Host, "://") {
		config.Host = "https://" + o.Host
	}
	if config.Insecure = strings.EqualFold(value.Text(o.VerifySSL), "false"); config.Insecure {
		o.CACert = ""
	}
	for _, option := range []struct {
		name, source string
		data         *[]byte
	}{
		{"ssl_ca_cert", o.CACert, &config.CAData}, {"cert_file", o.Cert, &config.CertData},
		{"key_file", o.Key, &config.KeyData},
	} {
		if option.source == "" {
			continue
		}
		var err error
		if *option.data, err = given.PEM(confinement, option.source); err != nil && confinement.Confined() {
			return nil, fmt.Errorf("%s: %w", option.name, err)
		} else if err != nil {
			// The cause is left out: it quotes the value, which may be a mangled key.
			return nil, fmt.Errorf("%s is neither PEM text nor a file that can be read", option.name)
		}
	}
	return config, nil
}

// googleSources keeps each account's token from one poll to the next.
var googleSources sync.Map

func googleTokens(confinement plugins.Confinement, accountJSON string) (oauth2.TokenSource, error) {
	var account struct {
		Email    string `json:"client_email"`
		Key      string `json:"private_key"`
		KeyID    string `json:"private_key_id"`
		TokenURL string `json:"token_uri"`
	}
	if json.Unmarshal([]byte(accountJSON), &account) != nil || account.Email == "" || account.Key == "" {
		return nil, errors.New("gcp_service_account must be an account's JSON key, with client_email and private_key")
	}
	config := &jwt.Config{
		Email: account.Email, PrivateKey: []byte(account.Key), PrivateKeyID: account.KeyID,
		TokenURL: cmp.Or(account.TokenURL, "https://oauth2.googleapis.com/token"),
		Scopes:   []string{"https://www.googleapis.com/auth/cloud-platform"},
	}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{
		Timeout: requestTimeout, Transport: confinement.Transport(),
	})
	source, _ := googleSources.LoadOrStore([2]string{confinement.Tenant, accountJSON}, config.TokenSource(ctx))
	return source.(oauth2.TokenSource), nil
}
